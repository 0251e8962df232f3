"""The graph as files. The same graph gives the same bytes."""
