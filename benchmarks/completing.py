"""Completers on the same holes: `python -m benchmarks.completing PROJECT MODEL...`.

A MODEL is a folder, a bundled model's name, or `hub:` and a Hugging Face language model. With
`--train DATA`, it is a model type, which first learns from DATA for `--minutes` of CPU time.
"""

from __future__ import annotations

import argparse
import random
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean, median

import torch

import heedful
from benchmarks.clock import cpu_minutes
from benchmarks.projects import LEFT_OUT, inputs_of, print_row
from heedful.cli.tuning import tune_process
from heedful.source.completing.actions import actions_of
from heedful.source.completing.scoring import Hole, candidates_for, hits, sample_holes

Filler = Callable[[Hole], list[list[str]]]
_PROMPT_TOKENS, _NEW_TOKENS = 256, 16


def language_model(name: str) -> Filler:
    """One greedy answer, from the code before the hole.

    It cannot know where to stop, so it is right if any beginning of its text is the answer.
    """
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).eval()

    def answer(hole: Hole) -> list[list[str]]:
        document, span = hole.document()
        before = document.source[max(0, span[0] - 4000) : span[0]].decode(errors="ignore")
        ids = tokenizer(before.removesuffix(" "), return_tensors="pt").input_ids[
            :, -_PROMPT_TOKENS:
        ]
        said = model.generate(ids, max_new_tokens=_NEW_TOKENS, do_sample=False, pad_token_id=0)
        text = tokenizer.decode(said[0, ids.size(1) :]).lstrip()
        ends = [
            e
            for e in range(1, len(text) + 1)
            if not text[e - 1 : e + 1].isalnum() or e == len(text)
        ]
        trees = [actions_of(tree, 0) for end in ends if (tree := document.placed(span, text[:end]))]
        return [hole.answer] if hole.answer in trees else trees[-1:]

    return answer


def filler(name: str, data: Path | None, minutes: float) -> Filler:
    if name.startswith("hub:"):
        return language_model(name.removeprefix("hub:"))
    if data is None:
        return partial(candidates_for, heedful.load_model(name))
    with tempfile.TemporaryDirectory() as out, cpu_minutes():
        heedful.train("complete", data, out=out, model_type=name, minutes=minutes, exclude=LEFT_OUT)
        return partial(candidates_for, heedful.load_model(out))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path, help="a folder named after its language")
    parser.add_argument("models", nargs="+")
    parser.add_argument("--holes", type=int, default=300)
    parser.add_argument("--train", type=Path)
    parser.add_argument("--minutes", type=float, default=10)
    options = parser.parse_args()
    tune_process()
    inputs = list(inputs_of(options.project))
    inputs = random.Random(0).sample(inputs, min(len(inputs), 300))
    holes, _ = sample_holes(inputs, None, options.holes)
    holes = [hole for hole in holes if hole.language == options.project.name]
    print_row("Model", "Holes", "Exact", "In five", "Same tree", "In five", "Answered", "Median ms")
    for name in options.models:
        answer, rows, seconds = filler(name, options.train, options.minutes), [], []
        for hole in holes:
            began = time.process_time()
            candidates = answer(hole)
            seconds.append(time.process_time() - began)
            rows.append([*hits(hole, candidates), bool(candidates)])
        shares = (100.0 * mean(column) for column in zip(*rows, strict=True))
        print_row(name, len(holes), *shares, round(1000 * median(seconds)))


if __name__ == "__main__":
    main()
