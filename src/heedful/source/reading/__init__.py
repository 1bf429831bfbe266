"""From a file's bytes to its functions, and what the models read of each."""
