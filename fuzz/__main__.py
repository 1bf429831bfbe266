"""Fuzz one reader with atheris: `python -m fuzz TARGET WORK [SECONDS]`.

A target is a module of `fuzz/targets/` with `seeds()`, which gives valid inputs, and `read(data)`.
Any exception but `HeedfulError` is a fault, and so is a slow or a greedy read. The corpus grows in
WORK, and the inputs that show a fault are left there.
"""

from __future__ import annotations

import importlib
import logging
import sys
import traceback
from pathlib import Path

import atheris

LIMITS = ("-timeout=20", "-rss_limit_mb=4096", "-max_len=32768")


def main(name: str, work: str, seconds: str = "600") -> None:
    logging.disable(logging.WARNING)
    with atheris.instrument_imports(include=["heedful"]):
        from heedful.files.errors import HeedfulError

        target = importlib.import_module(f"fuzz.targets.{name}")
    corpus = Path(work, name, "corpus")
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target.seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
    seen: set[str] = set()

    def try_one(data: bytes) -> None:
        try:
            target.read(data)
        except HeedfulError:
            pass
        except Exception as error:  # noted once for each place, and the run goes on
            place = traceback.extract_tb(error.__traceback__)[-1]
            fault = f"fault-{type(error).__name__}-{Path(place.filename).stem}-{place.lineno}"
            if fault not in seen:
                seen.add(fault)
                (corpus.parent / fault).write_bytes(data)
                print(fault, traceback.format_exc(), file=sys.stderr)

    flags = [f"-max_total_time={seconds}", f"-artifact_prefix={corpus.parent}/", *LIMITS]
    atheris.Setup([name, *flags, str(corpus)], try_one)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
