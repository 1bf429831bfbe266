"""Names that their author did not choose, or that describe no behaviour. They are never judged."""

from __future__ import annotations

import re
from collections import Counter
from functools import cached_property

from heedful.source.reading.functions import Definition, SourceFile
from heedful.source.reading.reader import scope_of
from heedful.source.reading.tags import KEYWORD_TRAITS, Role

_TEST_NAME = re.compile(r"_*([Tt]est|TEST|Benchmark|Example|Fuzz)(?![a-z])|(bench|it)_")
# Callbacks are named for when they are called, and the rest are asked for by name.
_HOOK_NAME = re.compile(
    r"""_*(?:(?:[Oo]n|[Hh]andle|[Vv]isit|pytest|before|after)[A-Z_]\w*
    | (?:use|ng|component)[A-Z]\w*
    | do_[A-Z]+ | \w+_(?:cb|callback|handler)
    | (?:set_?[uU]p|tear_?[dD]own|before|after)(?i:_?(?:class|module|method|each|all))?
    | shouldComponentUpdate | getDerivedStateFrom\w+ | getSnapshotBeforeUpdate | render | loop
    | get(?:Static|ServerSide|Initial)(?:Props|Paths) | [tT]o(?:String|JSON) | valueOf
    | (?:read|write)(?:Object|Resolve|Replace) | (?:Un)?[mM]arshal(?:JSON|Text|YAML|XML|Binary)
    | ServeHTTP | GetEnumerator | Dispose(?:Async)? | GET | POST | PUT | PATCH | DELETE)""",
    re.VERBOSE,
)
# Go's interfaces are met without a word. These are the standard library's.
_GO_METHODS = frozenset(
    "String Error Unwrap Len Less Swap Push Pop Read Write Close Seek Set Scan Value".split()  # noqa: SIM905
)
_MARKS = re.compile(
    r"(?i)overrides?|(\w*_|\w*(?-i:(?=[A-Z])))?(tests?|fixture|benchmark)|test(case|method)\w*|fact|theory|bench"
    r"|(before|after)(each|all|class|method)?|setter|deleter|hookimpl|wasm_bindgen|no_mangle"
)
_OVERRIDES = re.compile(rb"\boverride\b|\)\s*(const\s*)?(noexcept\s*)?final\b")
_SUPER = rb"(?:\bsuper(?:\([^()]*\))?|\bbase)\s*\.\s*%s\b"
_INTERFACE = re.compile(rb"\binterface\b[^{};\n]{0,80}\{([^{}]*)")
_OPTIONS = ("object", "literal_value", "field_initializer_list", "initializer_list")
_CONTRACTS = ("interface_declaration", "trait_item", "object_creation_expression")
_BODIES = ("declaration_list", "class_body", "interface_body")


class ImposedNames:
    def __init__(self, file: SourceFile) -> None:
        self._file = file

    def __contains__(self, function: Definition) -> bool:
        name, language = function.key, self._file.language.name
        if _TEST_NAME.match(name) or _HOOK_NAME.fullmatch(name) or self._is_marked(function):
            return True
        if language == "go" and function.scope and name in _GO_METHODS:
            return True
        has_markup = function.traits & KEYWORD_TRAITS["jsx_element"]
        is_component = language.endswith("script") and name[0].isupper() and not name.isupper()
        return bool(
            is_component
            or (has_markup and name[0].isupper())
            or self._is_an_option(function)
            or self._meets_a_contract(function)
        )

    def _is_marked(self, function: Definition) -> bool:
        """As a test or an override, by an annotation, a keyword or a call of the inherited one."""
        if any(t.role == Role.ANNOTATION and _MARKS.fullmatch(t.text) for t in function.tokens):
            return True
        node, source = function.node, self._file.source
        body = node.child_by_field_name("body") or node
        inherited = _SUPER % re.escape(function.key.encode())
        return bool(
            _OVERRIDES.search(source, node.start_byte, body.start_byte)
            or (function.scope and re.search(inherited, source[body.start_byte : body.end_byte]))
        )

    def _is_an_option(self, function: Definition) -> bool:
        """A key of a literal, or another object's slot, is named by whoever reads it."""
        node = function.node.parent
        for _ in range(3):
            if node is None or node.type.endswith(("block", "body", "statement", "declaration")):
                return False
            if node.type in _OPTIONS:
                # An object that is exported or extended is a module or a class of its own.
                owner = node.parent and node.parent.type
                return node.type != "object" or owner in ("arguments", "pair", "array")
            if node.type.startswith("assignment") and (left := node.child_by_field_name("left")):
                return not re.fullmatch(
                    rb"\w+|(this|self|(module\.)?exports|\w+\.prototype)\.\w+",
                    self._file.source[left.start_byte : left.end_byte],
                )
            node = node.parent
        return False

    def _meets_a_contract(self, function: Definition) -> bool:
        body = function.node.parent
        owner = body.parent if body and body.type in _BODIES else None
        if owner and (owner.type in _CONTRACTS or owner.child_by_field_name("trait")):
            return True
        if any(child.type == "explicit_interface_specifier" for child in function.node.children):
            return True
        # Unmarked, an override shows only where the file has the other declaration too.
        is_derived = self._file.language.name == "go" or any(
            token.role == Role.SUPERTYPE for token in function.scope
        )
        return is_derived and bool(function.scope) and self._owners[function.key] > 1

    @cached_property
    def _owners(self) -> Counter[str]:
        """For each name, how many types declare it, with a body or without."""
        functions = self._file.functions
        with_body = {function.offset for function in functions}
        owned = {(f.key, f.scope_offset, scope_of(self._file, f)) for f in functions if f.scope}
        declared = [
            token.text
            for token in self._file.tokens
            if token.role == Role.DEFINED and token.offset not in with_body
        ]
        for members in _INTERFACE.findall(self._file.source):
            declared += re.findall(r"(\w+)\(", members.decode(errors="replace"))
        return Counter(name for name, _, _ in owned) + Counter(declared)
