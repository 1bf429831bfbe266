"""Java much as a decompiler prints it after ProGuard: only the platform's names stay."""

from __future__ import annotations

import random
import re
from collections import Counter
from collections.abc import Callable

from tree_sitter import Node

from heedful.source.reading.functions import SourceFile
from recipes.source_namer.disguises.copies import Disguised
from recipes.source_namer.disguises.printing import Pieces, descendants, printed, short_names, text

_JAVA_LANG = re.compile(
    r"""Object|String(Builder|Buffer)?|CharSequence|Integer|Long|Short|Byte|Double|Float|Boolean
    |Character|Number|Math|System|Thread(Local)?|Runnable|Runtime|Class(Loader)?|Enum|Iterable|Void
    |Comparable|Cloneable|AutoCloseable|Appendable|Process|Throwable|(Assertion)?Error|var
    |(Runtime|Illegal(Argument|State|Access)|NullPointer|UnsupportedOperation|Interrupted|ClassCast
    |NumberFormat|(Array|String)?IndexOutOfBounds|ClassNotFound|Arithmetic|Security)?Exception""",
    re.VERBOSE,
)
_OF_THE_JDK = re.compile(
    r"toString|equals|hashCode|clone|getClass|getMessage|compareTo|iterator|hasNext|length|main"
)
_IMPORT = re.compile(rb"import\s+(?:static\s+)?(\w+\.\w+)[\w.]*\.(\w+)\s*;")
_PACKAGE = re.compile(rb"package\s+(\w+\.\w+)")
_GONE = ("import_declaration", "package_declaration", "annotation", "marker_annotation")
_ERASED = ("type_arguments", "type_parameters", "throws")
_STEMS = {"int": "n", "long": "n", "String": "s", "boolean": "b", "Object": "o", "char": "c"}


def obfuscated(file: SourceFile, rng: random.Random) -> Disguised:
    obfuscator = _Obfuscator(file, is_by_type=rng.random() < 0.5)
    if rng.random() < 0.5:  # as Android's classes stay in an app
        obfuscator.imported |= _imports(
            file, lambda root: root not in _PACKAGE.findall(file.source)
        )
    code = printed(file, [file.root], obfuscator.spell)
    names = {placeholder: name for name, placeholder in obfuscator.methods.items()}
    return Disguised("rewritten java", "a.java", code, names)


def _imports(file: SourceFile, is_wanted: Callable[[bytes], bool]) -> set[str]:
    """The classes of those packages whose first two names are wanted."""
    return {name.decode() for root, name in _IMPORT.findall(file.source) if is_wanted(root)}


class _Obfuscator:
    def __init__(self, file: SourceFile, is_by_type: bool) -> None:
        self.file, self.is_by_type = file, is_by_type
        self.methods, self.classes, self.fields = short_names(), short_names(), short_names()
        self.imported = _imports(file, lambda root: root.startswith((b"java.", b"javax.")))
        self.types: dict[str, str] = {}  # of variables, as last declared
        self.locals: dict[str, str] = {}
        self.stems: Counter[str] = Counter()
        for node in descendants(file.root):
            if node.type == "field_declaration":
                self._declare(node)

    def spell(self, node: Node) -> Pieces | None:
        name = node.child_by_field_name("name")
        match node.type:
            case "identifier" | "type_identifier":
                return [self._new(text(self.file, node), node.type == "type_identifier")]
            case "method_declaration" | "method_invocation" if name:
                if node.type == "method_declaration":
                    self.stems, self.locals = Counter(), {}
                old, receiver = text(self.file, name), node.child_by_field_name("object")
                new = (
                    old
                    if _OF_THE_JDK.fullmatch(old) or self._is_jdk(receiver)
                    else self.methods[old]
                )
                return [new if child == name else child for child in node.children]
            case "field_access" if self._is_jdk(node.children[0]) or text(self.file, node).endswith(
                ".length"
            ):
                return [*node.children[:-1], text(self.file, node.children[-1])]
            case "field_access" if node.children[-1].type == "identifier":
                return [*node.children[:-1], self.fields[text(self.file, node.children[-1])]]
            case "formal_parameter" | "local_variable_declaration" | "enhanced_for_statement":
                for variable in self._declare(node):
                    self.locals[variable] = self._local(self.types[variable])
        return [] if node.type in _GONE + _ERASED else None

    def _declare(self, node: Node) -> list[str]:
        written = node.child_by_field_name("type")
        parts = (node, *node.children_by_field_name("declarator"))
        names = [text(self.file, n) for part in parts if (n := part.child_by_field_name("name"))]
        self.types |= dict.fromkeys(
            names, text(self.file, written).partition("<")[0] if written else ""
        )
        return names

    def _local(self, written: str) -> str:
        stem = "var"
        if self.is_by_type and written.endswith("]"):
            stem = "array"
        elif self.is_by_type and (written in _STEMS or self._is_jdk_type(written)):
            stem = _STEMS.get(written) or written[0].lower() + written[1:]
        self.stems[stem] += 1
        return f"{stem}{self.stems[stem]}"

    def _new(self, name: str, is_type: bool) -> str:
        if self._is_jdk_type(name):
            return name
        if is_type or (name[:1].isupper() and not name.isupper()):
            return self.classes[name]
        return self.locals.get(name) or self.fields[name]

    def _is_jdk_type(self, name: str) -> bool:
        return name in self.imported or bool(_JAVA_LANG.fullmatch(name))

    def _is_jdk(self, value: Node | None) -> bool:
        """Whether it is of one of the JDK's types, as far as one file shows."""
        if value is None or value.type == "string_literal":
            return value is not None
        if value.type == "method_invocation":
            # A collection's element may be of any type.
            name = value.child_by_field_name("name")
            is_element = name is not None and text(self.file, name) in ("get", "next", "getValue")
            return not is_element and self._is_jdk(value.child_by_field_name("object"))
        if value.type == "field_access" and value.children[0].type != "this":
            return self._is_jdk(value.children[0])
        written = text(self.file, value.child_by_field_name("type") or value).removeprefix("this.")
        return self._is_jdk_type(self.types.get(written, written.partition("<")[0]))
