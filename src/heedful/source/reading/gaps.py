"""Compare what a grammar found in a damaged tree with what looks like a function in the text."""

from __future__ import annotations

import re
from bisect import bisect_right

from tree_sitter import Tree

from heedful.source.reading import repair
from heedful.source.reading.functions import Definition, SourceFile
from heedful.source.reading.languages import Language
from heedful.source.reading.outline import BracketOutline, Span

_STATEMENTS = "if|for|foreach|while|switch|using|lock|fixed|try|when|return|synchronized|with"
_BRACKETS = r"\((?:[^(){};]|\{[^{};]*\}|\([^(){};]*\))*+\)"
_METHOD = (
    rf"(?<![\w$.@])(?<!new )(?!(?:{_STATEMENTS}|catch|function|async|delegate|base|this)\b)"
    rf"([\w$]++)\s*(?:<[^(){{}};]{{0,200}}>)?{_BRACKETS}\s*"
    r"(?:(?::|throws|where)[^{};\n]*\s*)?(?:\{|=>)"
)
_SCRIPT = (
    rf"\bfunction\b[\s*]*([\w$]+)\s*[(<](?![^{{\n]*;)|^[ \t]*(?:\w+ +)*{_METHOD}"
    r"|(?<![\w$])(?<!type )([\w$]++) *= *(?:async *)?"
    rf"(?:function *\(|{_BRACKETS}(?::[^=;\n]*)? *=>)"
)
_HEADS = {
    "python": r"\bdef[ \t]+(\w+)[^:\n]*",
    "go": r"^func\s*(?:\([^()]*\)\s*)?(\w+)[(\[].*(?:\{|[(,]$)",
    "rust": r"\bfn\s+(\w+)[^;{]*\{",
    "javascript": _SCRIPT,
    "typescript": _SCRIPT,
}


class Gaps:
    def __init__(self, source: bytes, language: Language) -> None:
        name = language.name
        source = repair.with_first_branches(repair.without_conflicts(source), name)
        code = repair.bare_code(source, name)
        self.outline = BracketOutline(code, is_c=name == "c") if name in ("c", "cpp") else None
        # Each head is the span of a name, and where the head or the definition ends.
        if self.outline:
            self._heads = [(d.name, d.end) for d in self.outline.declarations if d.is_function]
        else:
            code = re.sub(rb"[\x80-\xff]", b"a", code)  # letters, mostly
            heads = re.finditer(_HEADS.get(name, _METHOD).encode(), code, re.MULTILINE)
            self._heads = [(head.span(head.lastindex or 0), head.end()) for head in heads]
        # What no tree so far has understood.
        self.hidden = {(name[0], end) for name, end in self._heads}

    def review(self, file: SourceFile, tree: Tree) -> SourceFile:
        """Drop the functions that the grammar invented, and record those that it missed."""
        file.functions = [function for function in file.functions if self._is_real(function, tree)]
        found = {function.offset for function in file.functions}
        hidden = [
            (name[0], end)
            for name, end in self._heads
            if name[0] not in found and not self._is_understood(file, tree, name, end)
        ]
        self.hidden.intersection_update(hidden)
        file.unparsed = sorted({(file.line_of(a), file.line_of(b - 1)) for a, b in hidden})
        return file

    def _is_real(self, function: Definition, tree: Tree) -> bool:
        if self.outline and (declarations := self.outline.declarations):
            place = bisect_right(declarations, function.offset, key=lambda one: one.start)
            around = declarations[place - 1]
            if not around.start <= function.offset < around.body or around.name[0] < 0:
                return True
            is_macro = function.name.isupper() and not around.is_function
            return around.name[0] == function.offset and not is_macro
        is_statement = function.node.type == "method_definition" and tree.root_node.has_error
        return not (is_statement and function.name in ("if", "for", "while", "switch", "return"))

    def _is_understood(self, file: SourceFile, tree: Tree, name: Span, end: int) -> bool:
        """Whether this is rightly no function: a constructor, say, or a signature."""
        text = file.source[name[0] : name[1]].decode(errors="replace")
        if file.language.fixed.fullmatch(text) or not any(map(str.isalpha, text)):
            return True
        word = tree.root_node.descendant_for_byte_range(*name)
        head = tree.root_node.descendant_for_byte_range(name[0], end)
        if self.outline or not word or not head or word.byte_range != name:
            return False
        return not head.has_error or bool(re.match("(con|de)structor|record|class", head.type))
