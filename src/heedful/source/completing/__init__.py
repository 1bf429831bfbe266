"""Structural language models: an expression is grown as a tree, in the code around it."""
