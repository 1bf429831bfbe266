"""Model folders, and running a network on arrays."""
