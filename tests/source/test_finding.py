import os
import random
import re
import subprocess
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

import heedful
from heedful.source.describing.reader import read_functions
from heedful.source.finding import indexer as indexing
from heedful.source.finding import store
from tests.conftest import SAMPLES, json_lines, run, run_process

CODE = """\
def again(job, tries):
    for attempt in range(tries):
        try:
            return job()
        except OSError:
            time.sleep(2**attempt)

def checksum(data):
    return hashlib.sha256(data).hexdigest()

def erase(path):
    os.unlink(path)

def pause():
    \"\"\"Water the orchids. 给兰花浇水\"\"\"
    def inner():
        pass
"""
DISGUISED = """\
def qa(qb, qc):
    for qd in qe(qc):
        try: return qb()  # why not
        except Qf:
            qg.qh(2 ** qd)
"""


@pytest.fixture
def code(project):
    (project / "jobs.py").write_text(CODE)
    return project


@pytest.fixture
def parsed(monkeypatch):
    """The names of the files that were handed to the parsers."""
    names, real = [], indexing.reading_functions

    def spy(items, *given, **options):
        names.extend(Path(item.path).name for item in items)
        return real(items, *given, **options)

    monkeypatch.setattr(indexing, "reading_functions", spy)
    return names


def test_finds_by_words_by_meaning_and_by_doc_comment(code, describer):
    for query, name in [
        ("retry with backoff", "again"),  # none of these words is in it
        ("SHA256", "checksum"),
        ("unlinking", "erase"),
        ("watering orchid", "pause"),
        ("浇水", "pause"),
        ("浇", "pause"),
        ("getOwner", "getOwner"),
    ]:
        assert heedful.search(query, code, model=describer)[0].name == name


def test_the_command_keeps_the_contract(code):
    found = json_lines(run("search", "sleep", code, "--top", 3, "--format", "jsonl").stdout)
    assert len(found) == 3 and found[0]["score"] >= found[1]["score"] >= found[2]["score"]
    expected = {"schema": 1, "type": "match", "path": "code/jobs.py", "line": 1, "name": "again"}
    assert found[0].items() >= expected.items() and found[0]["words"] == ["sleep"]
    for form in ("text", "csv", "html"):
        assert "again" in run("search", "sleep", code, "--format", form).stdout
    assert run("search", "zzzqqq", code).stderr == "nothing matches\n"


def test_a_match_shows_the_lines_that_have_its_words(code):
    asked = ("search", "sleep after OSError", code, "--top", 1, "--format")
    (found,) = json_lines(run(*asked, "jsonl").stdout)
    assert found["lines"] == [
        {"line": 5, "text": "except OSError:"},
        {"line": 6, "text": "time.sleep(2**attempt)"},
    ]
    assert "  6  time.sleep(2**attempt)\n" in run(*asked, "text").stdout
    assert re.search(r"time\.<mark[^>]*>sleep</mark>\(", run(*asked, "html").stdout)


def test_a_long_line_is_cut_around_the_word_and_stays_text(project):
    (project / "a.py").write_text(f"def f():\n    g({'x, ' * 99}'<b>\x1b[2J orchid'{', y' * 99})\n")
    (line,) = heedful.search("orchid", project)[0].lines
    assert len(line.text) < 130 and [line.text[a:b] for a, b in line.marks] == ["orchid"]
    assert "<b>" not in run("search", "orchid", project, "--format", "html").stdout
    assert "\x1b" not in run("search", "orchid", project).stdout


def test_a_quoted_message_is_found_where_it_is_raised(project, describer):
    (project / "proxy.py").write_text(
        "class Proxy:\n"
        "    def __init__(self, url):\n"
        "        raise ValueError(f'Unknown scheme for proxy URL {url!r}')\n"
        "    def is_unknown_proxy_url_scheme(self):\n"
        "        return self.url.scheme is None\n"
    )
    best = heedful.search("Unknown scheme for proxy URL 'ftp'", project, model=describer)[0]
    assert best.name == "__init__" and 3 in [line.line for line in best.lines]


