"""Source code: from syntax trees to functions, and the clues to their names."""
