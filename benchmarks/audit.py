"""The audit beside one linear programme a key: `python -m benchmarks.audit agreement`, or
`... speed TEXT`, which also checks GPT-2's real attention against the ceilings.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import time
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np

import heedful
from benchmarks.projects import print_row
from heedful.files.datasets import read_data
from heedful.probe.capture import first_calls
from heedful.probe.maps import attention_maps
from tests.probe.oracle import by_linear_programmes, cloud

_TOKENS, _KEYS_A_PROGRAMME = 128, 2


def agreement(sets: int) -> None:
    counts: Counter[tuple[str, str]] = Counter()
    for keys in map(cloud, range(sets)):
        ours = (verdict.kind for verdict in heedful.selectability(keys))
        counts.update(zip(by_linear_programmes(keys), ours, strict=True))
    print_row("Linear programme", "heedful", "Keys")
    for verdicts, count in counts.most_common():
        print_row(*verdicts, f"{count:,}")


def speed(path: str) -> None:
    model, text = heedful.load_model("gpt2"), read_data(path)
    ids = model.tokenizer.encode([text[:20_000]])[0][:_TOKENS]
    heads = [
        keys.double().numpy()
        for call in first_calls(model.network, lambda: model.read(ids))
        for keys in call.module.project(call.asked.normed[None].float())[0][0].detach()
    ]
    began = time.perf_counter()
    verdicts = [heedful.selectability(keys) for keys in heads]
    ours = (middle := time.perf_counter()) - began
    theirs = [list(islice(by_linear_programmes(keys), _KEYS_A_PROGRAMME)) for keys in heads]
    a_key = ours / _TOKENS, (time.perf_counter() - middle) / _KEYS_A_PROGRAMME
    assert theirs == [[one.kind for one in some[:_KEYS_A_PROGRAMME]] for some in verdicts]
    print_row(
        "Milliseconds a key: heedful, programmes", *(f"{1000 * s / len(heads):.3f}" for s in a_key)
    )

    began = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "heedful", "audit", path, "--model", "gpt2"],
        check=True,
        capture_output=True,
    )
    print_row("Seconds for the whole command", time.perf_counter() - began)
    audited = list(heedful.audit(Path(path), model=model))
    low, high = np.array([[(c.low, c.high) for c in one.ceilings] for one in audited]).transpose(
        2, 0, 1
    )
    seen = attention_maps(model, ids, None, _TOKENS)[0].weights[:, :, -1].reshape(high.shape)
    print_row("Unselectable keys", sum(one.unselectable for one in audited))
    print_row("Widest bounds", f"{(high - low).max():.4f}")
    print_row("Weights above their ceiling", f"{(seen > high).sum()} of {seen.size:,}")
    print_row("Percent of ceilings under a half", 100 * float((high < 0.5).mean()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["agreement", "speed"])
    parser.add_argument("text", nargs="?")
    parser.add_argument("--sets", type=int, default=10_000)
    options = parser.parse_args()
    agreement(options.sets) if options.measure == "agreement" else speed(options.text)


if __name__ == "__main__":
    main()
