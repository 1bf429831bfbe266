"""A corpus that is read once into shards, and streamed to train."""
