"""Processors: each lowers its instructions to the few steps that the analysis knows."""
