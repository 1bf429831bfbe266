"""Pairs the functions of two builds, by what they hold and by how they are connected."""
