"""Text: translating, generating and classifying, with our own models or imported ones."""
