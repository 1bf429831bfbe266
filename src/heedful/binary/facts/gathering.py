"""Every kind of fact, read from one program."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

from heedful.binary.facts import (
    assertions,
    classes,
    entry,
    objective_c,
    python,
    rust,
    system_calls,
    usage,
)
from heedful.binary.facts.fact import Fact, Facts
from heedful.binary.facts.provenance import provenance_of
from heedful.binary.formats.image import CPP, GO, RUST, Image
from heedful.binary.program import Routine
from heedful.naming.confidence import LEAST_CONFIDENT


def _in_order(facts: list[Fact]) -> list[Fact]:
    """A whole name comes before a class alone, and a likely one makes that needless."""
    is_known = any(not fact.scope and fact.confidence >= LEAST_CONFIDENT for fact in facts)
    kept = (fact for fact in facts if not (fact.scope and is_known))
    return sorted(kept, key=lambda fact: (bool(fact.scope), -fact.confidence))


def read_facts(image: Image, routines: Sequence[Routine], written_in: str) -> Facts:
    """None of it comes from a name that the file has for a function."""
    mains = entry.mains(image, routines, written_in)
    asserted = assertions.assertions(routines, image.format)
    own_names = assertions.own_names(routines, asserted)
    made = {} if written_in == GO else system_calls.made_by(routines, image.language)
    found = chain(
        ((main, entry.MAIN) for main in mains),
        objective_c.facts(image),
        assertions.facts(asserted, own_names),
        python.facts(image),
        usage.facts(routines, mains),
        classes.facts(image, routines) if written_in in (CPP, RUST) else (),
        system_calls.facts(routines, made),
    )
    whole = {routine.address for routine in routines if not routine.is_fragment}
    names = defaultdict(list)
    for address, fact in found:
        if address in whole:
            names[address].append(fact)
    return Facts(
        main=mains[-1] if mains else None,
        names={at: _in_order(facts) for at, facts in names.items()},
        asserted=own_names,
        wrappers=system_calls.wrappers_allowed(made, names),
        files=rust.source_files(image, routines) if written_in == RUST else {},
        system_calls={at: tuple(call.name for call in calls) for at, calls in made.items()},
        provenance=provenance_of(image),
    )
