"""What `torchrun` tells a process, known before torch is imported."""

from __future__ import annotations

import os


def is_launched() -> bool:
    """As one of several."""
    return {"RANK", "MASTER_ADDR"} <= os.environ.keys() and os.environ.get("WORLD_SIZE", "1") != "1"


def is_follower() -> bool:
    return is_launched() and os.environ["RANK"] != "0"
