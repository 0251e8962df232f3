"""Neo4j as a projection of the workspace."""
