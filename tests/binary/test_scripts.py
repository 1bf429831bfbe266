"""The scripts that give names to Ghidra, IDA and radare2."""

import ast
import builtins
import importlib.metadata
from pathlib import Path

import pytest

import heedful
from heedful.binary.known.listings import read_listing
from heedful.pipeline.symbols import script_for
from heedful.report.safe import inert
from tests.binary.disassemblers import DISASSEMBLERS
from tests.binary.test_formats import universal
from tests.binary.test_writing import MACHO, record
from tests.conftest import json_lines, run

PUNCTUATED = "a;b `c` $(d) | e > f @ g \"h\" ''' \\ \n {@url i} ##[j] \u202e é"
NOTE = "my note\n\nin two parts: é; C:\\temp"
NAMED = "zone_length", "open_settings", "check_ticket_number", "dispatch", "release"

each_tool = pytest.mark.parametrize("tool", DISASSEMBLERS)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def script(tool, records, stem="names"):
    file = Path(stem + (".r2.js" if tool == "radare2" else ".py"))
    file.write_text(inert("".join(script_for(tool, records)), tool))
    return file


def guesses(built, platform, names=NAMED, path=None, **fields):
    pairs = zip(map(built.functions.get, NAMED), names, strict=True)
    path, smallest = path or built.stripped, built.functions["quit_now"]
    sure = [record(path, platform, at, name, **fields) for at, name in pairs]
    return [*sure, record(path, platform, smallest, "unsure", 0.1, size=1)]


@each_tool
@pytest.mark.parametrize(
    ("platform", "shift"),
    [("elf-x86-64", 0), ("elf-aarch64", 0x7F0000100000), ("pe-x86", 0x1000000), (MACHO[1], 0x8000)],
)
def test_names_arrive_wherever_the_file_is_loaded(cross, tool, platform, shift):
    built = cross(platform)
    opened = DISASSEMBLERS[tool](built.stripped, platform, shift)
    opened.run(script(tool, guesses(built, platform)))
    said, names, comments = opened.result()
    assert "named 5 functions" in said
    assert [names[built.functions[name]] for name in NAMED] == list(NAMED)
    comment = comments[built.functions["dispatch"]]
    assert comment.endswith("heedful: named dispatch\nheedful: confidence 0.90, decoded")


@each_tool
def test_a_users_names_and_comments_stay_and_only_those_names_come_back(cross, tool):
    built = cross(platform := "elf-x86-64")
    first, second, third, fourth, fifth = map(built.functions.get, NAMED)
    opened = DISASSEMBLERS[tool](built.stripped, platform, 0x100000)
    opened.rename(first, "mine")
    opened.comment(third, NOTE)
    opened.run(script(tool, guesses(built, platform, "abcde"), "earlier"))
    opened.rename(second, "corrected")
    later = guesses(built, platform, ["v", "w", "mine", "y", "z"])
    later[4] = record(built.stripped, platform, fifth, "doubtful", 0.3)
    opened.run(script(tool, later), save_to="mine.txt")
    _, names, comments = opened.result()
    found = [names.get(at) for at in (first, second, third, fourth, fifth)]
    assert found == ["mine", "corrected", f"mine_{third:x}", "y", None]
    assert "heedful" not in comments.get(first, "") + comments.get(second, "")
    assert comments[third].startswith(f"{NOTE}\nheedful: named mine_")
    assert comments[fifth] == "heedful: perhaps doubtful\nheedful: confidence 0.30, decoded"

    back = run("name", built.stripped, "--known", "mine.txt", "--format", "jsonl")
    known = {one["address"]: one["name"] for one in json_lines(back.stdout)}
    assert [known[at] for at in (first, second, third, fourth)] == ["mine", "corrected", None, None]


@each_tool
@pytest.mark.parametrize("count", [5, 6])  # without and with a function that gets no guess
def test_a_tools_own_list_is_refused_once_it_has_guesses(cross, tool, count):
    built = cross(platform := "elf-x86-64")
    opened = DISASSEMBLERS[tool](built.stripped, platform, 0)
    for _ in range(2):
        opened.run(script(tool, guesses(built, platform)[:count]), save_to="mine.txt")
    names = opened.result()[1]
    assert sum("heedful_was_here" in name for name in names.values()) == 1
    Path("all.txt").write_text("".join(f"{at:x} {name}\n" for at, name in names.items()))
    with pytest.raises(heedful.HeedfulError, match="heedful's own guesses"):
        read_listing("all.txt", "")
    saved = {one.address for one in read_listing("mine.txt", "").functions}
    assert saved.isdisjoint(built.functions.values())


@each_tool
def test_names_are_unique_and_all_text_stays_text(cross, tool):
    built = cross(platform := "elf-x86-64")
    evidence = (heedful.Evidence(text=PUNCTUATED, weight=1, source="string"),)
    wanted = ["free", "free", "free_2", "9 lives", PUNCTUATED]
    opened = DISASSEMBLERS[tool](built.stripped, platform, 0)
    opened.run(file := script(tool, guesses(built, platform, wanted, evidence=evidence)))
    said, names, comments = opened.result()
    found = [names[built.functions[name]] for name in NAMED]
    assert found[:4] == ["free", "free_2", "free_2_2", "_9_lives"] and found[4].startswith("a")
    assert said == "heedful: named 5 functions, and kept the names of 0\n"
    comment = comments[built.functions["release"]]
    assert "string: a;b `c` $(d) | e > f @ g " in comment and "##[j]" in comment
    assert "{@" not in comment and "\u202e" not in comment
    assert list(Path().iterdir()) == [file] and file.read_text().isascii()


