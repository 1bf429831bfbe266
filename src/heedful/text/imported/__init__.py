"""Hugging Face checkpoints, rebuilt from our blocks."""
