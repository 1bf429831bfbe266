"""Source code: reading it, and naming, finding, describing and completing its functions."""
