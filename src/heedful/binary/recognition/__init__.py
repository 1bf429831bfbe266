"""A memory of known functions, and finding them in a program."""
