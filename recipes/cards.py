"""What the model cards share."""

from __future__ import annotations

from collections.abc import Mapping

from heedful.naming.metrics import Tally


def score_rows(tallies: Mapping[str, Tally]) -> str:
    return "\n".join(
        f"| {title} | {t.functions:,} | {t.precision:.1f} | {t.recall:.1f} | {t.f1:.1f} "
        f"| {t.exact_match:.1f} |"
        for title, t in sorted(tallies.items())
    )
