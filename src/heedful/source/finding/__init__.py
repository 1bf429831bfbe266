"""Finding functions: by words, by likeness to another, and names by their vectors."""
