"""Words that contradict each other, and words that only differ."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container
from functools import cache
from typing import NamedTuple

from heedful.naming.words import Words

# In a row, the first words of the pairs mean much the same, and so do the second.
VERBS = """
    add/remove insert/delete append/erase push/pop put/take enqueue/dequeue register/unregister
        attach/detach subscribe/unsubscribe install/uninstall link/unlink bind/unbind add/delete
        add/del
    create/destroy make/delete build/dispose new/free alloc/free allocate/deallocate init/deinit
        create/delete create/drop create/remove setup/teardown init/cleanup construct/destruct
    get/set fetch/put get/put lookup/update find/assign
    read/write load/save load/store restore/save import/export load/dump download/upload
        receive/send recv/send pull/push consume/produce
    open/close start/stop begin/end start/end start/finish connect/disconnect enter/exit
        enter/leave resume/pause resume/suspend play/pause startup/shutdown run/cancel
    enable/disable activate/deactivate show/hide expand/collapse select/deselect focus/blur
    lock/unlock acquire/release retain/release hold/release ref/unref borrow/return
    encode/decode serialize/deserialize marshal/unmarshal pack/unpack encrypt/decrypt
        compress/decompress deflate/inflate escape/unescape wrap/unwrap format/parse sign/verify
    increment/decrement increase/decrease inc/dec incr/decr add/subtract add/sub grow/shrink
        raise/lower promote/demote upgrade/downgrade maximize/minimize
    multiply/divide mul/div
    include/exclude allow/deny accept/reject grant/revoke permit/forbid allow/block keep/discard
        resolve/reject commit/rollback commit/abort confirm/cancel
    set/clear set/unset set/reset set/remove set/delete set/del fill/clear mark/unmark
    join/split merge/split combine/separate
    redo/undo
    prepend/append
    indent/dedent indent/outdent
"""
QUALITIES = """
    min/max minimum/maximum smallest/largest lowest/highest low/high lower/upper floor/ceil
        least/most shortest/longest less/greater lt/gt le/ge small/large short/long
    first/last head/tail front/back start/end begin/end leading/trailing prefix/suffix
        starts/ends startswith/endswith oldest/newest earliest/latest
    previous/next prev/next before/after pre/post backward/forward older/newer
        predecessor/successor earlier/later
    old/new
    left/right
    top/bottom up/down above/below
    width/height horizontal/vertical x/y column/row col/row columns/rows latitude/longitude
    input/output in/out incoming/outgoing inbound/outbound reader/writer readable/writable
        stdin/stdout ingress/egress
    source/target src/dst src/dest source/destination from/to sender/receiver
    request/response req/res client/server question/answer
    parent/child ancestor/descendant parents/children ancestors/descendants super/sub
    inner/outer internal/external inside/outside private/public local/remote local/global
    key/value keys/values
    true/false yes/no on/off
    valid/invalid success/failure succeeded/failed success/error ok/error good/bad
    enabled/disabled active/inactive visible/hidden visible/invisible open/closed opened/closed
        started/stopped connected/disconnected online/offline alive/dead expanded/collapsed
    empty/full
    present/absent present/missing exists/missing
    included/excluded allowed/denied added/removed inclusive/exclusive includes/excludes
    equal/different same/different
    all/any
    and/or union/intersection
    even/odd
    positive/negative plus/minus
    ascending/descending asc/desc
    absolute/relative
    sync/async blocking/nonblocking
    required/optional
    mutable/immutable static/dynamic explicit/implicit
    lowercase/uppercase
    encoder/decoder encoded/decoded getter/setter producer/consumer
    light/dark foreground/background
    file/directory file/dir
"""
NEGATIONS = frozenset({"not", "no", "non", "never", "without"})
# These only look as if they began with "un".
_NOT_NEGATED = ("uni", "under", "until", "unless")


class Sides(NamedTuple):
    synonyms: frozenset[str]
    opposites: Words  # its own
    opposed: frozenset[str]  # those, and the opposites of its synonyms


@cache
def _table() -> dict[str, Sides]:
    own: dict[str, list[str]] = defaultdict(list)
    synonyms: dict[str, set[str]] = defaultdict(set)
    opposed: dict[str, set[str]] = defaultdict(set)
    for row in (VERBS + QUALITIES).replace("\n        ", " ").splitlines():
        pairs = [pair.split("/") for pair in row.split()]
        for side in (pairs, [pair[::-1] for pair in pairs]):
            for word, opposite in side:
                own[word].append(opposite)
                synonyms[word].update(one for one, _ in side)
                opposed[word].update(one for _, one in side)
    return {
        word: Sides(
            frozenset(synonyms[word] - {word, *opposites}),
            tuple(dict.fromkeys(opposites)),
            frozenset({*opposites, *(opposed[word] - synonyms[word])}),
        )
        for word, opposites in own.items()
    }


def sides_of(word: str, known: Container[str] = ()) -> Sides | None:
    """A word that the table lacks still has an opposite, if one with "un" is `known`."""
    if word in _table():
        return _table()[word]
    is_negated = word.startswith("un") and not word.startswith(_NOT_NEGATED)
    opposite = word[2:] if is_negated else f"un{word}"
    if min(len(word), len(opposite)) > 2 and opposite in known and (is_negated or word[0] != "i"):
        return Sides(frozenset(), (opposite,), frozenset({opposite}))
    return None


@cache
def is_verb(word: str) -> bool:
    return word in VERBS.replace("/", " ").split()
