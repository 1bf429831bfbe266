"""Published models, kept for study. The main path needs none of them."""
