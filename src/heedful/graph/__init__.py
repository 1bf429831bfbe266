"""Graphs: readers, models with their heads, and measures of bottlenecks."""
