"""A function in HTML: what the model says of it, beside its code shaded by attention."""

from __future__ import annotations

import re
from collections.abc import Mapping

from heedful.naming.words import word_spans
from heedful.records import Description, Evidence, Excerpt, Function
from heedful.report.arcs import COLOURS, arcs
from heedful.report.parts import card, legend, listing
from heedful.report.safe import markup
from heedful.report.text import where

_SHADES = 5
_SHADING = """Shading shows <mark class="s1">how</mark> <mark class="s3">much</mark>
<mark class="s5">attention</mark> a word or call drew, wherever it occurs."""
_ARCS = "Each arc is a path through the syntax tree: the thicker, the more attention it drew."


def legend_for(record: Function | Description) -> str:
    if isinstance(record, Description):
        return legend(f"The model never saw a function's doc comment. {_SHADING}")
    how = _ARCS if any(piece.ends for piece in record.evidence) else _SHADING
    return legend(
        f"The model never saw a function's <u>own name</u>. {how} A confidence is the share of a "
        "suggestion's words that is expected to be right."
    )


def described(record: Description) -> str:
    most = max((piece.weight for piece in record.evidence), default=0) or 1.0
    return card(
        f"<div><h3>{markup(record.name)}</h3><p>line {record.line}</p>"
        f'<p class="sentence">{markup(record.text)}</p></div>'
        f"{_code(record.excerpt, None, most) if record.excerpt else ''}",
        "split",
    )


def named(function: Function, is_finding: bool) -> str:
    verdict = "misleading" if is_finding else "confident" if function.confident else "unsure"
    suggestions = "".join(
        f'<li><code>{markup(one.name)}</code><meter value="{one.confidence}"></meter>'
        f"{one.confidence:.2f}</li>"
        for one in function.suggestions
    )
    # A recognised match is listed with the full weight, but it is no share of the attention.
    most = max((c.weight for c in function.evidence if c.source != "recognised"), default=0) or 1.0
    reasons = "".join(
        f"<li><code>{_shaded(piece.text, piece, most)}</code> {markup(where(piece))}</li>"
        for piece in function.evidence
        if not piece.ends and (piece.address is None or not function.excerpt)
    )
    paths = "".join(_path(piece, n) for n, piece in enumerate(function.evidence) if piece.ends)
    paths = f'<ul class="paths">{paths}</ul>' if paths else ""
    place = (
        f"line {function.line}"
        if function.address is None
        else f"{function.size} bytes at {function.address:x}"
    )
    reason = function.suggestions[0].reason
    title = function.name or f"sub_{function.address:x}"
    return card(
        f"<div><h3>{markup(title)}</h3>"
        f"<p>{place} · <b>{verdict}</b>{f' · {markup(reason)}' if reason else ''}</p>"
        f"<ol>{suggestions}</ol><ul>{reasons}</ul></div>"
        f"{_code(function.excerpt, title, most) if function.excerpt else ''}{paths}",
        f"split {verdict}",
    )


def _path(piece: Evidence, number: int) -> str:
    share = f'<span class="p{number % COLOURS}">■ {piece.weight:.0%}</span>'
    return f"<li>{share} <code>{markup(piece.text)}</code></li>"


def _code(excerpt: Excerpt, masked: str | None, most: float) -> str:
    drawing = ""
    if excerpt.text is None or excerpt.line is None:
        numbers = [f"{site.address:x}" for site in excerpt.attention]
        body = "\n".join(_shaded(site.text, site, most) for site in excerpt.attention)
    else:
        numbers = [str(excerpt.line + offset) for offset in range(excerpt.text.count("\n") + 1)]
        attention = {piece.text: piece for piece in excerpt.attention}
        parts = [excerpt.text]
        if masked:
            parts = re.split(rf"(?<!\w){re.escape(masked)}(?!\w)", excerpt.text)
        body = f"<u>{markup(masked or '')}</u>".join(
            _shade_words(p, attention, most) for p in parts
        )
        if paths := [piece for piece in excerpt.attention if piece.ends]:
            drawing = arcs(paths, excerpt.line, excerpt.text, most)
    return listing(numbers, body, drawing)


def _shade_words(text: str, attention: Mapping[str, Evidence], most: float) -> str:
    pieces, done = [], 0
    for start, end in word_spans(text):
        word = text[start:end].lower()
        # The model reads the "Returns" that opens a doc comment as "return".
        if piece := attention.get(word) or attention.get(word.removesuffix("s")):
            pieces += [markup(text[done:start]), _shaded(text[start:end], piece, most)]
            done = end
    return "".join(pieces) + markup(text[done:])


def _shaded(text: str, piece: Evidence, most: float) -> str:
    if not (shade := min(_SHADES, round(_SHADES * (piece.weight / most) ** 0.7))):
        return markup(text)
    return f'<mark class="s{shade}" title="{piece.weight:.0%}">{markup(text)}</mark>'