@each_tool
def test_a_script_leaves_another_program_alone(cross, tool):
    built, other = cross(platform := "elf-x86-64"), cross(platform, flags="-O0")
    opened = DISASSEMBLERS[tool](other.stripped, platform, 0)
    opened.run(script(tool, guesses(built, platform)))
    said, names, _ = opened.result()
    assert "for another program" in said and not set(NAMED) & set(names.values())


@each_tool
@pytest.mark.parametrize("platform", MACHO)
def test_a_script_picks_the_slice_that_is_open(cross, tool, platform):
    Path("both").write_bytes(universal(*(cross(one).stripped.read_bytes() for one in MACHO)))
    names = {one: [f"{one[6:9]}_{name}" for name in NAMED] for one in MACHO}
    records = [found for one in MACHO for found in guesses(cross(one), one, names[one], "both")]
    opened = DISASSEMBLERS[tool](cross(platform).stripped, platform, 0)
    opened.run(script(tool, records))
    assert {name for name in opened.result()[1].values() if name[4:] in NAMED} == {*names[platform]}


def test_saving_names_replaces_no_other_file(cross):
    built = cross(platform := "elf-x86-64")
    Path("notes.txt").write_text("my notes")
    opened = DISASSEMBLERS["ghidra"](built.stripped, platform, 0)
    for file in "notes.txt", "mine.txt", "mine.txt":
        opened.run(script("ghidra", guesses(built, platform)), save_to=file)
    assert Path("notes.txt").read_text() == "my notes" and opened.result()[0].count("saved") == 2


def test_the_command_replaces_its_own_script_and_no_other_code(cross):
    program = cross("elf-x86-64").stripped
    for _ in range(2):
        assert run("name", program, "--format", "ghidra", "--output", "names.py").exit_code == 0
        assert run("name", program, "--output", "names.r2.js").exit_code == 0
    assert "r2.cmd" in Path("names.r2.js").read_text() and ast.parse(Path("names.py").read_text())
    Path("mine.py").write_text("def one():\n    return 1\n")
    assert "is code" in run("name", program, "--format", "ida", "--output", "mine.py").stderr
    assert "is for executables" in run("name", "mine.py", "--format", "ida").stderr
    assert "not with --check" in run("name", "mine.py", "--format", "ida", "--check").stderr


# Where the makers' stubs declare what the scripts use: modules, or classes in them.
STUBS = {
    "ghidra": (
        "ghidra-stubs",
        """ghidra_builtins program/model/listing:Program:Function:FunctionManager
        program/model/address:Address:AddressFactory program/model/mem util/exception
        program/model/symbol:Symbol:SymbolTable:SymbolIterator:SourceType""",
        "ghidra-stubs/{}/__init__.pyi",
    ),
    "ida": (
        "idapro",
        "ida_bytes ida_funcs ida_idaapi ida_kernwin ida_nalt ida_name idautils idc",
        "idapro/stubs/{}.pyi",
    ),
}
UNDECLARED = {"getPath", "batch"}  # java.io.File's, and one that IDA's stubs list in a comment


def declarations(tool):
    """Each name with the numbers of arguments that it takes, and its module."""
    package, places, file = STUBS[tool]
    try:
        locate = importlib.metadata.distribution(package).locate_file
    except importlib.metadata.PackageNotFoundError:
        pytest.skip(f"{package} is not installed")
    for module, *classes in (place.split(":") for place in places.split()):
        top = ast.parse(locate(file.format(module)).read_text(encoding="utf-8")).body
        members = [one for node in top if getattr(node, "name", "") in classes for one in node.body]
        for node in [*top, *members]:
            if isinstance(node, ast.FunctionDef):
                most = sum(one.arg != "self" for one in node.args.args)
                counts = range(most - len(node.args.defaults), 9 if node.args.vararg else most + 1)
                yield from ((module, node.name, count) for count in counts)
            elif isinstance(node, ast.ClassDef | ast.AnnAssign):
                yield module, getattr(node, "name", None) or node.target.id, None


@pytest.mark.parametrize("tool", STUBS)
def test_a_script_uses_only_what_the_makers_stubs_declare(tool):
    declared = set(declarations(tool))
    declared |= {(None, name, count) for _, name, count in declared if tool == "ghidra"}
    text = "".join(script_for(tool, []))
    nodes = list(ast.walk(ast.parse(text[text.index("import os") : text.index("MARK = ")])))
    counts = {node.func: len(node.args) for node in nodes if isinstance(node, ast.Call)}
    own = {node.name for node in nodes if isinstance(node, ast.FunctionDef)} | {*dir(builtins)}
    used = set()
    for node in nodes:
        if isinstance(node, ast.Attribute) and node.attr not in UNDECLARED:
            used.add((node.value.id if tool == "ida" else None, node.attr, counts.get(node)))
        elif isinstance(node, ast.Name) and node in counts and node.id not in own:
            used.add((None, node.id, counts[node]))
        elif isinstance(node, ast.ImportFrom) and node.names[0].name != "*":
            module = node.module.removeprefix("ghidra.").replace(".", "/")
            used |= {(module, one.name, None) for one in node.names}
    assert len(used) > 15 and used - declared == set()
