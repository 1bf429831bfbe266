"""Rebuild the table of libc's argument counts from the system's headers, with `gcc -aux-info`."""

from __future__ import annotations

import re
import subprocess
import tempfile
import textwrap
from collections import defaultdict
from pathlib import Path

import heedful.binary.analysis

HEADERS = """
    assert ctype dirent dlfcn err errno error fcntl fnmatch getopt glob grp iconv inttypes langinfo
    libgen libintl locale malloc math netdb poll pthread pwd regex sched search semaphore setjmp
    signal spawn stdio stdio_ext stdlib string strings syslog termios time unistd utime wchar wctype
    arpa/inet sys/epoll sys/file sys/ioctl sys/mman sys/prctl sys/random sys/resource sys/select
    sys/socket sys/stat sys/statvfs sys/time sys/uio sys/utsname sys/wait sys/xattr
"""
# No header declares these.
EXTRA = {"__libc_start_main": "pip", "__cxa_atexit": "ppp", "__cxa_finalize": "p"}
_DECLARATION = re.compile(r"\*/ extern [^(]*?(\w+) \((.*)\);")
_POINTER = re.compile(r"\*|va_list|_fn_t|handler_t|locale_t|iconv_t|jmp_buf")


def kinds(parameters: str) -> str:
    parameters = re.sub(r"\(\*\) \([^()]*\)", "*", parameters)
    letters = (
        "." if one == "..." else "p" if _POINTER.search(one) else "i"
        for one in parameters.split(", ")
        # Floating-point arguments travel in other registers.
        if one != "void" and ("*" in one or not re.search("float|double|_Float", one))
    )
    return "".join(letters) or "-"


def main() -> None:
    source = "".join(f"#include <{header}.h>\n" for header in HEADERS.split())
    with tempfile.NamedTemporaryFile("r") as listing:
        flags = ["-O2", "-D_GNU_SOURCE", "-D_FORTIFY_SOURCE=2", "-fsyntax-only"]
        command = ["gcc", *flags, "-aux-info", listing.name, "-xc", "-"]
        subprocess.run(command, input=source, text=True, check=True)
        declarations = _DECLARATION.findall(Path(listing.name).read_text())
    table = {name: kinds(parameters) for name, parameters in declarations} | EXTRA
    table |= {f"__isoc99_{name}": table[name] for name in ("scanf", "fscanf", "sscanf")}
    groups = defaultdict(list)
    for name in sorted(table):
        if not re.search(r"_(alias|warn)$|f(32|64|128)x?$", name):
            groups[table[name]].append(name)
    lines = [
        "# Written by recipes/prototypes.py: argument kinds, then the functions that take them."
    ]
    for group, names in sorted(groups.items()):
        lines += [f"{group} {line}" for line in textwrap.wrap(" ".join(names), 90)]
    Path(heedful.binary.analysis.__file__).with_name("prototypes.txt").write_text(
        "\n".join(lines) + "\n"
    )


if __name__ == "__main__":
    main()
