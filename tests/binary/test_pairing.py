import csv
import io
import re
import shutil
from collections import Counter
from functools import cache
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest

import heedful
from benchmarks.truth import Score, Truth
from heedful.binary.formats.loading import load
from heedful.binary.pairing.arrays import join, ranks
from heedful.binary.pairing.builds import build_of
from heedful.binary.pairing.changes import pairs_of
from heedful.binary.pairing.matching import _chances
from heedful.report.groups import of_pairs
from heedful.report.page import page
from heedful.report.text import text
from tests.binary.conftest import nm
from tests.binary.toolchains import PLATFORMS
from tests.conftest import json_lines, run

RELEASES = Path(__file__).with_name("releases.c")


@cache
def read(file):
    return build_of(load(file.read_bytes())[0])


def paired(old, new):
    return pairs_of("old", read(old), "new", read(new))


def ours(built):
    return [name for name in built.functions if re.fullmatch(r"(edits|keeps)_\w+", name)]


def by_name(old, new):
    """The pairs of the stripped copies, under the names that nm gives the originals."""
    before, after = ({at: name for name, at in one.functions.items()} for one in (old, new))
    return {
        (before.get(pair.old_address), after.get(pair.new_address)): pair
        for pair in paired(old.stripped, new.stripped)
    }


@pytest.fixture
def releases(cross):
    return [cross("elf-x86-64", RELEASES, flags, "gcc") for flags in ("", "-DSECOND")]


@pytest.mark.parametrize(
    ("platform", "compiler"),
    [*((one, None) for one in PLATFORMS), ("elf-x86-64", "gcc"), ("elf-aarch64", "gcc")],
)
def test_each_small_edit_is_a_change_and_moving_is_none(cross, platform, compiler):
    old, new = (cross(platform, RELEASES, flags, compiler) for flags in ("", "-DSECOND"))
    statuses = {"edits": "changed", "keeps": "same"}
    expected = {(n, n): statuses[n[:5]] for n in ours(old)}
    expected |= {("only_old", None): "removed", (None, "only_new"): "added"}
    found = {names: pair.status for names, pair in by_name(old, new).items()}
    assert len(expected) == 19
    assert {names: found.get(names) for names in expected} == expected


def test_the_fix_comes_first_with_what_it_added(releases):
    found = by_name(*releases)
    assert next(name for name, _ in found if name != "main") == "edits_check"

    def differences(name):
        return {(d.kind, d.text, d.old, d.new) for d in found[name, name].differences}

    assert differences("edits_check") >= {
        ("string", "the name is too long", 0, 1),
        ("call", "strlen", 0, 1),
        ("constant", "255", 0, 1),
        ("branches", "", 0, 1),
    }
    assert differences("edits_buffer") == {
        ("string", "gate 2.7.5", 1, 0),
        ("string", "gate 2.8.1", 0, 1),
    }
    callees = (f"sub_{releases[1].functions[name]:x}" for name in ("keeps_opened", "keeps_closed"))
    assert differences("edits_callee") == {
        ("call", next(callees), 1, 0),
        ("call", next(callees), 0, 1),
    }


@pytest.mark.parametrize(
    ("platform", "flags", "compiler"),
    [
        ("elf-x86-64", "-O0", "gcc"),
        *((one, "", None) for one in ("elf-x86-64", "pe-x86", "macho-aarch64")),
    ],
)
def test_functions_are_paired_across_builds(cross, releases, platform, flags, compiler):
    other = cross(platform, RELEASES, flags, compiler)
    found = by_name(releases[0], other)
    assert len(ours(other)) == 17
    assert [name for name in ours(other) if (name, name) not in found] == []