@pytest.mark.parametrize(
    "place", ["tests/a.py", "test_a.py", "src/a.spec.ts", "src/ThingTest.java", "a.rs", "b.cs"]
)
def test_tests_rank_below_their_code_unless_asked_for(place, tmp_path, describer):
    test = {
        ".py": "def check_erase_file(): erase(file)",
        ".ts": "function checkEraseFile() { erase(file) }",
        ".java": "class A { void checkEraseFile() { erase(file); } }",
        ".rs": "mod tests { fn check_erase_file() { erase(file); } }",
        ".cs": "class A { [Fact] void CheckEraseFile() { Erase(file); } }",
    }[Path(place).suffix]
    root = tmp_path / "tests" / "project"  # the folders above it say nothing
    (root / place).parent.mkdir(parents=True)
    (root / place).write_text(test)
    (root / "jobs.py").write_text("def erase(file):\n    os.unlink(file)\n")
    assert heedful.search("check erase file", root, model=describer)[0].name == "erase"
    assert heedful.search("check erase file test", root, model=describer)[0].name != "erase"


def test_a_query_about_something_else_is_told_so(code, caplog, describer):
    assert heedful.search("kubernetes pod autoscaler", code, model=describer) == []
    assert "no function has `kubernetes`, `pod`, `autoscaler`" in caplog.text
    assert run("search", "kubernetes pod autoscaler", code, "--closest").stdout


def test_constants_are_searched_but_have_no_vector_and_are_like_no_function(code, describer):
    (code / "limits.py").write_text("MAX_TRIES = range(3)\n")
    assert heedful.search("max tries", code, model=describer)[0].name == "MAX_TRIES"
    assert "MAX_TRIES" not in str(heedful.code_vectors(code, model=describer).labels)
    assert "MAX_TRIES" not in str(heedful.similar(code / "jobs.py", 1, code, top=99))


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_search_that_stops_keeps_what_it_read(is_killed, code, cache, parsed, monkeypatch):
    read, kept = indexing.Indexer._read, {}

    def stopping(self, items):
        yield from islice(read(self, items), 2)
        kept.update({file: file.read_bytes() for file in cache.glob("index-*")})
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(indexing.Indexer, "_read", stopping)
        patch.setattr(indexing, "FIRST_SAVE_SECONDS", 0 if is_killed else 999)
        heedful.search("sleep", code)
    assert bool(kept) == is_killed
    for file, content in kept.items():  # as a run that is killed leaves it
        file.write_bytes(content)
    everything = parsed.copy()
    parsed.clear()
    assert heedful.search("sleep", code)[0].name == "again"
    assert parsed == everything[2:] or (is_killed and parsed == everything[1:])


def test_only_indexes_that_were_long_unused_are_swept(code, cache, describer):
    def index_of(path):
        before = set(cache.glob("*"))
        heedful.search("sleep", path, model=describer)
        return set(cache.glob("*")) - before

    (used,), (unused,) = index_of(code), index_of(code / "jobs.py")
    (other := cache / "model.safetensors").touch()
    for file in (used, unused, other):
        os.utime(file, (0, 0))
    index_of(code)
    index_of(code / "list.c")
    assert [file.exists() for file in (used, unused, other)] == [True, False, True]


