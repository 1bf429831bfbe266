import html
import json
import shutil
from pathlib import Path

import pytest
import torch

import heedful
from heedful.binary.formats.headers import with_section_table
from heedful.binary.reader import read_program
from heedful.binary.recognition.memory import Memory
from heedful.binary.recognition.recogniser import Recogniser
from heedful.papers.nero.model import sequences_of
from heedful.papers.nero.paths import sample_calls
from heedful.papers.nero.training import VARIANTS
from tests.binary.conftest import SOURCE, nm, tool
from tests.conftest import json_lines, run


@pytest.fixture(scope="module")
def model():
    return heedful.load_model("binary-namer", device="cpu")


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def by_name(built, model, file=None):
    at = {f.address: f for f in heedful.name(file or built.stripped, model=model)}
    return {name: at[address] for name, address in built.functions.items() if address in at}


def test_json_lines_keep_the_contract(build):
    result = run("name", build().stripped, "--format", "jsonl")
    records = {record["address"]: record for record in json_lines(result.stdout)}
    sizes = [line.split() for line in tool("nm", "-S", build().original).splitlines()]
    address, size = next((int(r[0], 16), int(r[1], 16)) for r in sizes if r[-1] == "zone_length")
    record = records[address]
    assert result.exit_code == 0 and "line" not in record
    assert (record["language"], record["name"], record["size"]) == ("elf-x86-64", None, size)
    assert record["library"] is None
    assert {'getenv("TZ")', "strlen(RET)"} <= {one["text"] for one in record["evidence"]}
    for record in records.values():
        confidences = [one["confidence"] for one in record["suggestions"]]
        assert confidences and confidences == sorted(confidences, reverse=True)


def test_each_source_of_names_is_given_as_the_reason(build, model):
    found = by_name(build("-static"), model)
    best = {name: found[name].suggestions[0] for name in found}
    assert (best["main"].name, best["main"].reason) == ("main", "entry point")
    assert (best["getenv"].name, best["getenv"].reason) == ("getenv", "recognised")
    assert [found[name].library for name in ("getenv", "main")] == ["glibc", None]
    ticket = best["check_ticket_number"]
    assert (ticket.name, ticket.reason) == ("check_ticket_number", "assertion")
    assert {"frobnicate", "widget"} <= set(best["frobnicate_widget"].words)
    assert "decoded" in {one.reason for one in found["open_settings"].suggestions}
    # The second pass reads recognised callees as API calls.
    assert 'getenv("TZ")' in [one.text for one in found["zone_length"].evidence]


def test_surviving_names_are_shown_but_never_read(build, model):  # debin#6
    partly = by_name(build(), model, build("", "-g").stripped)
    for name, function in by_name(build(), model).items():
        assert (partly[name].name, function.name) == (name, None)
        if name in ("zone_length", "dispatch", "release", "open_settings", "quit_now"):
            assert partly[name].suggestions == function.suggestions


def test_an_exports_own_name_does_not_reach_its_suggestions(build, model):
    said = []
    for name in ("exported_sum", "brew_good_tea"):
        built = build(f"-shared -fPIC -Dexported_sum={name}")
        function = by_name(built, model)[name]
        said.append([one.words for one in function.suggestions])
        assert function.name == name
    assert said[0] == said[1]


@pytest.mark.parametrize("form", ["text", "csv", "html", "sarif"])
def test_every_report_takes_an_executable(build, form):
    output = run("name", build().stripped.parent, "--format", form).stdout
    assert "check_ticket_number" in output
    assert form != "html" or 'getenv("TZ")' in html.unescape(output)


def test_each_unsupported_file_costs_one_line(build):
    tool("gcc", "-c", SOURCE, "-o", "part.o")  # cle#597
    tool("ar", "rc", "parts.a", "part.o")
    Path("app.exe").write_bytes(b"MZ" + bytes(200))
    Path("cut").write_bytes(build().stripped.read_bytes()[:3000])
    Path("script").write_text("#!/bin/sh\n")
    expected = {
        "part.o": "object file",
        "parts.a": "archive",
        "app.exe": "a DOS program",
        "cut": "truncated",
        "script": "not an executable",
    }
    result = run("name", *expected, build().stripped, "--quiet")
    assert result.exit_code == 2 and "check_ticket_number" in result.stdout
    for line, (file, cause) in zip(result.stderr.splitlines(), expected.items(), strict=True):
        assert line.startswith(f"error: {file}: ") and cause in line


def test_a_model_of_the_other_kind_is_an_error_for_that_file(build):
    assert "names source code" in run("name", build().stripped, "--model", "source-namer").stderr
    assert "names executables" in run("name", SOURCE, "--model", "binary-namer").stderr
    assert "no true names" in run("evaluate", build().stripped).stderr


