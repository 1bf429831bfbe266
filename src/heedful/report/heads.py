"""Attention by layer and head, for the page. Radio buttons choose a head, so there is no script."""

from __future__ import annotations

import base64
import struct
import zlib
from typing import TYPE_CHECKING

from heedful.records import AttentionMap, Label, Text
from heedful.report.parts import card, legend
from heedful.report.safe import markup, printable

if TYPE_CHECKING:
    import numpy as np

LEGEND = legend(
    "Choose a head to enlarge it. Each row is one token's attention over the columns, and sums to "
    "1; the stronger the colour, the larger the weight."
)
_KINDS = {
    "self": "Self-attention: each token reads the whole text",
    "masked": "Masked attention: each token reads those before it",
    "cross": "Cross-attention: what is being written reads the source",
}
_COLOUR, _LEVELS = bytes((224, 108, 0)), 32


def article(record: Text | Label, number: int) -> str:
    if isinstance(record, Label):
        ranked = [(record.label, record.confidence), *record.others] if record.label else []
        result = "\n" + " · ".join(
            f"<bdi>{markup(label)}</bdi> {share:.2f}" for label, share in ranked
        )
    else:
        result = ("" if record.line is None else "\n") + markup(record.text)
    cut = f"<p>{record.cut:,} tokens did not fit in the model's context.</p>" if record.cut else ""
    maps = "".join(_maps(one, f"{one.kind}{number}") for one in record.attention)
    sentence = f'<p class="sentence"><span>{markup(record.source)}</span>{result}</p>'
    return card(sentence + cut + maps)


def _maps(attention: AttentionMap, group: str) -> str:
    layers, heads, queries, keys = attention.weights.shape
    cells = [f"<span>{title}</span>" for title in ("head", *range(heads), "mean")]
    for layer, weights in enumerate(attention.weights):
        cells.append(f"<span>layer {layer}</span>")
        for head, matrix in [*enumerate(weights), ("mean", weights.mean(0))]:
            checked = " checked" * (layer == layers - 1 and head == "mean")
            cells.append(
                f'<label title="layer {layer}, head {head}"><input type="radio" name="{group}"'
                f'{checked}><i style="--map:url({_picture(matrix)})"></i></label>'
            )
    size = f"--cell:{max(10, min(22, 480 // keys))}px;--queries:{queries};--keys:{keys}"
    return (
        f'<h3>{_KINDS[attention.kind]}</h3><div class="maps" style="{size};--heads:{heads + 2}">'
        f'<div class="frame"><div class="keys">{_tokens(attention.keys)}</div>'
        f'<div class="queries">{_tokens(attention.queries)}</div></div>'
        f'<div class="heads">{"".join(cells)}</div></div>'
    )


def _tokens(tokens: tuple[str, ...]) -> str:
    return "\n".join(markup(printable(token).strip()[:14] or "␣") for token in tokens)


def _picture(weights: np.ndarray) -> str:
    """A PNG of one pixel a weight, in one colour whose opacity suits light and dark pages."""
    levels = (weights.clip(0, 1) ** 0.6 * (_LEVELS - 1) + 0.5).astype("uint8")
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", *levels.shape[::-1], 8, 3, 0, 0, 0),
        b"PLTE": _COLOUR * _LEVELS,
        b"tRNS": bytes(255 * level // (_LEVELS - 1) for level in range(_LEVELS)),
        b"IDAT": zlib.compress(b"".join(b"\0" + row.tobytes() for row in levels)),
        b"IEND": b"",
    }
    content = b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))
        for name, body in chunks.items()
    )
    return "data:image/png;base64," + base64.b64encode(content).decode()
