"""Published experiments, scaled to a CPU. Each module's `run(full, seeds)` yields its results."""

# Each experiment, with its number of seeds: quick, and full.
EXPERIMENTS = {
    "bottleneck": (1, 1),
    "grid": (1, 1),
    "majority": (2, 4),
    "unselectable": (2, 3),
    "depth": (2, 2),
    "counting": (2, 4),
}
