"""What attention can and cannot do: the audit of a model, and the lab's experiments."""
