"""A tree as the actions that grow it depth first, and the state between two of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from heedful.naming.words import Words, split_words
from heedful.source.completing.outline import Outline
from heedful.source.completing.syntax import is_token

KIND = "\n"  # in a NODE action, between the edge and the kind
END = "<end>"  # of a spelled token, or of a flat sequence of tokens
ROOT, FLAT, FIRST = "<root>", "<flat>", "<first>"

# A token is said whole, or as one of these and then its words.
STYLES: dict[str, Callable[[Words], str]] = {
    "<camel>": lambda words: words[0] + "".join(map(str.capitalize, words[1:])),
    "<Pascal>": lambda words: "".join(map(str.capitalize, words)),
    "<snake>": "_".join,
    "<UPPER>": lambda words: "_".join(words).upper(),
    "<_camel>": lambda words: "_" + STYLES["<camel>"](words),
    "<_snake>": lambda words: "_" + "_".join(words),
}


class Mode(IntEnum):
    NODE = 0
    TOKEN = 1
    WORD = 2


class Frame(NamedTuple):
    """A node that is still open."""

    kind: str
    edge: str = ""
    rank: int = 0
    children: int = 0
    last_edge: str = FIRST
    last_kind: str = FIRST


class Leaf(NamedTuple):
    text: str
    frames: tuple[Frame, ...]  # from the root down to it


class Draft(NamedTuple):
    """A tree that is being grown.

    A NODE action is `edge KIND kind`, which opens a child, or `closing KIND`, the end node.
    """

    frames: tuple[Frame, ...] = (Frame(ROOT),)
    leaves: tuple[Leaf, ...] = ()
    spelled: Words = ()  # the style, and the words so far

    @property
    def is_done(self) -> bool:
        return not self.frames or (self.frames[-1].kind == ROOT and self.frames[-1].children > 0)

    @property
    def mode(self) -> Mode:
        if self.spelled:
            return Mode.WORD
        kind = self.frames[-1].kind
        return Mode.TOKEN if kind == FLAT or is_token(kind) else Mode.NODE

    def then(self, action: str) -> Draft:
        (*above, top), leaves, spelled = self
        if self.mode == Mode.NODE:
            edge, _, kind = action.partition(KIND)
            if kind:
                parent = top._replace(children=top.children + 1, last_edge=edge, last_kind=kind)
                return Draft((*above, parent, Frame(kind, edge, top.children)), leaves)
            is_leaf = not top.children and edge[:1].isalpha()
            return Draft(tuple(above), (*leaves, Leaf(edge, self.frames)) if is_leaf else leaves)
        if action in STYLES or (spelled and action != END):
            return Draft(self.frames, leaves, (*spelled, action))
        if action == END and not spelled:
            return Draft((), leaves)
        leaf = Leaf(STYLES[spelled[0]](spelled[1:]) if spelled else action, self.frames)
        return Draft(self.frames if top.kind == FLAT else tuple(above), (*leaves, leaf))


def whole(text: str) -> Words:
    return (text,)


def spelled_out(text: str) -> Words:
    """The actions that spell a token word by word or, if no style does, say it whole."""
    words = split_words(text)
    fitting = (style for style, write in STYLES.items() if words and write(words) == text)
    return (style, *words, END) if (style := next(fitting, None)) else (text,)


def actions_of(outline: Outline, root: int, say: Callable[[str], Words] = whole) -> list[str]:
    """`say` gives the actions for a token."""
    labels, end = outline.labels, int(outline.ends[root])
    actions: list[str] = []
    opened: list[int] = []
    for node in range(root, end + 1):
        while opened and outline.ends[opened[-1]] == node:
            actions.append(labels[outline.closings[opened.pop()]] + KIND)
        if node < end:
            kind = outline.kind(node)
            actions.append(f"{labels[outline.edges[node]] if node > root else ''}{KIND}{kind}")
            if is_token(kind):
                actions += say(outline.strings[outline.texts[node]])
            else:
                opened.append(node)
    return actions


def replay(
    actions: Iterable[str], draft: Draft | None = None
) -> Iterator[tuple[Draft, str, Draft]]:
    """Each action, between the drafts before and after it."""
    draft = draft or Draft()
    for action in actions:
        yield draft, action, (draft := draft.then(action))


def skeleton(actions: Iterable[str]) -> list[str]:
    """The tree without its tokens, for telling whether two have one shape."""
    return [action for before, action, _ in replay(actions) if before.mode == Mode.NODE]
