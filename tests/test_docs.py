"""The docs' examples run, the output that they show is real, and their links lead somewhere."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import click
import pytest

import heedful
from heedful.cli import main
from tests.binary.conftest import build  # noqa: F401 (a fixture)
from tests.conftest import run
from tests.text.conftest import RHYME, counting, reviews, write

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TINY_MODELS = ROOT / "tests/formats/1"
HUB = {
    "openai-community/gpt2": "generator",
    "distilbert/distilbert-base-uncased": "masked-words",
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english": "classifier",
}
# Lines that install things, take hours or belong to other tools.
OTHER_PROGRAMS = {"pip", "conda", "make", "pre-commit", "dask", "jq", "r2", ".venv/bin/python"}
OTHER_PROGRAMS |= {"apt-get", "dpkg-deb", "cp", "cat", "gdb"}
# Others' files, for which tiny ones stand in. What is shown of them cannot be checked.
STOOD_IN_FOR = {*HUB, "sash"}
FUNCTION = '''\
def count_{0}s_{1}(shelf, least):
    """Count the {0}s that are {1} the shelf."""
    found = [one for one in shelf.{0}s if one.{1} > least]
    return len(found) + 1
'''


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def commands(page):
    """Each shell command in order, with the lines that are shown as its output."""
    if page.name == "papers.md":  # its commands are in tables
        yield from ((line, []) for line in re.findall(r"`(heedful [^`]+)`", page.read_text()))
    for language, text in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.S | re.M):
        assert language in ("sh", "console", "yaml", "python", "toml"), (
            "this block would go untested"
        )
        text = re.sub(r"\\\n|(?<=\|)\n", " ", text) if language != "yaml" else text
        if language == "sh":
            yield from ((line, []) for line in text.splitlines())
        elif language == "console":
            for line, *shown in map(str.splitlines, re.split(r"^\$ ", text, flags=re.M)[1:]):
                yield line, shown
        elif language == "yaml":
            yield from ((line, []) for line in re.findall(r"run: (heedful [^|\n]*)", text))


def shortened(arguments):
    """One update of training, and a tiny model for each of the hub's."""
    arguments = [TINY_MODELS / HUB[word] if word in HUB else word for word in arguments]
    if "--minutes" in arguments:
        del arguments[(at := arguments.index("--minutes")) : at + 2]
    return [*arguments, "--steps", 1] if arguments[0] == "train" else arguments


def parse(arguments):
    """For commands that need a cluster or take minutes, which other tests run."""
    name, *rest = arguments
    main.commands[name].make_context(name, rest, parent=click.Context(main))


def pattern_of(shown):
    """An ellipsis stands for the rest of a line, or by itself for any lines."""
    lines = (
        r"(?:.*\n)*?" if line.strip() == "…" else re.escape(line).replace("…", ".*") + r"\n"
        for line in shown
    )
    # Addresses vary with the compiler.
    return re.sub(r"(?<=\\ )[0-9a-f]{4}(?=\\ \\ -)", "[0-9a-f]{4}", "".join(lines))


def follow(line, shown):
    words, piped = shlex.split(line, comments=True), None
    if words[0] == "echo":
        _, piped, _, *words = words
    while re.fullmatch(r"[A-Z_]+=.*", words[0]):
        del words[0]
    program, *arguments = words
    if program == "gcc":
        subprocess.run(words, check=True)
    elif program == "torchrun":
        parse(arguments[arguments.index("heedful") + 1 :])
    elif program != "heedful":
        assert program in OTHER_PROGRAMS, f"neither run nor parsed: {line}"
    elif arguments[0] == "lab" or "--scheduler" in arguments:
        parse(arguments)
    else:
        result = run(*shortened(arguments), input=piped)
        assert result.exit_code <= ("--check" in arguments), f"{line}\n{result.stderr}"
        if shown and STOOD_IN_FOR.isdisjoint(arguments):
            assert re.fullmatch(pattern_of(shown), result.stdout), f"{line}\n{result.stdout}"


@pytest.fixture(scope="module")
def materials(tmp_path_factory, build):  # noqa: F811
    """Tiny files, under the names that the docs use."""
    folder = tmp_path_factory.mktemp("materials")
    shutil.copytree(ROOT / "examples", folder / "examples")

    def put(name, lines):
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        write(folder / name, lines)

    places = ("on", "under", "beside", "behind", "near", "above", "below", "inside", "off", "by")
    for name in ("src/net.py", "corpus/net.py"):
        put(name, (FUNCTION.format("book", place) for place in places))
    for name in ("src/cups.py", "vendor/cups.py", "other/src/cups.py"):
        put(name, [FUNCTION.format("cup", "on")])
    for name in ("java-small.train.c2s", "java-small.test.c2s"):
        put(name, (f"get|{one} METHOD_NAME,Nm0|Ret|Nm1,{one}" for one in places * 2))

    put("names.txt", [f"{build().functions['dispatch']:x} T dispatch"])
    put("app.min.js", ["function a(e,t){return e.width*t.height}function b(e){return{a}}"])
    put("firmware.c", ["int FUN_00401000(int param_1) { return param_1 + 1; }"])
    put("sources/a.java", ["class a { int a; int a() { return this.a; } }"])

    english, german = counting(20)
    put("a.en", english)
    put("a.de", german)
    put("new.en", english[:1])
    put("plays.txt", [RHYME * 20])
    put("reviews.csv", ["label,text", *map(",".join, reviews(20))])
    put("new.txt", ["a lovely film"])
    rings = (f"OC1{'C' * size}C1,{size / 7}" for size in range(1, 25))  # each its own scaffold
    put("solubility.csv", ["smiles,logS", *rings])
    put("new.csv", ["smiles", "CCOC"])

    for name, program in {
        "stripped": build().stripped,
        "sash": build().stripped,
        "tool.exe": build().stripped,
        "build-1.0/libmine.so": build().original,
        "build-2.0/stripped": build().stripped,
        "build-2.0/unstripped": build().original,
        **{f"programs/{level}": build(f"-O{level}").original for level in range(3)},
    }.items():
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(program, folder / name)
    return folder


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(commands(page))], ids=lambda page: page.name
)
def test_the_commands_run_and_print_what_is_shown(page, materials, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(materials, tmp_path / "work"))
    for line, shown in commands(page):
        follow(line, shown)


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("sudo heedful name src", []),
        ("heedful name missing.java", []),
        ("heedful lab counting --fast", []),
        ("torchrun -m heedful train name prepared", []),
        ("heedful --version", ["heedful, version 0"]),
    ],
)
def test_a_wrong_example_would_be_noticed(line, shown):
    with pytest.raises((AssertionError, click.UsageError)):
        follow(line, shown)


@pytest.mark.parametrize(
    "example",
    [pytest.param(one, id=page.name) for page in PAGES for one in blocks(page, "python")],
)
def test_the_python_example_runs_and_prints(example, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    code = compile(example, "example", "exec")
    exec(code, {})
    assert capsys.readouterr().out


def anchors(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    def is_sound(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!http)([^)]+)\)", page.read_text())
    assert [link for link in links if not is_sound(link)] == []


def test_the_readme_lists_every_page():
    assert [
        page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()
    ] == []


def test_the_reference_has_every_public_name():
    reference = (ROOT / "docs/reference.md").read_text()
    assert [name for name in heedful.__all__ if not re.search(rf"`{name}\b", reference)] == []
