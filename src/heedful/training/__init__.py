"""One training loop for every task, with its checkpoints, splits and shards."""
