"""A jar through ProGuard and Procyon: Debian's proguard-cli and procyon-decompiler, and a JDK."""

from __future__ import annotations

import os
import random
import re
import shutil
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile

from heedful.source.reading.functions import Definition, SourceFile
from heedful.source.reading.reader import open_source
from recipes.common import run
from recipes.source_namer.disguises.copies import Disguised

_OPTIONS = "-dontshrink -dontoptimize -dontpreverify -dontwarn -dontnote -ignorewarnings"
_METHOD = re.compile(r"\s+(?:\d+:\d+:)?\S+ ([\w$]+)\((.*)\)\S* -> (\S+)")
_LARGEST_CLASS = 25_000  # the decompiler takes long over larger ones
_JAVA_8 = (52).to_bytes(2)

Signature = tuple[str, ...]  # a method's name, then its parameters' types without their packages


def debian_jar(package: str, version: str, jar: str, scratch: Path) -> Path:
    run("apt-get", "download", f"{package}={version}", cwd=scratch)
    run("dpkg-deb", "--extract", next(scratch.glob(f"{package}_*.deb")), scratch)
    return scratch / "usr/share/java" / jar


def obfuscated(jar: Path, tools: Path, classes: int) -> list[Disguised]:
    """A random sample of its classes."""
    with tempfile.TemporaryDirectory() as name:
        whole, sample, mapping, out = (Path(name, n) for n in ("a.jar", "b.jar", "map", "out"))
        run(
            *("proguard", "-injars", f"{jar}(!META-INF/**,!module-info.class;**.class)"),
            *("-outjars", whole, "-libraryjars", _library(tools), "-printmapping", mapping),
            *_OPTIONS.split(),
        )
        methods = true_methods(mapping.read_text())
        with ZipFile(whole) as all_classes, ZipFile(sample, "w") as some:
            fitting = [
                entry
                for entry in all_classes.infolist()
                if entry.file_size < _LARGEST_CLASS
                and len(methods.get(entry.filename[:-6], ())) > 2
            ]
            for entry in random.Random(0).sample(fitting, min(classes, len(fitting))):
                some.writestr(entry.filename, all_classes.read(entry))
        quick = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
        environment = {**os.environ, "CLASSPATH": str(whole), "JAVA_TOOL_OPTIONS": quick}
        command = ["procyon", "-jar", str(sample), "-o", str(out)]
        subprocess.run(command, env=environment, capture_output=True, check=True)
        return [
            _with_names(path, methods[str(path.relative_to(out).with_suffix(""))])
            for path in sorted(out.rglob("*.java"))
        ]


def true_methods(mapping: str) -> dict[str, dict[Signature, set[str]]]:
    """From ProGuard's mapping: for each class's path, what each of its new signatures was named."""
    renamed = dict(re.findall(r"(?m)^(\S+) -> (\S+):$", mapping))
    classes: dict[str, dict[Signature, set[str]]] = {}
    for line in mapping.splitlines():
        if line.endswith(":"):
            methods = classes[line.split()[-1][:-1].replace(".", "/")] = defaultdict(set)
        elif method := _METHOD.fullmatch(line):
            types = re.sub(r"[\w.$]+", lambda old: renamed.get(old[0], old[0]), method[2])
            methods[(method[3], *map(_simple, filter(None, types.split(","))))].add(method[1])
    return classes


def _with_names(path: Path, methods: dict[Signature, set[str]]) -> Disguised:
    file, source, _ = open_source(path.name, path.read_bytes())
    names = {}
    for function in file.functions:
        line = file.line_of(function.offset)
        column = len(source[file.line_starts[line - 1] : function.offset].decode()) + 1
        name, *others = methods.get((function.name, *_parameter_types(file, function))) or [""]
        # The compiler makes up those with a dollar.
        names[f"{line}:{column}"] = "" if others or "$" in name else name
    return Disguised("proguard", path.name, source.decode(), names)


def _parameter_types(file: SourceFile, function: Definition) -> Iterator[str]:
    parameters = function.node.child_by_field_name("parameters")
    for parameter in parameters.named_children if parameters else ():
        *_, written, _ = ["", "", *file.text_of(parameter).split()]
        yield _simple(written.replace("...", "[]"))


def _simple(java_type: str) -> str:
    return re.split(r"[.$]", java_type)[-1]


def _library(tools: Path) -> Path:
    """Java 8's classes, whose methods keep their names. ProGuard 6 cannot read a newer JDK's."""
    if not (library := tools / "java8.jar").exists():
        tools.mkdir(parents=True, exist_ok=True)
        home = Path(shutil.which("javac") or "javac").resolve().parents[1]
        with ZipFile(home / "lib/ct.sym") as stubs, ZipFile(library, "w") as jar:
            for name in stubs.namelist():
                if name.endswith(".sig") and "8" in name.partition("/")[0] and "-info" not in name:
                    stub, path = stubs.read(name), name.split("/", 2)[2].removesuffix(".sig")
                    jar.writestr(f"{path}.class", stub[:6] + _JAVA_8 + stub[8:])
    return library
