"""What a row of the index is. A function that `name` lists, and that tests nothing, has no flag."""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import IntFlag
from functools import cache
from itertools import takewhile
from pathlib import PurePath

from heedful.files.patterns import Patterns
from heedful.source.reading.functions import Definition
from heedful.source.reading.reader import TEST_FILES, TEST_FOLDERS
from heedful.source.reading.tags import Role

_MORE_TESTS = ("*[a-z]Test.*", "*[a-z]Tests.*", "test[-_]*/", "conftest.py", "tests.*", "testutil*")
_TEST_MARK = re.compile(r"\w*Test(?:Case|Method)?|(?:rs)?test(?:_case)?|Fact|Theory")


class Kind(IntFlag):
    SPECIAL = 1  # a constructor, an operator, a dunder method, a property or an entry point
    CONSTANT = 2
    TEST = 4  # a test, or something that is only there for tests
    MEMBER = SPECIAL | CONSTANT


def is_test(definition: Definition) -> bool:
    """By its annotations, or by its place in a module of tests, as Rust has them."""
    marks = (token.text for token in definition.tokens if token.role == Role.ANNOTATION)
    in_tests = any(token.text in ("test", "tests") for token in definition.scope[:1])
    return in_tests or any(map(_TEST_MARK.fullmatch, marks))


def holds_tests(path: str, searched: Sequence[str]) -> bool:
    """By the part of a real path that is below all the `searched` ones."""
    *folders, name = PurePath(path).parts
    levels = zip(folders, *(PurePath(one).parts for one in searched), strict=False)
    folders = folders[len(list(takewhile(lambda level: len(set(level)) == 1, levels))) :]
    matches = _test_patterns().excludes
    return bool(matches(name, False)) or any(matches(folder, True) for folder in folders)


@cache
def _test_patterns() -> Patterns:
    return Patterns((*TEST_FOLDERS, *TEST_FILES, *_MORE_TESTS))
