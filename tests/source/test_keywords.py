"""A suggestion is a name that the language allows."""

import shutil
import subprocess

import pytest

from heedful.naming.confidence import describe
from heedful.naming.model import NamePrediction
from heedful.source.answers import NamedFunction
from heedful.source.keywords import KEYWORDS
from tests.conftest import read


def suggested(file, text, *words):
    candidates = describe([((word,), -1.0) for word in words])
    prediction = NamePrediction(list(zip(candidates, (0.9, 0.2), strict=False)), [])
    return NamedFunction(file, read(file, text)[0], prediction, 0.5).record(top=1)


@pytest.mark.parametrize(
    ("file", "text", "word", "expected"),
    [
        ("a.rs", "fn run() {}", "fn", "next"),
        ("a.rs", "fn run() {}", "new", "new"),
        ("a.py", "def run(): pass", "import", "next"),
        ("a.py", "def run(): pass", "type", "type"),
        ("a.py", "def _run(): pass", "import", "_import"),
        ("a.js", "function run() {}", "delete", "next"),
        ("a.js", "const run = () => {}", "delete", "next"),
        ("a.js", "class A { run() {} }", "delete", "delete"),
        ("a.js", "class A { run() {} }", "constructor", "next"),
        ("a.js", "class A { #run() {} }", "constructor", "#next"),
        ("a.js", "A.prototype.run = function () {}", "catch", "catch"),
        ("a.js", "A.run = function run() {}", "catch", "next"),
        ("a.ts", "const a = { run: () => {} }", "default", "default"),
        ("a.tsx", "function run() {}", "enum", "next"),
        ("a.java", "class A { void run() {} }", "default", "next"),
        ("a.cs", "class A { void Run() {} }", "default", "Default"),
        ("a.cs", "class A { void runFast() {} }", "default", "next"),
        ("a.go", "func run() {}", "range", "next"),
        ("a.go", "func Run() {}", "range", "Range"),
        ("a.c", "void run() {}", "register", "next"),
        ("a.c", "void run() {}", "delete", "delete"),
        ("a.cpp", "void run() {}", "delete", "next"),
    ],
)
def test_a_keyword_gives_way_unless_it_is_legal_there(file, text, word, expected):
    function = suggested(file, text, word, "next")
    assert [one.name for one in function.suggestions] == [expected]
    assert function.confident == (not expected.endswith("next"))


def test_there_is_a_suggestion_even_if_all_were_keywords():
    assert suggested("a.rs", "fn run() {}", "fn", "type").suggestions[0].name == "fn_"


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_node_refuses_the_same_words_of_all_the_languages():
    script = """for (const word of process.argv.slice(1))
        try { new Function(`"use strict"; async () => { function ${word}() {} }`) }
        catch { console.log(word) }"""
    words = frozenset().union(*KEYWORDS.values())
    refused = subprocess.check_output(["node", "-e", script, *words], text=True).split()
    assert set(refused) == KEYWORDS["javascript"]
