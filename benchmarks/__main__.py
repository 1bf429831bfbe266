"""Print every speed beside its peer's: `python -m benchmarks`, on an otherwise idle machine.

Each benchmark has a default input that the `benchmarks` extra brings, or that Python does.
"""

from __future__ import annotations

import argparse
import importlib.util
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from pydoc_data.topics import topics

STANDARD = Path(sysconfig.get_path("stdlib"))


def installed(package: str) -> Path:
    spec = importlib.util.find_spec(package)
    if spec is None or spec.origin is None:
        sys.exit(f'{package} is missing: pip install -e ".[benchmarks]"')
    return Path(spec.origin).parent


def main(work: Path) -> None:
    prose, molecules = work / "prose.txt", work / "molecules.csv"
    lines = (line.strip() for text in topics.values() for line in text.splitlines())
    prose.write_text("".join(f"{line}\n" for line in lines if line[:1].isalpha()))
    rows = (installed("rdkit") / "Data/NCI/first_5K.smi").read_text().splitlines()[:1000]
    molecules.write_text("smiles,y\n" + "".join(f"{r.split()[0]},{len(r) / 7}\n" for r in rows))
    program = next(installed("numpy").glob("*core/_multiarray_umath*.so"))

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="these benchmarks  [default: all]")
    parser.add_argument("--source", nargs="+", default=[installed("torch") / "distributed"])
    parser.add_argument("--files", default="1000000", help="how many of those to name")
    parser.add_argument("--program", default=program, help="an x86-64 ELF file")
    parser.add_argument("--parallel", nargs=2, default=[prose, prose], help="paired text files")
    parser.add_argument("--molecules", default=molecules, help="a table of SMILES and targets")
    given = parser.parse_args()
    benchmarks = {
        "name": ["speed", *given.source, "--files", given.files],
        "training": ["training_speed", *given.source],
        "executables": ["binary_speed", given.program],
        "search": ["search_speed", STANDARD / "json", *given.source],
        "translator": ["text_speed", "training", *given.parallel],
        "generation": ["text_speed", "generation"],
        "graphs": ["graph_speed", given.molecules],
        "audit": ["audit", "speed", given.parallel[0]],
    }
    if unknown := set(given.only) - set(benchmarks):
        parser.error(f"{min(unknown)} is not one of {', '.join(benchmarks)}")
    failed = []
    for title in given.only or benchmarks:
        print(f"\n## {title}\n", flush=True)
        module, *arguments = benchmarks[title]
        if subprocess.run([sys.executable, "-m", f"benchmarks.{module}", *arguments]).returncode:
            failed.append(title)
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
