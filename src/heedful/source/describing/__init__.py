"""One encoder that reads a function with its name, to describe it and to find it."""
