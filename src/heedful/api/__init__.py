"""The public functions. Import them from `heedful`."""