def test_functions_whose_lines_only_moved_come_last_in_text_and_page(cross, tmp_path):
    (source := tmp_path / "lines.c").write_text("""
        #include <stdio.h>
        #define KEPT __attribute__((noinline)) int
        #define AT(text) printf(text, __LINE__, __FILE__)
        KEPT limit(int n) { return printf("limit %d %d", n + 1 < LIMIT ? 5 : 0, LIMIT) + 1; }
        #line FIRST PATH
        KEPT moved(void) { AT("a %d");
            AT("b %d");
            return AT("c %d") + 1; }
        KEPT flipped(int n) { return n OPERATOR 7 ? AT("d %d") + 2 : puts("none") * 3; }
        int main(int n, char **words) { return limit(n) + moved() + flipped(n); }
    """)
    flags = (
        '-DFIRST=4094 -DLIMIT=300 -DOPERATOR=> -DPATH="one/a.c"',
        '-DFIRST=4150 -DLIMIT=500 -DOPERATOR=== -DPATH="two/a.c"',
    )
    old, new = (cross("elf-x86-64", source, one, "gcc") for one in flags)
    found = {name: one for (name, _), one in by_name(old, new).items() if one.status == "changed"}
    assert list(found) == ["limit", "flipped", "moved"]
    numbers = {one.text for one in found["moved"].differences if one.kind == "constant"}
    assert numbers == {"4094", "4095", "4096", "4150", "4151", "4152"}
    (fold,) = of_pairs(list(found.values()))
    assert fold.members == list(found.values())


def test_a_program_is_the_same_as_its_stripped_copy_even_with_twins(cross, tmp_path):
    twins = "".join(f"int twin{n}(int x) {{ return x * 77; }}\n" for n in range(60))
    (source := tmp_path / "twins.c").write_text(twins + "int main(void) { return 0; }")
    built = cross("elf-x86-64", source)
    pairs = paired(built.original, built.stripped)
    assert len(pairs) > 60
    assert all(p.status == "same" and p.old_address == p.new_address for p in pairs)


def test_unrelated_programs_stay_apart(build, releases):
    found = by_name(build(), releases[0])
    alike = {("dispatch", "edits_cases")}
    assert [n for n in found if None not in n and n[0] != n[1] and n not in alike] == []


def test_pairs_are_one_to_one_and_cover_both_builds(build):
    files = build().stripped, build("-O0").stripped
    pairs = paired(*files)
    for file, side in zip(files, ("old_address", "new_address"), strict=True):
        given = sorted(at for pair in pairs if (at := getattr(pair, side)) is not None)
        assert given == [one.address for one in read(file).procedures]


def test_a_build_without_functions_loses_them_all(build):
    whole = read(build().stripped)
    empty = whole._replace(procedures=[], slots={})
    for old, new, status in (whole, empty, "removed"), (empty, whole, "added"):
        statuses = Counter(pair.status for pair in pairs_of("a", old, "b", new))
        assert statuses == {status: len(whole.procedures)}


def test_a_name_that_both_have_pairs_a_rewritten_function(build, releases):
    old = read(build().original)
    names = {releases[0].functions["keeps_opened"]: ["open_settings"]}
    new = read(releases[0].stripped)._replace(symbols=names)
    pair = next(one for one in pairs_of("a", old, "b", new) if one.name == "open_settings")
    assert (pair.new_address, pair.status, pair.confidence) == (*names, "changed", 1)


def test_names_are_carried_to_the_new_build(releases, tmp_path):
    (old, new), out, table = releases, tmp_path / "named", tmp_path / "pairs.csv"
    result = run("diff", old.original, new.stripped, "--write-symbols", out, "--output", table)
    assert result.exit_code == 0, result.stderr
    expected = {name: new.functions[name] for name in ours(new)}
    assert nm(out).items() >= expected.items()
    assert {*read(out).symbols} >= {
        *expected.values()
    }  # no guesses, so they go on to a third build
    assert new.functions["only_new"] not in nm(out).values()
    rows = list(csv.DictReader(io.StringIO(table.read_text())))
    (added,) = (row for row in rows if row["status"] == "added")
    assert (added["old_address"], int(added["new_address"], 16)) == ("", new.functions["only_new"])
    known = {one.name: one.address for one in heedful.name(new.stripped, known=table)}
    assert known.items() >= expected.items()


def test_a_record_has_both_addresses_even_if_one_is_null(releases):
    pairs = paired(releases[0].original, releases[1].stripped)
    (removed,) = (one.to_json() for one in pairs if one.status == "removed")
    expected = {"type": "pair", "name": "only_old", "new_address": None}
    assert (
        removed.items() >= (expected | {"old_address": releases[0].functions["only_old"]}).items()
    )


