import copy
import re
from pathlib import Path

import pytest
import torch

import heedful
from heedful.source.describing.reader import read_functions
from heedful.source.describing.scores import content_words, sentence_bleu
from heedful.source.describing.spellings import spellings_in
from heedful.source.describing.summaries import doc_comment, sentence, summary_of
from heedful.source.describing.task import word_ids
from tests.conftest import SAMPLE_FILES, SAMPLES, json_lines, run

CODENN = Path(__file__).parents[3] / "shared/data/code/codenn-csharp"
DOCUMENTED = {
    "a.py": 'def load(path):\n    """{}"""\n    return open(path).read()\n',
    "a.go": "package a\n// {}\nfunc Load(path string) string {{ return read(path) }}\n",
    "a.rs": "/// {}\n#[inline]\nfn load(path: &str) -> String {{ read(path) }}\n",
    "a.cs": "class A {{\n/// <summary>{}</summary>\n[Pure]\nint Load() {{ return Read(); }} }}",
    "a.java": "class A {{\n/** {} */\n@Override int load() {{ return read(); }} }}",
    "a.ts": "/** {} */\nexport const load = (path: string) => read(path);\n",
    "a.c": "/* {} */\nstatic int load(char *path) {{ return read(path); }}\n",
    "late.java": "class A {{\n@Override\n/** {} */\nint load() {{ return read(); }} }}",
    "macro.cpp": "QT_BEGIN\n/** {} */\nint load() {{ return read(); }}\n",
    "template.cpp": "template <class T>\n/// {}\nT load() {{ return read(); }}\n",
    "attribute.rs": '#[doc = "{}"]\nfn load() {{ read() }}\n',
    "inner.rs": "fn load() {{\n//! {}\nread() }}\n",
    "among.rs": "/// {}\n#[inline]\n// Why.\n#[must_use]\nfn load() {{ read() }}\n",
    "decorated.js": "class A {{\n@bound\n/** {} */\nload() {{ return read(); }} }}",
    "parts.py": 'def load():\n    ("{}" "")\n    return read()\n',
}


@pytest.mark.parametrize(
    ("doc", "summary"),
    [
        (
            "/**\n * Opens the {@link java.io.File} for\n * reading. Slow.\n */",
            "opens the file for reading",
        ),
        ('/// <summary>\n/// Runs an <see cref="IJob"/> now\n/// </summary>', "runs an job now"),
        ("// Load reads a whole file.", "reads a whole file"),
        ("/* Load the whole file (or not). */", "load the whole file"),
        ("/** @brief Don't block, e.g. on locks\n @param a it */", "do not block e g on locks"),
        ("Wait 5 seconds\n\n    Args: x", "wait 5 seconds"),
        ("// TODO: make this one faster", ""),
        ("// x = compute the thing", ""),
        ("/** {@inheritDoc} */", ""),
        ("// Читает весь файл целиком.", ""),
    ],
)
def test_a_summary_is_the_first_sentence(doc, summary):
    assert " ".join(summary_of(doc, "Load")) == summary


@pytest.mark.parametrize("file", DOCUMENTED)
def test_the_model_is_shown_nothing_of_the_doc_comment(file):
    one, other = (
        read_functions(file, DOCUMENTED[file].format(doc).encode())[0]
        for doc in ("Feeds the zebra.", "Reads a path to load it.")
    )
    assert one.summary == ("feeds", "the", "zebra")
    assert one.features == other.features and "load" in one.features.words


@pytest.mark.parametrize(
    ("file", "language"),
    [("a.py", "python"), ("a.go", "go"), ("a.rs", "rust"), ("a.cs", "csharp"), ("a.java", "java")],
)
def test_a_written_comment_reads_back_as_its_sentence(file, language):
    text = "Reads " + "the very long " * 6 + "file."
    comment = doc_comment(text, language, "Load")
    code = re.sub(r'(?m)""".*|^/.*', lambda _: comment, DOCUMENTED[file].format(""), count=1)
    assert "\n" in comment
    assert read_functions(file, code.encode())[0].summary == tuple(text[:-1].lower().split())


def test_articles_are_mended_but_not_a_variable_called_a():
    words = ("add", "a", "and", "a", "item", "to", "an", "table", "in", "an", "hour")
    assert sentence(words, {}) == "Add a and an item to a table in an hour."


def test_every_function_gets_a_sentence_about_it(describer):
    found = list(heedful.describe(SAMPLES, model=describer))
    assert [(d.path, d.line) for d in found] == [(f.path, f.line) for f in heedful.name(SAMPLES)]
    assert all(re.fullmatch(r"[A-Z0-9]\w*( \w+)+\.", one.text) for one in found)
    (getter,) = (one for one in found if one.name == "getOwner")
    assert "owner" in getter.text and getter.evidence[0].weight > 0


