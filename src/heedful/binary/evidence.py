"""From the attention on a function's words to the places that they were read from."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence

from heedful.binary.builder import OWN_ROLES, BinaryFeatureBuilder, BinaryRole
from heedful.binary.labels import label
from heedful.binary.program import Routine, call_text, quoted, texts_of
from heedful.records import Evidence

_ROLES: dict[str, Sequence[int]] = {
    "table": (BinaryRole.TABLE_BEFORE, BinaryRole.TABLE_AFTER),
    "resembles": (BinaryRole.RESEMBLES, BinaryRole.ALSO_RESEMBLES),
    "caller": (BinaryRole.CALLER, BinaryRole.CALLER_TEXT, BinaryRole.REGISTERED),
    "callee": (BinaryRole.CALLEE_CALL, BinaryRole.CALLEE_TEXT),
    "neighbour": range(BinaryRole.PREVIOUS, BinaryRole.NEIGHBOUR_FILE + 1),
    "reference": (BinaryRole.DATA,),
    "program": (
        BinaryRole.PROGRAM,
        *range(BinaryRole.NEARBY_PREFIX, BinaryRole.PROGRAM_PREFIX + 1),
    ),
    "instruction": (BinaryRole.OPERATION,),
}
_NAMES = (
    *(
        BinaryRole.CALL,
        BinaryRole.LAST_CALL,
        BinaryRole.CALLER,
        BinaryRole.PREVIOUS,
        BinaryRole.NEXT,
    ),
    *_ROLES["resembles"],
)
_SOURCES = {role: source for source, roles in _ROLES.items() for role in roles}


def evidence_for(
    routine: Routine, builder: BinaryFeatureBuilder, attention: list[float], names: dict[int, str]
) -> list[Evidence]:
    """Every call site in order, then the other places. `attention` is on the builder's words."""
    sites: dict[object, int] = {}
    for site in routine.calls:
        callee = names.get(site.callee) if isinstance(site.callee, int) else site.callee
        for text in (callee, *texts_of(site)):
            sites.setdefault(text, site.address)
    on_sites: dict[int, float] = defaultdict(float)
    elsewhere: dict[tuple[str, str], float] = defaultdict(float)
    for (role, text), weight in zip(builder.origins.values(), attention, strict=True):
        if role not in _SOURCES and text in sites:
            on_sites[sites[text]] += weight
        else:
            is_name = role not in OWN_ROLES and (text.isidentifier() or role in _NAMES)
            shown = (label(text) or text) if is_name else quoted(text)
            is_call = role in (BinaryRole.CALL, BinaryRole.LAST_CALL)
            elsewhere[shown, _SOURCES.get(role, "callee" if is_call else "string")] += weight
    others = [Evidence(text=text, source=at, weight=w) for (text, at), w in elsewhere.items()]
    return call_evidence(routine, on_sites, names) + others


def call_evidence(
    routine: Routine, weights: Mapping[int, float], names: dict[int, str]
) -> list[Evidence]:
    """`weights` are by address."""
    calls = ((call_text(site, names), site.address) for site in routine.calls)
    return [
        Evidence(text=text, source="call", weight=weights.get(at, 0.0), address=at)
        for text, at in calls
    ]
