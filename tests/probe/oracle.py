"""One linear programme a key, and seeded sets of keys to try it on."""

import numpy as np
from scipy.optimize import linprog

from heedful.probe.hull import SELECTABLE, TIED, UNSELECTABLE


def by_linear_programmes(keys):
    for key in keys:
        is_copy = (keys == key).all(1)
        others = keys[~is_copy]
        system = np.vstack([others.T, np.ones(len(others))])
        if len(others) and linprog(np.zeros(len(others)), A_eq=system, b_eq=[*key, 1]).status == 0:
            yield UNSELECTABLE
        else:
            yield TIED if is_copy.sum() > 1 else SELECTABLE


def cloud(seed):
    """Two thirds are degenerate: on a lattice, in a subspace, repeated, or on faces."""
    rng = np.random.default_rng(seed)
    count, width = rng.integers(1, 25), rng.integers(1, 8)
    keys, lattice = rng.normal(size=(count, width)), rng.integers(-2, 3, (count, width)) * 1.0
    return [
        keys,
        keys * 10.0 ** rng.integers(-2, 3, width) + 50,
        lattice,
        lattice[:, : rng.integers(1, 3)].repeat(2, 1)[:, :2] @ rng.integers(-3, 4, (2, width + 1)),
        keys[rng.integers(count, size=count)],
        np.vstack([lattice, (lattice[:-1] + lattice[1:]) / 2]),
    ][seed % 6]