def test_only_changed_files_are_read_again(code, parsed, describer):
    heedful.search("sleep", code, model=describer)
    parsed.clear()
    (code / "list.c").touch()
    before = (code / "jobs.py").stat()
    (code / "jobs.py").write_text(CODE.replace("again", "afain"))  # the same size and time
    os.utime(code / "jobs.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert heedful.search("sleep", code, model=describer)[0].name == "afain"
    assert parsed == ["jobs.py"]


def test_an_updated_index_equals_a_fresh_one(code, cache, describer):
    rng = random.Random(0)
    for number in range(4):
        heedful.search("sleep", code, model=describer)
        first, second = rng.sample(sorted(code.iterdir()), 2)
        first.unlink()
        second.rename(second.with_stem(f"moved{number}"))
        (code / f"new{number}.py").write_text(CODE[: CODE.index("def erase")] * number)
    updated = heedful.search("add an item", code, top=1000, model=describer)
    next(cache.iterdir()).unlink()
    fresh = heedful.search("add an item", code, top=1000, model=describer)
    scores = [
        {(m.path, m.line, m.name): m.score for m in ms if m.score > 0.02} for ms in (updated, fresh)
    ]
    assert len(fresh) > 10 and scores[0] == pytest.approx(scores[1], abs=0.003)


def test_paths_are_shown_as_typed_whatever_the_index_was_built_with(code, parsed, describer):
    heedful.search("sleep", code, model=describer)
    parsed.clear()
    best = heedful.search("sleep", code.resolve(), model=describer)[0]
    assert best.path == str(code.resolve() / "jobs.py") and not parsed


def test_a_repeated_search_loads_no_torch(code, describer):
    heedful.search("sleep", code, model=describer)
    script = "import sys, heedful; heedful.search('x', 'code'); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize(
    "damage", [lambda b: b[:99], lambda b: b"", lambda b: b[:-900] + bytes(900)]
)
def test_a_damaged_index_is_rebuilt(code, cache, damage, caplog, describer):
    expected = heedful.search("sleep", code, model=describer)
    (file,) = cache.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert heedful.search("sleep", code, model=describer) == expected
    assert "damaged" in caplog.text and store.load_index(file)


def test_a_newer_index_is_an_error_and_is_kept(code, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(store, "FORMAT_VERSION", store.FORMAT_VERSION + 1)
        heedful.search("sleep", code)
    with pytest.raises(heedful.HeedfulError, match="version 3 is newer"):
        heedful.search("sleep", code)


def test_a_cache_that_cannot_be_written_only_warns(code, monkeypatch, caplog):
    monkeypatch.setenv("HEEDFUL_CACHE", str(code / "jobs.py"))
    assert heedful.search("sleep", code)[0].name == "again" and "not kept" in caplog.text


def test_a_bad_file_is_reported_each_time_and_the_rest_searched(code):
    (code / "bad.py").write_bytes(bytes(range(256)) * 9)
    for _ in range(2):
        result = run("search", "sleep", code, "nowhere")
        assert result.exit_code == 2 and "again" in result.stdout
        assert "bad.py: a binary file" in result.stderr and "nowhere: no such" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["search", "", "code"], "query is empty"),
        (["search", " ?! ", "code"], "query is empty"),
        (["search", "a" * 2001, "code"], "longer than the limit"),
        (["search", "x", "code", "--output", "x.sarif"], "only `name` writes SARIF"),
        (["search", "x", "empty"], "no functions to search"),
        (["search", "x", "code", "--top", "0"], "top is from 1"),
        (
            ["similar", "code/jobs.py:7", "code"],
            "line 7 is outside any function; the nearest is `again`",
        ),
        (["similar", "code/jobs.py:999", "code"], "outside any function"),
        (["similar", "code/jobs.py:1"], "give the paths"),
        (["similar", "code/jobs.py:1", "code", "--check"], "--check does not go with"),
        (["similar", "code:1", "code"], "is a folder"),
        (["similar", "gone.py:1", "code"], "gone.py: no such file"),
        (["similar", "empty/none.py:1", "code"], "has no functions"),
        (["analogy", ""], "names joined by + and -"),
        (["analogy", "open * file"], "names joined by + and -"),
        (["analogy", "open +"], "names joined by + and -"),
        (["analogy", "open - open"], "cancel out"),
        (["analogy", "open + zzzqqq"], "does not know the name 'zzzqqq'"),
        (["vectors", "empty", "--output", "v.npy"], "no functions"),
    ],
)
def test_bad_requests_get_one_clear_line(code, arguments, message):
    Path("empty").mkdir()
    Path("empty/none.py").write_text("import os\n")
    result = run(*arguments)
    assert result.exit_code == 2 and message in result.stderr and not result.stdout


