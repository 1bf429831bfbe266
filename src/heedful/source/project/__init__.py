"""A first pass over a whole project, which tells each file what the others say about it."""
