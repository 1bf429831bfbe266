"""The meaning of each bit in the features from source code. All languages share them.

Stored models depend on these positions: add at the end of a list, and never reorder one.
"""

from __future__ import annotations

from enum import IntEnum, auto
from functools import cache

from heedful.naming.features import Bits, role_shift


class Role(IntEnum):
    """What a name or a piece of text is to the function."""

    VALUE = 0
    CALLEE = auto()
    RECEIVER = auto()
    MEMBER = auto()
    TYPE = auto()
    CONSTRUCTED = auto()
    LOCAL = auto()
    ASSIGNED = auto()
    KEY = auto()
    STRING = auto()
    COMMENT = auto()
    DEFINED = auto()
    PARAMETER = auto()
    PARAMETER_TYPE = auto()
    RETURN_TYPE = auto()
    ANNOTATION = auto()
    LAST_CALLEE = auto()
    # The rest is context.
    DOC = auto()
    SCOPE = auto()
    SUPERTYPE = auto()
    OUTER_FUNCTION = auto()
    FILE = auto()
    CALLER = auto()
    CALL_RESULT = auto()
    CALL_TEXT = auto()
    CALL_LINE = auto()
    PREVIOUS = auto()
    NEXT = auto()
    ALIKE_1 = auto()
    ALIKE_2 = auto()
    ALIKE_3 = auto()
    HABIT = auto()
    # Only the describer reads it.
    NAME = auto()
    # Only some models read the rest: see `groups.py`.
    RETURNED = auto()
    INFLECTED = auto()
    FAR_CALLER = auto()
    FAR_RESULT = auto()
    FAR_LINE = auto()
    FAR_ALIKE_1 = auto()
    FAR_ALIKE_2 = auto()
    ANCESTOR = auto()
    DECLARED_DOC = auto()
    DECLARED_BESIDE = auto()
    PROJECT_HABIT = auto()
    KIN_HABIT = auto()
    # Where names are gone, the words of other functions stand in for theirs.
    IN_CALLEE = auto()
    IN_NEIGHBOUR = auto()


class Mark(Bits):
    """Facts about a word, beside its roles."""

    # Where it stands.
    IN_RETURN = auto()
    IN_CONDITION = auto()
    IN_THROW = auto()
    IN_LOOP = auto()
    IN_ARGUMENT = auto()
    IN_PARAMETERS = auto()
    IN_FIRST_STATEMENT = auto()
    IN_LAST_STATEMENT = auto()
    FIRST_PARAMETER = auto()
    DOC_WORD_1 = auto()
    DOC_WORD_2_3 = auto()
    DOC_WORD_4_7 = auto()
    DOC_LATER_SENTENCE = auto()
    # How it is written.
    IN_CAPITALS = auto()
    IN_PRIVATE_NAME = auto()
    IN_LONG_NAME = auto()
    IN_PROSE_AS_CODE = auto()
    SHORT = auto()
    PLURAL_OF_ANOTHER = auto()
    HAS_PLURAL = auto()
    # How often the function has it.
    TWICE = auto()
    FOUR_TIMES = auto()
    EIGHT_TIMES = auto()
    # How many other functions of the file have it.
    IN_NO_OTHER_BODY = auto()
    IN_FEW_OTHER_BODIES = auto()
    IN_MOST_OTHER_BODIES = auto()
    IN_ANOTHER_NAME = auto()
    IN_SEVERAL_NAMES = auto()
    IN_A_THIRD_OF_NAMES = auto()
    IN_MOST_NAMES = auto()
    OFTEN_NAMED_WHEN_USED = auto()
    SELDOM_NAMED_WHEN_USED = auto()
    IN_SIBLING_MENTIONED = auto()
    # How it compares with the neighbours.
    IN_BODY_OF_ALIKE_1 = auto()
    IN_BODY_OF_ALIKE_2 = auto()
    IN_BODY_OF_PREVIOUS = auto()
    IN_BODY_OF_NEXT = auto()
    ANALOGOUS_1 = auto()
    ANALOGOUS_2 = auto()
    # Whether it is denied, and what the function returns when it holds.
    NEGATED = auto()
    MEANS_TRUE = auto()
    MEANS_FALSE = auto()
    # What other files say of it.
    IN_SEVERAL_FAR_CALLS = auto()
    CALLED_BY_FAR_ALIKE = auto()
    NOT_CALLED_BY_FAR_ALIKE = auto()
    DECLARED_WORD_1 = auto()
    DECLARED_WORD_2_4 = auto()
    PROJECT_PREFIX = auto()
    PROJECT_SUFFIX = auto()
    PROJECT_WORD = auto()


class Link(Bits):
    """Where one word directly follows another."""

    CODE = auto()
    PROSE = auto()
    SIBLING = auto()
    OWNER = auto()


