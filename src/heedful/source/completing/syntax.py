"""What completion needs to know of each language's node types. The productions are learned."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from heedful.source.languages import LANGUAGES

HOLE = "__HOLE__"
FUNCTIONS = frozenset(kind for language in LANGUAGES for kind in language.functions)


class Syntax(NamedTuple):
    expressions: str = ""  # node types beside those that end in `_expression`
    lines: str = ""  # node types whose children may be separated by a line's end alone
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
        pads_casts=True,
    ),
    "csharp": Syntax(),
    "python": Syntax(
        """call attribute subscript binary_operator unary_operator boolean_operator not_operator
        comparison_operator list tuple set dictionary list_comprehension set_comprehension
        dictionary_comprehension lambda await""",
        pads_braces=False,
    ),
    "javascript": _SCRIPT,
    "typescript": _SCRIPT,
    "go": Syntax(
        "composite_literal func_literal",
        lines="""statement_list field_declaration_list interface_type var_spec_list
        const_declaration expression_switch_statement type_switch_statement select_statement""",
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
