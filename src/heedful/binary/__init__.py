"""Machine code: from ELF files to functions and call sites, and from those to names."""
