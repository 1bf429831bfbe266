"""File formats: from an executable's bytes to an image of it in memory."""
