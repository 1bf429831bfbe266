"""Rename a script's functions by scope.

Only bindings are renamed. Any object may have a property of the same name, or look one up by a
string, so methods keep theirs unless they are private (`#a`).
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from tree_sitter import Node

from heedful.files.errors import HeedfulError
from heedful.source.keywords import KEYWORDS
from heedful.source.reading.languages import JAVASCRIPT, parser_for
from heedful.source.renaming.editing import Edit, SavedText
from heedful.source.renaming.proposals import FreshNames, Proposal
from heedful.source.renaming.scopes import Binding, ScopeAnalysis

# Of the language, Node and browsers. A function at a script's top would replace one for all.
GLOBALS = frozenset(
    """async undefined NaN Infinity globalThis isFinite isNaN parseFloat parseInt decodeURI
    decodeURIComponent encodeURI encodeURIComponent escape unescape Object Function Array Number
    Boolean String Symbol BigInt Date Promise RegExp Error AggregateError EvalError RangeError
    ReferenceError SyntaxError TypeError URIError JSON Math Intl Atomics Reflect Proxy Map Set
    WeakMap WeakSet WeakRef FinalizationRegistry Iterator ArrayBuffer SharedArrayBuffer DataView
    Int8Array Uint8Array Uint8ClampedArray Int16Array Uint16Array Int32Array Uint32Array
    Float32Array Float64Array BigInt64Array BigUint64Array WebAssembly constructor toString
    toLocaleString valueOf hasOwnProperty isPrototypeOf propertyIsEnumerable __proto__
    require module exports define global process console Buffer __dirname __filename setTimeout
    clearTimeout setInterval clearInterval setImmediate clearImmediate queueMicrotask
    structuredClone atob btoa fetch crypto performance navigator URL URLSearchParams Blob File
    Event EventTarget CustomEvent MessageChannel MessagePort MessageEvent BroadcastChannel
    AbortController AbortSignal TextEncoder TextDecoder Headers Request Response FormData
    ReadableStream WritableStream TransformStream WebSocket Worker Crypto Performance
    window self top parent opener frames document location history screen origin name length status
    closed event external caches localStorage sessionStorage indexedDB customElements open close
    stop focus blur alert confirm prompt print find scroll scrollTo scrollBy scrollX scrollY moveTo
    moveBy resizeTo resizeBy innerWidth innerHeight postMessage reportError importScripts
    addEventListener removeEventListener dispatchEvent getComputedStyle getSelection matchMedia
    createImageBitmap requestAnimationFrame cancelAnimationFrame requestIdleCallback
    cancelIdleCallback Window Document Node Element Text Comment Attr Range Selection Image Audio
    Option Location History Storage Screen Navigator Notification Animation Touch Path2D Cache Lock
    Plugin Report FileReader ImageData MutationObserver ResizeObserver IntersectionObserver
    """.split()  # noqa: SIM905
)


def rename_script(
    saved: SavedText, proposals: Sequence[Proposal], is_module: bool = False
) -> tuple[list[Edit], int]:
    """The edits, and how many functions they name."""
    scopes = _scopes_of(saved, is_module)
    olds = {proposal.old for proposal in proposals}
    free = (one for one in scopes.bindings if one.name in olds and not one.is_fixed)
    by_offset = {mention.start: one for one in free for mention in one.mentions}
    offsets, asked = sorted(by_offset), {(one.line, one.column) for one in proposals}
    places = zip(saved.places(offsets), offsets, strict=True)
    by_place = {place: by_offset[offset] for place, offset in places if place in asked}

    fresh = FreshNames(scopes.names | KEYWORDS["javascript"] | GLOBALS)
    names: dict[Binding, str] = {}
    for line, column, old, new, _ in proposals:
        if (binding := by_place.get((line, column))) and binding not in names:
            new = "#" * old.startswith("#") + new.removeprefix("#")
            names[binding] = fresh.like(new[0].upper() + new[1:] if binding.is_component else new)
    return [edit for renamed in names.items() for edit in edits_of(*renamed)], len(names)


def edits_of(binding: Binding, new: str) -> Iterable[Edit]:
    for start, end, form in binding.mentions:
        yield Edit(start, end, form.format(old=binding.name, new=new))


def _scopes_of(saved: SavedText, is_module: bool) -> ScopeAnalysis:
    root = parser_for(JAVASCRIPT).parse(saved.code).root_node
    if root.has_error:
        line, column = next(saved.places([_first_error(root).start_byte]))
        raise HeedfulError(
            f"line {line}, column {column} cannot be parsed, so no name can safely be changed"
        )
    return ScopeAnalysis(root, saved.code, is_module)


def _first_error(node: Node) -> Node:
    while inner := next((part for part in node.children if part.has_error), None):
        node = inner
    return node
