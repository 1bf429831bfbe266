"""Copies of source with its names gone: by the real tools, and by rewriting it as they would."""
