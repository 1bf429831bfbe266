import json
import random
from pathlib import Path

import pytest

from heedful.naming.features import MASK, MAX_WORDS, ROLES_START
from heedful.nn.inputs import TAG_BITS, TRAIT_BITS
from heedful.source.reading import tags
from heedful.source.reading.groups import ALL_GROUPS
from heedful.source.reading.tags import Mark, Role, role_mask
from tests.conftest import SAMPLE_FILES, SAMPLES, read, renamed


def words_in(function, mask):
    features = function.features
    return {word for index, word in enumerate(features.words) if features.tags_of(index) & mask}


def assert_blind_to_its_name(file, text, index, context=True):
    """Renaming to fresh words, or to words that the file uses, leaves every bit as it was."""
    before = read(file, text, context=context, groups=ALL_GROUPS)[index]
    old = before.name.lstrip("#")
    for new in ("zq", "_".join([*[w for w in before.features.words if w != MASK][:4], "zq"])):
        after = read(
            renamed(file, old, new), renamed(text, old, new), context=context, groups=ALL_GROUPS
        )[index]
        assert after.name.lstrip("#") == new
        assert after.features == before.features, (file, old, new)


@pytest.mark.parametrize("file", SAMPLE_FILES)
@pytest.mark.parametrize("context", [True, False])
def test_renaming_a_function_changes_none_of_its_features(file, context):
    for index in range(len(read(file))):
        assert_blind_to_its_name(file, (SAMPLES / file).read_text(), index, context)


@pytest.mark.parametrize("module", ["argparse", "configparser", "ipaddress"])
def test_renaming_changes_no_feature_in_real_code(module):
    text = (Path(json.__file__).parent.parent / f"{module}.py").read_text()
    for index in random.Random(0).sample(range(len(read("a.py", text))), 5):
        assert_blind_to_its_name(f"{module}.py", text, index)


def test_the_name_is_masked_in_the_files_name_and_after_an_escape():
    (function,) = read("frobnicate.js", r'function frobnicate() { log("\nfrobnicate%s") }')
    assert not any("frobnicate" in word for word in function.features.words)


def test_words_carry_their_roles():
    function = read("store.go")[1]
    expected = {
        Role.PARAMETER: {"key"},
        Role.RETURN_TYPE: {"error"},
        Role.CALLEE: {"has", "key", "errorf", "delete"},
        Role.STRING: {MASK, "no", "key"},
        Role.DOC: {MASK, "remove", "key"},
        Role.SCOPE: {"store"},
        Role.PREVIOUS: {"new", "store"},
    }
    assert {role: words_in(function, role_mask(role)) for role in expected} == expected


@pytest.mark.parametrize("file", SAMPLE_FILES)
def test_doc_comments_are_found_in_every_language(file):
    assert sum(bool(words_in(f, role_mask(Role.DOC))) for f in read(file)) >= 1


def test_callers_are_read():
    function = read("settings.py", "def make(): pass\ndef boot():\n    engine = make('v8 turbo')")[
        0
    ]
    assert words_in(function, role_mask(Role.CALLER)) == {"boot"}
    assert words_in(function, role_mask(Role.CALL_RESULT)) == {"engine"}
    assert "turbo" in words_in(function, role_mask(Role.CALL_TEXT))


def test_a_look_alike_sibling_shows_which_word_belongs_in_the_name():
    text = "class A { int getWidth() { return box.width; } int f() { return box.height; } }"
    assert words_in(read("A.java", text)[1], Mark.ANALOGOUS_1) == {"height"}


@pytest.mark.parametrize("file", SAMPLE_FILES)
def test_without_context_there_are_only_the_functions_own_words(file):
    context = role_mask(*(role for role in Role if role >= Role.DOC))
    assert not any(words_in(function, context) for function in read(file, context=False))


def test_a_long_function_keeps_its_context():
    body = "".join(f"    {a}{b}word = 1\n" for a in "abcdefghij" for b in "abcdefghijklmnop")
    (function,) = read("parser.py", f'def f():\n    """Tokenise."""\n{body}')
    assert len(function.features.words) == MAX_WORDS
    assert {"tokenise", "parser"} <= set(function.features.words)


def test_the_groups_of_bits_do_not_overlap():
    measures = [
        tags.measure_trait(m, level) for m, n in tags._MEASURES.items() for level in range(n)
    ]
    traits = [*set(tags.KEYWORD_TRAITS.values()), *tags.FACT_TRAITS.values(), *measures]
    for table in (tags.POLARITY_TRAITS, tags.RESULT_TRAITS, tags.VERB_TRAITS, tags.PROJECT_TRAITS):
        traits += table.values()
    assert len(set(traits)) == len(traits) and max(traits) < 1 << TRAIT_BITS
    assert max(Mark) < 1 << ROLES_START and role_mask(*Role) < 1 << TAG_BITS