def test_finds_a_copy_with_every_identifier_renamed(code, describer):
    Path("outside.py").write_text(DISGUISED)
    assert heedful.similar("outside.py", 3, code, model=describer)[0].name == "again"
    Path("outside.py").rename(code / "inside.py")
    assert (
        json_lines(run("similar", "code/jobs.py:1", code, "--format", "jsonl").stdout)[0]["name"]
        == "qa"
    )


def test_a_function_is_not_like_itself_or_what_holds_it(code, describer):
    found = {m.name for m in heedful.similar(code / "jobs.py", 17, code, top=999, model=describer)}
    assert "erase" in found and not found & {"inner", "pause"}


def test_functions_on_one_line_find_each_other(project, describer):
    Path("m.js").write_text("function a(x){return x+1}function b(y){return y+1}")
    assert [match.name for match in heedful.similar("m.js", 1, "m.js", model=describer)] == ["b"]


def test_a_shape_ignores_names_layout_and_comments_but_not_logic():
    def shape(text):
        return read_functions("a.py", text.encode(), searchable=True)[0].shape

    assert shape(CODE) == shape(DISGUISED) != shape(DISGUISED.replace("**", "+"))
    lambdas = [f"class A {{ int F() => G({x} => {x} + 1); }}".encode() for x in "xy"]
    assert len({read_functions("a.cs", code, searchable=True)[0].shape for code in lambdas}) == 1


def test_analogies_follow_the_style_of_the_question():
    assert heedful.analogy("get_name - get + set")[0].name == "set_name"
    assert heedful.analogy("getName−get+set")[0].name == "setName"
    (line,) = json_lines(
        run("analogy", "open", "+", "file", "--top", 1, "--format", "jsonl").stdout
    )
    assert line.keys() == {"schema", "type", "name", "score"} and line["name"] == "open_file"


def test_vectors_are_exported_in_both_formats(code):
    (code / "jobs.py").rename(code / "my jobs.py")
    for output in ("v.npy", "v.txt"):
        assert run("vectors", code, "--output", output).exit_code == 0
    array, labels = np.load("v.npy"), Path("v.labels.txt").read_text().split()
    header, *rows = (line.split(" ") for line in Path("v.txt").read_text().splitlines())
    assert tuple(map(int, header)) == array.shape and [row[0] for row in rows] == labels
    assert "code/my%20jobs.py:1:again" in labels
    np.testing.assert_allclose(np.array([row[1:] for row in rows], float), array, atol=1e-5)
    np.testing.assert_allclose(np.linalg.norm(array, axis=1), 1, atol=1e-5)

    run("vectors", "--names", "--output", "names.txt")
    assert re.search(r"^open_file -?0\.", Path("names.txt").read_text(), re.MULTILINE)


def test_vectors_on_standard_output_are_appended_to_a_redirected_file(tmp_path):
    (log := tmp_path / "log.txt").write_text("precious\n")
    with log.open("a") as file:
        run_process("vectors", "--names", "--output", "-", capture_output=False, stdout=file)
    assert re.match(r"precious\n\d+ \d+\n", log.read_text())


def test_file_names_stay_text_in_every_format(project):
    (project / "=<b>\x1b.py").write_text(CODE)
    for command in (["search", "sleep"], ["describe"]):
        assert "<b>\\x1b" not in run(*command, project, "--format", "html").stdout
        assert "\x1b" not in run(*command, project).stdout


def test_a_binary_lock_file_with_a_shebang_is_not_searched(code):
    (code / "bun.lockb").write_bytes(b"#!/usr/bin/env bun\n" + bytes(range(256)) * 9)
    (code / "bun.lockb").chmod(0o755)
    assert run("search", "sleep", code).exit_code == 0


def test_standard_input_can_be_searched():
    result = run(
        "search",
        "owner",
        "-",
        "--stdin-filename",
        "B.java",
        input=(SAMPLES / "Basket.java").read_text(),
    )
    assert "B.java:" in result.stdout
