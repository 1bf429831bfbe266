"""One training loop for every task, with its checkpoints, batches and model folders."""