def role_mask(*roles: Role) -> int:
    return sum(15 << role_shift(role) for role in roles)


_KEYWORDS = """
    if elif | else | for foreach | while do loop | switch match select | return | throw raise
    | try | catch except | finally defer | new | delete del | yield | await | async | go
    | static | public pub export | private | protected internal | override | virtual abstract
    | const final readonly constexpr | mut mutable_specifier | unsafe | inline | get | set
    | this self | super base | true | false | null nil none None nullptr null_literal undefined
    | void void_type | assert | with using | synchronized lock | goto | break | continue
    | instanceof is typeof | in | as | sizeof | == === | != !== | < > | <= >= | && and | '||' or
    | ! not | + | - | * | / | % | & | '|' | ^ ~ | << >> | += ++ | -= -- | '|=' &= | = := | ?
    | [ | => lambda func | ... | pass | <- | jsx_element jsx_self_closing_element | out ref
    | integer number int_literal integer_literal number_literal decimal_integer_literal
    | float float_literal real_literal decimal_floating_point_literal
"""
_MEASURES = {"size": 10, "parameters": 6, "statements": 6, "uses": 5, "siblings": 8, "alike": 10}
_FACTS = """
    java csharp python javascript typescript go rust c cpp no_context bound nested method
    overloaded documented first_in_scope last_in_scope previous_is_alike next_is_alike
    used_as_callee used_as_value used_in_condition used_in_return used_in_argument
    minified obfuscated decompiled numbered
"""

# Traits are the bits about the function as a whole: its keywords, measures and other facts.
_KEYWORDS_START, _MEASURES_START, _FACTS_START = 0, 96, 152
KEYWORD_TRAITS = {
    keyword.strip("'"): 1 << (_KEYWORDS_START + position)
    for position, synonyms in enumerate(" ".join(_KEYWORDS.split()).split(" | "))
    for keyword in synonyms.split()
}
FACT_TRAITS = {fact: 1 << (_FACTS_START + position) for position, fact in enumerate(_FACTS.split())}
_MEASURE_STARTS = {
    measure: _MEASURES_START + sum(list(_MEASURES.values())[:position])
    for position, measure in enumerate(_MEASURES)
}


def _traits_from(start: int, names: str) -> dict[str, int]:
    return {name: 1 << (start + position) for position, name in enumerate(names.split())}


# These fill the room after the keywords, the measures and the facts.
POLARITY_TRAITS = _traits_from(
    74,
    """negated equal unequal greater less both either with_nothing
    true_early false_early true_last false_last sets_true sets_false""",
)
RESULT_TRAITS = _traits_from(88, "itself new nothing call variable member text several")
VERB_TRAITS = _traits_from(141, "get create make new build on handle remove delete free init")
PROJECT_TRAITS = _traits_from(185, "habits called called_widely tested declared inherited close")


# Those that a function's own code decides: its keywords, its first measures, and its language.
OWN_TRAITS = (1 << _MEASURE_STARTS["uses"]) - 1 | sum(
    trait for fact, trait in FACT_TRAITS.items() if trait <= FACT_TRAITS["bound"]
)


def measure_trait(measure: str, level: int) -> int:
    return 1 << (_MEASURE_STARTS[measure] + min(level, _MEASURES[measure] - 1))


_PLACES = {
    "call": (Role.CALLEE, Role.LAST_CALLEE),
    "signature": (Role.PARAMETER, Role.PARAMETER_TYPE, Role.RETURN_TYPE, Role.ANNOTATION),
    "name": (Role.NAME,),
    "string": (Role.STRING,),
    "comment": (Role.COMMENT,),
    "doc comment": (Role.DOC,),
    "enclosing scope": (Role.SCOPE, Role.SUPERTYPE, Role.OUTER_FUNCTION),
    "file name": (Role.FILE,),
    "caller": (Role.CALLER, Role.CALL_RESULT, Role.CALL_TEXT, Role.CALL_LINE),
    "related function": (Role.IN_CALLEE, Role.IN_NEIGHBOUR),
    "caller in another file": (Role.FAR_CALLER, Role.FAR_RESULT, Role.FAR_LINE),
    "declaration": (Role.ANCESTOR, Role.DECLARED_DOC, Role.DECLARED_BESIDE),
    "name in another file": (
        Role.FAR_ALIKE_1,
        Role.FAR_ALIKE_2,
        Role.PROJECT_HABIT,
        Role.KIN_HABIT,
    ),
    "sibling name": (
        Role.PREVIOUS,
        Role.NEXT,
        Role.ALIKE_1,
        Role.ALIKE_2,
        Role.ALIKE_3,
        Role.HABIT,
    ),
}


@cache
def place_of(role: int) -> str:
    """Where a reader should look for a word in this role."""
    return next((place for place, roles in _PLACES.items() if role in roles), "body")
