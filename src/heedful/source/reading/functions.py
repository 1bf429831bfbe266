"""Find the functions of a file, and cut its tokens into their parts."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import takewhile, zip_longest
from operator import or_

from tree_sitter import Node, Tree

from heedful.naming.words import split_words
from heedful.source.reading import nodes
from heedful.source.reading.languages import Language
from heedful.source.reading.tags import FACT_TRAITS, Mark, Role, measure_trait
from heedful.source.reading.tokens import (
    FunctionNode,
    Token,
    list_tokens,
    prose_runs,
    spelling,
    token_of,
)
from heedful.source.reading.tree import AbstractTree, abstract_tree

# Of a longer function, the model reads the start and the end.
MAX_TOKENS = 400
_MAX_PROSE_WORDS = 10
IGNORE_COMMENT = re.compile(r"heedful:\s*ignore\b")

_DOC, _INNER_DOC = re.compile(r"/\*[*!]|//[/!]"), re.compile(r"/[/*]!|///<|/\*\*<")
_NOT_SPACE = re.compile(rb"\S")
_SEE_THROUGH = (
    "parenthesized_expression",
    "as_expression",
    "satisfies_expression",
    "type_assertion",
    "non_null_expression",
    "cast_expression",
    "literal_element",
)
_REACT_WRAPPERS = (b"useCallback", b"forwardRef", b"memo")
_PROSE_ROLES = frozenset({Role.STRING, Role.COMMENT})
_NOT_TYPES = _PROSE_ROLES | {Role.ANNOTATION}
_FEW = 40  # children of a declaration, decorators included
_ENTRIES = ("main", "init")
_ANONYMOUS = ("expression", "lambda", "literal", "arrow_function")
# The signature of a function inside the body is just more body.
_IN_BODY = {
    Role.PARAMETER: Role.LOCAL,
    Role.PARAMETER_TYPE: Role.TYPE,
    Role.RETURN_TYPE: Role.TYPE,
    Role.ANNOTATION: Role.VALUE,
}


@dataclass(eq=False, slots=True)
class Definition:
    name: str  # as written
    key: str  # as its mentions are spelled
    offset: int  # of the name, in bytes
    span: tuple[int, int]  # of the declaration with its doc comment
    tokens: list[Token]  # signature and body, with strings and comments cut into words
    doc: list[Token]  # whole comments or strings
    scope: list[Token]
    scope_offset: int
    traits: int
    is_property: bool  # in JavaScript, where other names are bindings
    is_accessor: bool
    is_damaged: bool
    is_ignored: bool
    node: Node

    def tree(self) -> AbstractTree:
        return abstract_tree(self.node, leave_out=self.doc[0].offset if self.doc else -1)


class SourceFile:
    """A parsed file: its tokens and its functions, in order."""

    def __init__(self, source: bytes, tree: Tree, language: Language) -> None:
        self.source, self.root, self.language = source, tree.root_node, language
        self._listing = list_tokens(tree, source, language)
        self.tokens = self._listing.tokens
        self.offsets = [token.offset for token in self.tokens]
        self.line_starts = [0, *(match.end() for match in re.finditer(b"\n", source))]
        self._ignores = [
            self.line_of(token.offset) + token.text.count("\n", 0, found.start())
            for token in (self.tokens if b"heedful:" in source else ())
            if token.role == Role.COMMENT and (found := IGNORE_COMMENT.search(token.text))
        ]
        functions = filter(None, map(self._function, self._listing.functions))
        self.functions = sorted(functions, key=lambda function: function.offset)
        # The first and last line of each region that was not understood and may hide a function.
        self.unparsed: list[tuple[int, int]] = []

    def line_of(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def function_spans(self) -> list[tuple[int, int]]:
        """Of every function, named or not, from its parameters on."""
        return [
            ((node.child_by_field_name("parameters") or node).start_byte, node.end_byte)
            for node, _, _ in self._listing.functions
        ]

    def keywords_in_functions(self, traits: int) -> Iterator[tuple[Node, int, int]]:
        """Each keyword with one of the `traits`: its innermost function, its offset, its trait."""
        listing, around = self._listing, list[Node]()
        ahead = [found.node for found in reversed(listing.functions)]
        for offset, trait in zip(listing.keyword_offsets, listing.keyword_traits, strict=True):
            if trait & traits:
                while ahead and ahead[-1].start_byte <= offset:
                    around.append(ahead.pop())
                while around and around[-1].end_byte <= offset:
                    around.pop()
                if around:
                    yield around[-1], offset, trait

    def text_of(self, node: Node) -> str:
        """On one line."""
        return " ".join(
            self.source[node.start_byte : node.end_byte].decode(errors="replace").split()
        )

    def _function(self, found: FunctionNode) -> Definition | None:
        node = found.node
        body = node.child_by_field_name("body") or nodes.last_block(node)
        name, declaration = self.name_and_declaration(found)
        if body is None or name is None:
            return None
        written = self.source[name.start_byte : name.end_byte].decode(errors="replace")
        key = spelling(written)
        if not split_words(key) or not key.replace("$", "_").isidentifier():
            return None
        function = self.define(found, name, written, declaration, body)
        return None if self._is_fixed(key, node, function.scope) else function

    def define(
        self, found: FunctionNode, name: Node, written: str, declaration: Node, body: Node
    ) -> Definition:
        node = found.node
        first, body_start, end = self._indexes(
            declaration.start_byte, body.start_byte, node.end_byte
        )
        first = self._first_decorator(first)
        signature = self.tokens[first:body_start][:MAX_TOKENS]
        scope = self._scope(found, signature, name)

        start = min(declaration.start_byte, self.offsets[min(first, len(self.offsets) - 1)])
        statements = nodes.statements_of(body)
        doc = self._comments_before(first, start)
        begins = doc[0].offset if doc else start
        if self.language.name == "python" and statements and nodes.is_docstring(statements[0]):
            (body_start,) = self._indexes((docstring := statements.pop(0)).end_byte)
            doc = self.tokens[self._indexes(docstring.start_byte)[0] : body_start]
        own = self._body(body_start, end, statements)
        if late := _late_doc(signature, own, name.start_byte):
            doc, gone = doc + late, {token.offset for token in late}
            signature, own = (
                [t for t in part if t.offset not in gone] for part in (signature, own)
            )
        # The signature ends where its last part does: Python's body may start on the next line.
        parts = (part for part in takewhile(body.__ne__, node.children) if not part.is_extra)
        lines = self.line_of(begins), self.line_of([name, *parts][-1].end_byte - 1)
        return Definition(
            name=written,
            key=spelling(written),
            offset=name.start_byte,
            span=(begins, node.end_byte),
            tokens=_cut_prose(_signature(signature, name) + own),
            doc=[token for token in doc if not IGNORE_COMMENT.search(token.text)],
            scope=scope,
            scope_offset=found.scope.start_byte if found.scope else -1,
            traits=self._traits(node, start, end - body_start, len(statements)),
            is_property=name.type != "identifier",
            is_accessor=len(statements) == 1 and _only_touches_a_field(own),
            is_damaged=node.has_error,
            is_ignored=bisect_left(self._ignores, lines[0]) < bisect_right(self._ignores, lines[1]),
            node=node,
        )

    def _indexes(self, *offsets: int) -> list[int]:
        return [bisect_left(self.offsets, offset) for offset in offsets]

    def _first_decorator(self, first: int) -> int:
        """Some grammars put decorators beside the function, perhaps with comments among them."""
        allows_comments = self.language.name in ("rust", "javascript", "typescript")
        for index in reversed(range(max(0, first - MAX_TOKENS), first)):
            if self.offsets[index] in self._listing.annotation_offsets:
                first = index
            elif not (allows_comments and self.tokens[index].role == Role.COMMENT):
                break
        return first

    def name_and_declaration(self, found: FunctionNode) -> tuple[Node | None, Node]:
        declaration = found.node
        name = declaration.child_by_field_name("name")
        name = nodes.innermost_name(name) if name else nodes.declared_name(declaration)
        is_bound = False
        for parent, above in zip_longest(found.ancestors, found.ancestors[1:]):
            field = self.language.bindings.get(parent.type)
            if field and not is_bound and parent.start_byte < declaration.start_byte:
                is_bound = True
                name = name or nodes.bound_name(parent, field)
            elif parent.type in self.language.wrappers:
                # In `var a = 1, f = () => {}`, the declaration is not this function's alone.
                if (
                    parent.child_count > _FEW
                    or sum(child.type == declaration.type for child in parent.children) > 1
                ):
                    break
            elif is_bound or not self._passes_on(parent, above):
                break
            declaration = parent
        return name, declaration

    def _passes_on(self, node: Node, parent: Node | None) -> bool:
        """Whether a node's value is the function inside it."""
        if node.type == "arguments" and parent:  # `node.parent` would search from the root
            node = parent
        if node.type == "call_expression" and (callee := node.child_by_field_name("function")):
            return self.source.endswith(_REACT_WRAPPERS, *callee.byte_range)
        is_alone = node.type == "expression_list" and node.named_child_count == 1
        return is_alone or node.type in _SEE_THROUGH

    def _is_fixed(self, name: str, node: Node, scope: list[Token]) -> bool:
        if self.language.fixed.fullmatch(name):
            # Only the free function is the program's entry point.
            return not (self.language.name in ("go", "rust", "cpp") and scope and name in _ENTRIES)
        if self.language.name in ("c", "cpp") and node.type == "function_definition":
            owners = [token.text for token in scope if token.role == Role.SCOPE]
            # Constructors and macro calls have no return type, or a macro in its place.
            returns = node.child_by_field_name("type")
            if returns is None:
                return self.language.name == "cpp" or name.isupper()  # old C implies `int`
            if name.isupper() and node.parent and node.parent.type == "compound_statement":
                return True  # dispatch (OPCODE(i)) {
            return name in owners[-1:] and returns.type != "primitive_type"
        return False

    def _scope(self, found: FunctionNode, signature: list[Token], name: Node) -> list[Token]:
        """The enclosing type and what it extends, wherever the language writes them."""
        tokens = []
        if (scope := found.scope) and (
            body := scope.child_by_field_name("body") or nodes.last_child(scope)
        ):
            title = scope.child_by_field_name(self.language.scopes[scope.type])
            start, end = title.byte_range if title else (0, 0)
            first, last = self._indexes(scope.start_byte, min(body.start_byte, name.start_byte))
            tokens = [
                Token(text, at, Role.SCOPE if start <= at < end else Role.SUPERTYPE, zones)
                for text, at, role, zones in self.tokens[first : min(last, first + 40)]
                if role not in _NOT_TYPES
            ][:6]
        qualifiers = [token for token in signature if _qualifies(token, name)]
        return tokens + [token._replace(role=Role.SCOPE) for token in qualifiers]

    def _comments_before(self, index: int, offset: int) -> list[Token]:
        comments: list[Token] = []
        while index and (comment := self.tokens[index - 1]).role == Role.COMMENT:
            line_start = self.line_starts[self.line_of(comment.offset) - 1]
            end = comment.offset + len(comment.text.rstrip().encode())
            between = self.source[end:offset]
            trails_code = _NOT_SPACE.search(self.source, line_start, comment.offset)
            if trails_code or between.count(b"\n") > (1 if comments else 2) or b"}" in between:
                break
            comments.append(comment)
            index, offset = index - 1, comment.offset
        return comments[::-1]

    def _body(self, start: int, end: int, statements: list[Node]) -> list[Token]:
        tail = max(start, end - MAX_TOKENS // 4)
        tokens = self.tokens[start : min(tail, start + MAX_TOKENS * 3 // 4)] + self.tokens[tail:end]
        first_end = statements[0].end_byte if statements else 0
        last_start = statements[-1].start_byte if statements else 0
        in_first, in_last = Mark.IN_FIRST_STATEMENT.value, Mark.IN_LAST_STATEMENT.value
        return [
            token_of(
                (
                    text,
                    offset,
                    _IN_BODY.get(role, role),
                    zones | in_first * (offset < first_end) | in_last * (offset >= last_start),
                )
            )
            for text, offset, role, zones in tokens
        ]

    def _traits(self, node: Node, start: int, size: int, statements: int) -> int:
        offsets = self._listing.keyword_offsets
        first, last = bisect_left(offsets, start), bisect_left(offsets, node.end_byte)
        keywords = self._listing.keyword_traits[first : min(last, first + 2 * MAX_TOKENS)]
        return (
            reduce(or_, keywords, FACT_TRAITS[self.language.name])
            | FACT_TRAITS["bound"] * (node.type.endswith(_ANONYMOUS))
            | measure_trait("size", size.bit_length())
            | measure_trait("statements", statements.bit_length())
            | measure_trait("parameters", nodes.parameter_count(node))
        )


def _late_doc(signature: list[Token], body: list[Token], name_offset: int) -> list[Token]:
    """Documentation within the declaration: after an annotation or a macro, or Rust's `//!`."""
    late = [
        token
        for previous, token in zip([*signature[-1:], *signature], signature, strict=False)
        if (token.role == Role.COMMENT and (token.offset < name_offset or _DOC.match(token.text)))
        or (token.role == Role.STRING and previous.text == "doc" and token.offset < name_offset)
    ]
    return late + list(
        takewhile(lambda t: t.role == Role.COMMENT and _INNER_DOC.match(t.text), body)
    )


def _qualifies(token: Token, name: Node) -> bool:
    """Whether a signature's token names the owner: `Task::run`, `func (t Task) run`."""
    return token.role in (Role.SCOPE, Role.RECEIVER) and token.offset < name.start_byte


def _signature(tokens: list[Token], name: Node) -> list[Token]:
    start = name.start_byte
    return [token for token in tokens if token.offset != start and not _qualifies(token, name)]


def _only_touches_a_field(body: list[Token]) -> bool:
    roles = [token.role for token in body if token.role != Role.COMMENT]
    plain = {Role.VALUE, Role.RECEIVER, Role.MEMBER, Role.ASSIGNED}
    return 1 <= len(roles) <= 3 and plain.issuperset(roles)


def _cut_prose(tokens: list[Token]) -> list[Token]:
    result = []
    for token in tokens:
        if token.role not in _PROSE_ROLES:
            result.append(token)
        elif not IGNORE_COMMENT.search(token.text):
            runs = prose_runs(token.text, _MAX_PROSE_WORDS)
            result += [token_of((run[1], *token[1:])) for run in runs]
    return result
