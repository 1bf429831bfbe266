"""From bytes to path contexts, on one core: `python -m benchmarks.path_speed PATH`."""

from __future__ import annotations

import argparse
import time
from pathlib import Path
from statistics import median

from benchmarks.projects import inputs_of, print_row
from heedful.cli.tuning import tune_process
from heedful.papers.paths.extractor import extractor
from heedful.source.reading.inputs import source_of
from heedful.source.reading.languages import language_of, parser_for
from heedful.source.reading.reader import read_source


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    files = [(item.path, source_of(item)) for item in inputs_of(parser.parse_args().path)]
    tune_process()
    extract = extractor("code2seq")
    found = [len(f.contexts.ends) for one in files for f in read_source(*one, extractor=extract)]
    stages = {
        "tree-sitter's parse alone": lambda path, code: parser_for(language_of(path)).parse(code),
        "all of extraction": lambda path, code: read_source(path, code, extractor=extract),
    }
    print(f"{len(found):,} methods, with {sum(found) / len(found):.0f} contexts each")
    print_row("Stage", "Methods a second")
    for title, stage in stages.items():
        seconds = []
        for _ in range(3):
            began = time.process_time()
            for file in files:
                stage(*file)
            seconds.append(time.process_time() - began)
        print_row(title, f"{len(found) / median(seconds):,.0f}")


if __name__ == "__main__":
    main()
