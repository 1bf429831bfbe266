"""Copies of executables with symbols. LIEF would rebuild the file, so these edit its bytes."""
