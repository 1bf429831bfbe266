"""From an image to its functions, their call sites and the arguments of those."""
