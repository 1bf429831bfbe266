"""Peak memory of the processes that read a bundle and that rename it, as the bundle grows.

python -m benchmarks.bundles cytoscape.min.js

Each bundle is copies of the script inside one wrapper. Every function is given a new name.
"""

from __future__ import annotations

import argparse
import pickle
import resource
import tempfile
import time
from pathlib import Path

from benchmarks.projects import print_row
from heedful.files.decoding import MEGABYTE
from heedful.files.errors import HeedfulError
from heedful.files.inputs import Input
from heedful.pipeline.reading import Options, read_input
from heedful.source.renaming.files import FileToRename, renamed_copy
from heedful.source.renaming.proposals import Proposal
from heedful.workers.pool import in_pool
from heedful.workers.reading import deadline_for


def usage() -> tuple[int, int]:
    """This process's peak in megabytes, on Linux, and its seconds."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10, round(time.process_time())


def read(task: FileToRename) -> tuple[list[Proposal], tuple[int, int]]:
    functions = read_input(task.item, Options(evidence=True))
    assert isinstance(functions, list)
    pickle.dumps(functions)  # as a worker does, to send them
    used = usage()
    return [Proposal(one.line, one.column, one.name, "named", 1) for one in functions], used


def rename(task: FileToRename) -> tuple[list[Proposal], tuple[int, int]]:
    renamed_copy((), task)
    return list(task.proposals), usage()


def main() -> None:
    from benchmarks import bundles  # a worker cannot import `__main__`

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("script", type=Path, help="minified, and under a megabyte")
    parser.add_argument("--megabytes", nargs="+", type=float, default=[1, 5, 10])
    given = parser.parse_args()
    module = b"function(){%s\n}," % given.script.read_bytes()
    print_row("MB", "Functions", "Reader's MB", "Its seconds", "Renamer's MB", "Its seconds")
    for megabytes in given.megabytes:
        with tempfile.TemporaryDirectory() as folder:
            copies = max(1, round(megabytes * MEGABYTE / len(module)))
            path = Path(folder, "bundle.js")
            size = path.write_bytes(b"!function(){run([%s])}();" % (module * copies))
            task, figures = FileToRename(Input(str(path)), []), list[int]()
            for step in (bundles.read, bundles.rename):
                with in_pool(step, [task], lambda one: 2 * deadline_for(one.item), 1) as results:
                    ((_, result),) = results
                if isinstance(result, HeedfulError):
                    raise result
                task = task._replace(proposals=result[0])
                figures += result[1]
        print_row(size / MEGABYTE, f"{len(task.proposals):,}", *figures)


if __name__ == "__main__":
    main()
