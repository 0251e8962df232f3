"""The workspace's SQLite database: the only truth, of which exports and Neo4j are projections."""
