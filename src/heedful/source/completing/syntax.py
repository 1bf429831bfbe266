"""What completion needs to know of each language's node types. The productions are learned."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from tree_sitter import Node

from heedful.source.reading.languages import LANGUAGES

HOLE = "__HOLE__"
HOLE_CALLED = "__HOLE"  # with its brackets, as long as a hole
FUNCTIONS = frozenset(kind for language in LANGUAGES for kind in language.functions)


class Syntax(NamedTuple):
    expressions: str = ""  # node types beside those that end in `_expression`
    lines: str = ""  # node types whose children may be separated by a line's end alone
    # Where the grammar allows more than the language does: a pattern for the end of a place, as
    # `fits` writes it, and the node types that may stand there.
    strict: tuple[tuple[str, str], ...] = ()
    pads_braces: bool = True
    pads_casts: bool = False


_SCRIPT = Syntax(
    "array object arrow_function",
    lines="statement_block class_body switch_body switch_case switch_default object_type",
)
_C = Syntax()
SYNTAXES = {
    "java": Syntax(
        "method_invocation field_access array_access method_reference class_literal",
        strict=(
            (
                r"(?<!switch_rule) expression_statement:\w*",
                """method_invocation assignment_expression update_expression switch_expression
                object_creation_expression""",
            ),
        ),
        pads_casts=True,
    ),
    "csharp": Syntax(),
    "python": Syntax(
        """call attribute subscript binary_operator unary_operator boolean_operator not_operator
        comparison_operator list tuple set dictionary list_comprehension set_comprehension
        dictionary_comprehension lambda await""",
        strict=(
            (r"except_clause as_pattern as_pattern_target:", "identifier"),
            (
                r"(delete_statement( expression_list)?|as_pattern_target):\w*",
                "identifier attribute subscript",
            ),
            (r"argument_list:(keyword_argument|dictionary_splat)", ""),
        ),
        pads_braces=False,
    ),
    "javascript": _SCRIPT,
    "typescript": _SCRIPT,
    "go": Syntax(
        "composite_literal func_literal",
        lines="""statement_list field_declaration_list interface_type var_spec_list
        const_declaration expression_switch_statement type_switch_statement select_statement""",
        strict=((r"(defer|go|expression)_statement:", "call_expression"),),
        pads_braces=False,
    ),
    "rust": Syntax("macro_invocation"),
    "c": _C,
    "cpp": _C,
}

# Leaves whose text is the model's to choose. Any other node's text follows from its production.
_TOKEN = re.compile(
    r"(?!scoped_|qualified_|nested_)\w*identifier|implicit_parameter|token|number|integer|float"
    r"|\w*(integer|int|float|floating_point|real|number|imaginary|string|char|character|rune)_literal"
    r"|string|template_string|interpolated_string_expression|regex|jsx_element"
    r"|jsx_self_closing_element"
)
_CONSTANT = re.compile("this|self|true|false|none|null|nil|undefined|(null|boolean)_literal")
_NO_EXPRESSION = re.compile(
    r"(member_binding|element_binding|declaration|initializer|let|for|while|loop)_expression"
)


def fits(language: str, node: Node) -> bool:
    """Its place is its three nearest ancestors, outermost first, a colon, and its last sibling."""
    kinds: list[str] = []
    above, before = node.parent, node.prev_named_sibling
    while above and len(kinds) < 3:
        kinds, above = [above.type, *kinds], above.parent
    place = f"{' '.join(kinds)}:{before.type if before else ''}"
    rules = (
        allowed for pattern, allowed in SYNTAXES[language].strict if re.search(f"{pattern}$", place)
    )
    return all(node.type in allowed.split() for allowed in rules)


@cache
def is_token(kind: str) -> bool:
    return bool(_TOKEN.fullmatch(kind))


@cache
def is_compound(language: str, kind: str) -> bool:
    """Whether this is an expression of more than one node."""
    kind = kind.partition(":")[0]
    if is_token(kind) or _NO_EXPRESSION.fullmatch(kind):
        return False
    return kind.endswith("_expression") or kind in SYNTAXES[language].expressions.split()


@cache
def is_expression(language: str, kind: str) -> bool:
    is_value = is_token(kind) and (kind == "identifier" or "identifier" not in kind)
    return is_value or bool(_CONSTANT.fullmatch(kind)) or is_compound(language, kind)
