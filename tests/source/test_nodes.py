"""tree-sitter counts a comment as a named child, and raises for a child that is not there."""

from heedful.source.reading import nodes
from heedful.source.reading.languages import language_of
from heedful.source.reading.parsing import parse
from tests.conftest import names


def test_a_comment_does_not_hide_a_docstring():
    text = 'def size(items):\n    (  # note\n     "Count them.")\n    return len(items)\n'
    (function,) = parse(text, language_of("a.py")).functions
    assert "Count them." in [token.text for token in function.doc]


def test_a_comment_does_not_pass_for_a_name():
    assert names("a.cpp", "int & /* kept */ first_item(int *items) { return *items; }") == [
        "first_item"
    ]


def test_a_leaf_has_no_last_child():
    (function,) = parse("def size(): pass", language_of("a.py")).functions
    assert nodes.last_child(function.node.child_by_field_name("name")) is None
