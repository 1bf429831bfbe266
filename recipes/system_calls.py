"""Rebuild the table of system calls' numbers: `python -m recipes.system_calls`. On Debian 12.

The Go project's `x/sys` has the numbers of Linux's and macOS's headers, all in one notation.
"""

from __future__ import annotations

import re
import subprocess
import tempfile
import textwrap
from pathlib import Path

import heedful.binary.facts

PACKAGE = "golang-golang-x-sys-dev=0.3.0-1"
FOLDER = "usr/share/gocode/src/golang.org/x/sys/unix"
NUMBERINGS = {
    "elf-x86-64": "linux_amd64",
    "elf-x86": "linux_386",
    "elf-aarch64": "linux_arm64",
    "macho": "darwin_amd64",
}
_NUMBER = re.compile(r"\bSYS_(\w+) += (\d+)")
_NOT_CALLS = ("ARCH_SPECIFIC_SYSCALL", "MAXSYSCALL", "INVALID")


def main() -> None:
    with tempfile.TemporaryDirectory() as work:
        subprocess.run(["apt-get", "download", PACKAGE], check=True, cwd=work)
        subprocess.run(["dpkg-deb", "-x", *Path(work).glob("*.deb"), work], check=True)
        texts = {
            numbering: Path(work, FOLDER, f"zsysnum_{system}.go").read_text()
            for numbering, system in NUMBERINGS.items()
        }
    lines = ["# Written by recipes/system_calls.py: a numbering, then its calls."]
    for numbering, text in texts.items():
        found = _NUMBER.findall(text)
        calls = (f"{number}={name.lower()}" for name, number in found if name not in _NOT_CALLS)
        lines += [f"{numbering} {line}" for line in textwrap.wrap(" ".join(calls), 88)]
    table = Path(heedful.binary.facts.__file__).with_name("system_calls.txt")
    table.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
