"""Nero (David, Alon and Yahav): a function as the call sites along its paths."""
