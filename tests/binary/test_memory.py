from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import heedful
from heedful.binary.labels import STARTUP
from heedful.binary.reader import read_program
from heedful.binary.recognition.fingerprints import GROUPS, KIND_SHIFT, KINDS
from heedful.binary.recognition.index import FeatureIndex
from heedful.binary.recognition.libraries import library_of
from heedful.binary.recognition.memory import Memory
from heedful.binary.recognition.recogniser import TRUSTED, Recogniser
from recipes.binary_namer import corpus, dataset
from tests.conftest import json_lines, run


@pytest.fixture(scope="module")
def static(build):
    program = read_program(build("-static").original.read_bytes(), labelled=True)
    return program, Recogniser(Memory.empty().extended([("libc", program)]))


def trusted(recogniser, program):
    best = (found[0] for found in recogniser.recognise(program) if found)
    return [recogniser.memory.entries[one.entry].name for one in best if one.confidence >= TRUSTED]


@pytest.mark.parametrize("size", [1, 64, 300])
def test_the_index_agrees_with_sets(size):
    rng = np.random.default_rng(size)
    pool = rng.integers(len(KINDS), size=200) << KIND_SHIFT | np.arange(200)
    entries, asked = ([set(rng.choice(pool, 12).tolist()) for _ in range(n)] for n in (size, 9))
    pairs = np.array([(f, number) for number, entry in enumerate(entries) for f in entry])
    index, counts = FeatureIndex.of(*pairs.T, size), Counter(pairs[:, 0].tolist())

    def mass(features, group):
        kinds = [(list(KINDS)[f >> KIND_SHIFT], counts[f] or 1) for f in features]
        rarity = [(KINDS[k][0], 1 - np.log(n) / np.log(size + 20)) for k, n in kinds if k in group]
        return sum((weight * rare) ** 2 for weight, rare in rarity)

    queries = index.look_up(list(map(list, asked)))
    rows, found = index.nearest(queries, np.ones(9, bool), np.ones(size, bool), size)
    both = [(r, e) for r, one in enumerate(asked) for e, other in enumerate(entries) if one & other]
    assert sorted(zip(rows, found, strict=True)) == both
    common = [asked[row] & entries[entry] for row, entry in zip(rows, found, strict=True)]
    for masses, sets in (
        (index.shared(queries, rows, found), common),
        (queries.masses, asked),
        (index.masses, entries),
    ):
        np.testing.assert_allclose(masses, [[mass(one, g) for g in GROUPS] for one in sets])


def test_packing_keeps_everything_and_damage_is_noticed(static):
    memory = static[1].memory
    again = Memory.unpack(packed := memory.pack())
    assert list(again.entries) == list(memory.entries)
    np.testing.assert_array_equal(again.index.pairs(), memory.index.pairs())
    for part, content in packed.items():
        with pytest.raises(ValueError, match=r"."):
            Memory.unpack(packed | {part: content[: len(content) // 2]})


def test_a_name_goes_to_one_function(static):
    program, recogniser = static
    one = next(r for r in program.routines if program.labels.get(r.address) == ("getenv",))
    twin = one._replace(address=1, shape=one.shape + 1)
    assert "getenv" in trusted(
        recogniser, program._replace(routines=[twin, *program.routines[:300]])
    )
    names = trusted(recogniser, program._replace(routines=[twin, *program.routines]))
    assert names.count("getenv") == 1


def test_small_functions_are_trusted_only_with_their_library(static):
    program, recogniser = static
    small = [one for one in program.routines if one.instructions < 16]
    names = {program.labels.get(one.address, [""])[0] for one in small} - STARTUP
    assert len(names & set(trusted(recogniser, program))) > 50
    assert not names & set(trusted(recogniser, program._replace(routines=small)))


@pytest.mark.parametrize(
    ("name", "kind", "library"),
    [
        ("leveldb::Table::Open", "elf-x86 C++", "ours"),
        ("std::vector::_M_realloc_insert", "elf-x86 C++", "libstdc++"),
        ("std::__1::vector::reserve", "macho-aarch64 C++", "libc++"),
        ("std::fs::read", "pe-x86-64 Rust", "rust"),
        ("serde_json::de::from_str", "elf-x86-64 Rust", "serde_json"),
        ("frame_dummy", "elf-x86-64 C", ""),
    ],
)
def test_generic_code_is_its_own_projects(name, kind, library):
    assert library_of(name, kind, "ours") == library


def test_what_a_static_link_brings_with_the_c_library_is_libgccs():
    names = "_Unwind_Resume", "uw_init_context_1", "__multf3", "__udivti3", "strtof128", "dup2"
    found = [library_of(name, "elf-x86-64 C", "glibc") for name in names]
    assert found == ["libgcc"] * 4 + ["glibc"] * 2


def test_learning_ports_names_to_another_build(build, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first = Path(__file__).parents[1] / "formats/1/binary-namer"
    earlier, later = build("-fno-plt"), build("-no-pie -fno-pie")
    command = ("learn", earlier.original, "--out", "mine", "--library", "tickets", "--jobs", "1")
    result = run(*command, earlier.stripped, "--from", first, "--format", "jsonl")
    error, gained = json_lines(result.stdout)[:2]
    assert result.exit_code == 2 and "stripped" in error["message"]
    assert gained["library"] == "tickets" and gained["functions"] >= 8
    found = {one.address: one for one in heedful.name(later.stripped, model="mine", jobs=1)}
    for name in ("zone_length", "open_settings", "dispatch"):
        assert found[later.functions[name]].suggestions[0].name == name

    assert "--overwrite" in run(*command).stderr
    again = run(*command, "--from", "mine", "--overwrite", "--format", "jsonl")
    assert json_lines(again.stdout)[0]["functions"] == 0
    assert "no executable with symbols" in run("learn", later.stripped, "--out", "other").stderr
    assert not Path("other").exists()


def test_a_library_tells_its_sources(build):
    program = read_program(build().original.read_bytes(), labelled=True)
    projects = {"gate_1": "gate", "gate_2": "gate", "other_1": "other"}
    entries = Memory.empty().extended([(one, program) for one in projects], projects).entries
    assert (entries.sources_of("gate"), entries.sources_of("none")) == ({"gate_1", "gate_2"}, set())


def test_the_recipe_knows_programs_from_libraries(static, monkeypatch):
    packages = [one for one in corpus.packages() if one.project in ("bash", "jq", "zlib")]
    program = static[0]
    library = program._replace(facts=program.facts._replace(main=None))
    files = {"bash": [program], "jq": [program, library], "zlib": [program]}
    monkeypatch.setattr(dataset, "programs_of", lambda package, _: files[package.project])
    assert dataset.never_linked(packages, Path()) == {"bash"}


def test_the_recipe_keeps_out_what_is_measured_on(static):
    packages = corpus.packages()
    assert len({one.name for one in packages}) == len(packages)
    for project in ("nasm", "tmux", "wolfssl"):
        with pytest.raises(SystemExit, match=project):
            corpus.refuse_measured(["zlib", project])
    labels = {1: ("jiter::parse",), 2: ("serde::de",), 3: ("json_c::read",), 4: ("core::fmt",)}
    program = static[0]._replace(written_in="Rust", labels=labels)
    assert set(dataset.without_measured(program, packages[0]).labels) == {2, 4}