def test_a_name_stays_text(releases):
    old = read(releases[0].stripped)
    old = old._replace(symbols={releases[0].functions["edits_bit"]: ["<b>\x1b[2J"]})
    pairs = pairs_of("a", old, "b", read(releases[1].stripped))
    assert "<b>\\x1b[2J" in "".join(text(pairs))
    assert "&lt;b&gt;\\x1b[2J" in "".join(page(pairs, kind="pair"))


@pytest.mark.parametrize(
    ("other", "cause"), [(RELEASES, "not an executable"), ("missing", "no such file")]
)
def test_a_file_that_is_no_build_is_named(releases, other, cause):
    result = run("diff", releases[0].stripped, other)
    assert result.exit_code == 2 and f"{other}: " in result.stderr and cause in result.stderr


def test_a_build_may_come_from_standard_input(releases):
    old, new = (one.stripped for one in releases)
    assert run("diff", "-", new, input=old.read_bytes()).stderr == run("diff", old, new).stderr


def test_neither_build_is_replaced(releases, tmp_path):
    old, new = (shutil.copy(one.stripped, tmp_path / str(n)) for n, one in enumerate(releases))
    for option, file in ("--write-symbols", old), ("--output", new):
        assert "will not replace" in run("diff", old, new, option, file).stderr
    assert [old.read_bytes(), new.read_bytes()] == [one.stripped.read_bytes() for one in releases]


def test_similar_finds_a_function_on_other_platforms(cross, build, releases, tmp_path):
    expected = set()
    for platform in "pe-x86", "macho-aarch64":
        built = cross(platform, RELEASES, "", None)
        copy = shutil.copy(built.stripped, tmp_path / platform)
        expected.add((str(copy), built.functions["keeps_calling"], platform))
    shutil.copy(build().stripped, tmp_path / "unrelated")
    shutil.copy(RELEASES, tmp_path)
    home = shutil.copy(releases[0].stripped, tmp_path / "home")
    inside = releases[0].functions["keeps_calling"] + 3
    result = run("similar", f"{home}:{inside:x}", tmp_path, "--top", 3, "--format", "jsonl")
    *found, other = json_lines(result.stdout)
    assert {(one["path"], one["address"], one["language"]) for one in found} == expected
    assert found[-1]["score"] > 0.8 > other["score"]
    with pytest.raises(heedful.HeedfulError, match="no function is at 0x1;"):
        heedful.similar(home, 1, [])


def test_chances_are_near_those_of_every_matching_counted():
    random = np.random.default_rng(0)
    old, new = np.divmod(np.arange(9), 3)
    for scores in random.normal(0, 2, (20, 3, 3)):
        exact, total = np.zeros((3, 3)), 0
        for partners in set(permutations([0, 1, 2, -1, -1, -1], 3)):
            cells = [(one, other) for one, other in enumerate(partners) if other >= 0]
            total += (weight := np.exp(sum(scores[cell] for cell in cells)))
            for cell in cells:
                exact[cell] += weight
        assert _chances(old, new, scores.ravel()) == pytest.approx(exact.ravel() / total, abs=0.2)


def test_joins_and_ranks_are_those_of_plain_loops():
    random = np.random.default_rng(0)
    wanted, keys, scores = (
        random.integers(9, size=40),
        np.sort(random.integers(9, size=12)),
        random.random(40),
    )
    assert np.array_equal(np.transpose(join(wanted, keys)), np.argwhere(wanted[:, None] == keys))
    higher = (wanted[:, None] == wanted) & (scores[:, None] < scores)
    assert np.array_equal(ranks(wanted, scores), higher.sum(1))


def test_the_benchmark_counts_by_symbols():
    old = {1: ["kept"], 2: ["cloned.isra.0"], 3: ["old_parse"], 4: ["lost"], 5: ["kept.cold"]}
    new = {1: ["kept"], 2: ["cloned"], 3: ["new_parse"], 4: ["lost"], 5: ["fresh"], 6: ["other"]}
    score = Truth(old, new).score([(1, 1), (2, 2), (3, 3), (4, 6)])
    assert score == Score(shared=3, right=2, said=4, new=3, added=1, renamed=1)
