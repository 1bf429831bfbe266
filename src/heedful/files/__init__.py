"""Finding, decoding and writing files."""
