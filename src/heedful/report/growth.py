"""A completion in HTML: the code around the hole, and each candidate's tree as it grew."""

from __future__ import annotations

from heedful.records import Candidate, Completion, Node
from heedful.report.parts import card, legend, listing
from heedful.report.safe import markup

LEGEND = legend("""A candidate's tree grows from the top, one node a row, and the product of the
rows is its probability. A node was <span class="chosen">chosen</span>, or was
<span class="grammar">the only one that the grammar allows</span>. A token was found
<span class="context">in the context</span>, or only <span class="vocabulary">in the
vocabulary</span>.""")
_HOLE = "__HOLE__"


def completion(record: Completion) -> str:
    facts = f"line {record.line}, column {record.column}"
    facts += f" · written as <code>{markup(record.code)}</code>" if record.code else ""
    facts += f" · {record.bits} bits" if record.bits is not None else ""
    candidates = "".join(_candidate(one, not n) for n, one in enumerate(record.candidates))
    return card(f"<div><p>{facts}</p>{candidates}</div>{_code(record)}", "split growth")


def _candidate(candidate: Candidate, is_first: bool) -> str:
    rows = "".join(_node(node, step) for step, node in enumerate(candidate.nodes))
    return (
        f"<details{' open' * is_first}><summary><code>{markup(candidate.code)}</code>"
        f'<meter value="{candidate.confidence}"></meter>{candidate.confidence:.3f}</summary>'
        f"<ul>{rows}</ul></details>"
    )


def _node(node: Node, step: int) -> str:
    source = f"line {node.line}" if node.line else node.source
    return (
        f'<li class="{node.source}" style="--step:{step}"><code>{"<i></i>" * node.depth}'
        f"{markup(node.label)}</code><span>{source}</span>"
        f'<meter value="{node.probability}"></meter><span>{node.probability:.2f}</span></li>'
    )


def _code(record: Completion) -> str:
    if not (excerpt := record.excerpt) or excerpt.text is None or excerpt.line is None:
        return ""
    lines, row, start = excerpt.text.split("\n"), record.line - excerpt.line, record.column - 1
    shown = list(map(markup, lines))
    before, after = lines[row][:start], lines[row][start + len(_HOLE) :]
    shown[row] = (
        f'{markup(before)}<mark class="s4">{markup(record.code or _HOLE)}</mark>{markup(after)}'
    )
    numbers = (str(excerpt.line + offset) for offset in range(len(lines)))
    return listing(numbers, "\n".join(shown))