def test_a_sentence_does_not_depend_on_the_batch(describer):
    together = [one.text for one in heedful.describe(SAMPLES, model=describer)]
    files = [SAMPLES / file for file in SAMPLE_FILES]
    assert together == [d.text for f in files for d in heedful.describe(f, model=describer, jobs=1)]


def test_the_command_has_every_format_and_finishes_past_a_bad_file(project):
    result = run("describe", "missing.py", project / "store.go", "--format", "jsonl")
    error, first, *_ = json_lines(result.stdout)
    assert result.exit_code == 2 and "no such file" in error["message"]
    assert (
        first.keys() >= {"schema", "path", "line", "name", "text"}
        and first["type"] == "description"
    )
    assert first["comment"] in run("describe", project / "store.go", "--comments").stdout
    for form in ("text", "csv", "html"):
        assert first["text"] in run("describe", project / "store.go", "--format", form).stdout


def test_a_model_of_another_job_is_refused():
    assert "type describer, not namer" in run("describe", SAMPLES, "--model", "source-namer").stderr
    assert "not describer" in run("name", SAMPLES, "--model", "source-describer").stderr


def test_a_query_vector_is_the_same_without_torch(describer):
    words = ("retry", "with", "backoff", "zzzqqq")
    with torch.no_grad():
        expected = copy.deepcopy(describer).network.query_vectors(
            word_ids([words], describer.vocabulary)
        )[0]
    torch.testing.assert_close(torch.from_numpy(describer.lexicon().vector(words)), expected)


def test_a_trained_describer_describes_and_finds(tmp_path):
    things = ["apple", "brick", "cloud", "drum", "eagle", "flute"]
    for number in range(12):
        (tmp_path / f"m{number}.py").write_text(
            "".join(
                f'def {verb}_{thing}(x):\n    """{said} the {thing} gently."""\n'
                f"    {'y' * (number + 2)}(x)\n"
                for thing in things
                for verb, said in (("zap", "Destroy"), ("mk", "Build"))
            )
        )
    *_, held_out = heedful.train("describe", tmp_path, out=tmp_path / "model", steps=80)
    assert held_out.figures["f1"] > 90 > held_out.figures["name_f1"]
    (new := tmp_path / "new.py").write_text("def mk_drum(x): g(x)\ndef zap_drum(x): g(x)\n")
    model = tmp_path / "model"
    assert [one.text for one in heedful.describe(new, model=model)][1] == "Destroy the drum gently."
    assert heedful.search("destroy", new, model=model)[0].name == "zap_drum"
    assert heedful.analogy("mk_drum - mk_eagle + zap_eagle", model=model)[0].name == "zap_drum"
    assert "BLEU" in run("evaluate", tmp_path / "m0.py", "--model", model).stdout
    assert "no functions with doc comments" in run("evaluate", new, "--model", model).stderr
    assert (
        "doc comment, but found 0" in run("train", "describe", new, "--out", tmp_path / "o").stderr
    )


def test_content_words_leave_out_what_every_summary_says():
    assert content_words(("returns", "the", "size", "of", "a", "size")) == ("size",)


@pytest.mark.skipif(not CODENN.exists(), reason="CODE-NN's data is not part of the project")
def test_bleu_gives_codenn_its_published_score():
    def rows(name):
        lines = (line.split("\t") for line in (CODENN / name).read_text().splitlines())
        return [(key, tuple(re.findall(r"\w+|[^\s\w]", text.lower()))) for key, text in lines]

    references = rows("eval-references.tsv")
    scores = [
        sentence_bleu(said, [words for other, words in references if other == key])
        for key, said in rows("eval-codenn-predictions.tsv")
    ]
    assert 100 * sum(scores) / len(scores) == pytest.approx(20.53, abs=0.05)


@pytest.mark.parametrize(
    ("code", "said", "expected"),
    [
        ("is_ipv4_host IPv4Address", "is a pv address", "Is an IPv4 address."),
        ("is_ipv4_host IPv4Address", "is a ipv i pv address", "Is an ipv4 address."),
        ("expandIPv6 ipV6", "expand pv ip v", "Expand IPv6."),
        ("fetch OAuth2Token", "get a auth token", "Get an OAuth2 token."),
        ("to_utf8 utf16 utf16", "utf text", "utf8 text."),
        ("read 'UTF-8'", "read an utf file", "Read a UTF-8 file."),
        ("parseURLs HTTPClient", "parse urls of a http client", "Parse URLs of an HTTP client."),
        ("load_i18n a11y b64encode", "i load a i n encode", "I load an i18n encode."),
        ("check iOS vec3d", "check i os vec", "Check iOS vec3d."),
        ("sha256sum MAX_SIZE IList TKey", "the sha max list key", "The sha256 max list key."),
        ("copy name name name2 to2", "copy name to it", "Copy name to it."),
    ],
)
def test_copied_words_keep_their_spelling(code, said, expected):
    assert sentence(tuple(said.split()), spellings_in(code.split())) == expected