@pytest.mark.parametrize("flags", ["", "-static"])
@pytest.mark.parametrize("sections", [True, False])
def test_written_symbols_are_read_by_binutils_and_the_copy_runs(build, flags, sections):
    built = build(flags)
    content = built.stripped.read_bytes()
    content = content if sections else with_section_table(content, [], 0)
    Path("input").write_bytes(content)
    Path("input").chmod(0o755)
    result = run("name", "input", "--write-symbols", "named", "--format", "jsonl")
    confident = {r["address"] for r in json_lines(result.stdout) if r["confident"]}
    symbols = nm("named")
    assert set(symbols.values()) == confident and symbols["main"] == built.functions["main"]
    assert "<main>:" in tool("objdump", "-d", "named")
    assert tool("./named") == "7\n" and Path("input").read_bytes() == content
    if shutil.which("gdb"):
        assert f"{symbols['main']:#x}" in tool(
            "gdb", "-nx", "-batch", "-ex", "info address main", "named"
        )


def test_writing_symbols_keeps_exports_and_surviving_symbols(build):  # LIEF#369
    for built in (build("-shared -fPIC"), build("", "-g")):
        Path("named").unlink(missing_ok=True)
        assert run("name", built.stripped, "--write-symbols", "named").exit_code == 0
        assert nm("named", "-D") == nm(built.stripped, "-D")
        assert nm("named")["exported_sum"] == built.functions["exported_sum"]
    assert run("name", "named", "--write-symbols", "named").exit_code == 2


def test_the_memory_recognises_another_build_and_survives_packing(build):
    learned = read_program(build("-O1 -fno-plt").original.read_bytes(), labelled=True)
    memory = Memory.unpack(Memory.empty().extended([("ours", learned)]).pack())
    program = read_program(build("-no-pie -fno-pie").original.read_bytes(), labelled=True)
    found = {
        program.labels[routine.address][0]: memory.entries[matches[0].entry].name
        for routine, matches in zip(
            program.routines, Recogniser(memory).recognise(program), strict=True
        )
        if matches and routine.address in program.labels
    }
    telling = ["zone_length", "open_settings", "check_ticket_number", "dispatch", "release"]
    assert [found[name] for name in telling] == telling
    assert not any(Recogniser(memory).recognise(program, hidden={"ours"}))


def test_evaluate_scores_no_exported_function(build):
    def scored(flags):
        *_, overall = json_lines(run("evaluate", build(flags).original, "--format", "jsonl").stdout)
        return overall["functions"]

    assert (scored(""), scored("-rdynamic")) == (10, 8)


def test_adapting_teaches_the_model_an_earlier_build(build, caplog):
    earlier = [build("-O1").original, build("-fno-plt").original]
    result = run(
        "train", "name", *earlier, "--from", "binary-namer", "--out", "mine", "--steps", "2"
    )
    assert result.exit_code == 0 and "never beat" not in result.stderr + caplog.text
    mine, bundled = (heedful.load_model(one, device="cpu") for one in ("mine", "binary-namer"))
    assert mine.decoder.groups == bundled.decoder.groups  # and no input that is yet to be proven
    found = by_name(build("-no-pie -fno-pie"), "mine")
    for name in ("zone_length", "open_settings", "dispatch"):
        assert (found[name].suggestions[0].name, found[name].suggestions[0].reason) == (
            name,
            "recognised",
        )


def test_neros_ablations_withhold_what_they_say(build):
    program = read_program(build().stripped.read_bytes(), paths=sample_calls)
    routine = next(r for r in program.routines if r.address == build().functions["zone_length"])
    longest = {name: max(sequences_of(routine, VARIANTS[name]), key=len) for name in VARIANTS}
    assert longest == {
        "nero": ((("getenv",), ("tz",)), (("strlen",), ("RET",))),
        "nero-no-apis": ((("<import>",), ("tz",)), (("<import>",), ("RET",))),
        "nero-no-values": ((("getenv",), ()), (("strlen",), ())),
    }


def test_nero_learns_and_ignores_the_order_of_paths(build):
    data = [build(flags).original for flags in ("-O0", "-O1", "-Os", "-O3", "-fno-plt", "-Og")]
    result = run("train", "name", *data, "--model-type", "nero", "--out", "nero", "--steps", "60")
    assert (
        result.exit_code == 0
        and json.loads(Path("nero/config.json").read_text())["model_type"] == "nero"
    )
    nero = heedful.load_model("nero")
    assert by_name(build(), nero)["open_settings"].suggestions[0].name == "open_settings"

    program = read_program(build().stripped.read_bytes(), paths=sample_calls)
    functions = [sequences_of(routine, nero.network.config) for routine in program.routines]
    together, (alone,) = nero.predict(functions), nero.predict([max(functions, key=len)[::-1]])
    expected = together[functions.index(max(functions, key=len))].ranked
    torch.testing.assert_close(
        [c.log_prob for c, _ in alone[0]], [c.log_prob for c, _ in expected], atol=1e-4, rtol=0
    )
