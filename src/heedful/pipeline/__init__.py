"""A run over many files, source and executables alike: find them, read them, name them."""
