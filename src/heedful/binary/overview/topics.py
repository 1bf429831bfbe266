"""What a function deals with, by the calls, system calls and constants that show it."""

from __future__ import annotations

import re
import struct
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from importlib.resources import files
from zlib import crc32

from heedful.binary.labels import shown
from heedful.binary.program import Program, Routine, call_text, quoted
from heedful.binary.recognition.fingerprints import plain_api

TOPICS = NETWORK, CRYPTOGRAPHY, FILES, PROCESSES, REGISTRY = (
    "network",
    "cryptography",
    "files",
    "processes",
    "registry",
)
_OF_LIBRARIES = {
    **dict.fromkeys(("curl", "c-ares", "libpcap", "libssh", "libssh2", "nghttp2"), NETWORK),
    **dict.fromkeys(("gnutls", "libgcrypt", "libsodium", "mbedtls", "nettle"), CRYPTOGRAPHY),
    **dict.fromkeys(("botan", "cryptopp", "openssl"), CRYPTOGRAPHY),
}
# Two of an algorithm's words, since hash tables borrow single ones.
_WORDS = {
    "MD5": (0xD76AA478, 0xE8C7B756, 0x242070DB, 0xC1BDCEEE, 0xF57C0FAF, 0x4787C62A),
    "SHA-1": (0x5A827999, 0x6ED9EBA1, 0x8F1BBCDC, 0xCA62C1D6),
    "MD5 or SHA-1": (0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0),
    "SHA-2 or BLAKE2": (0x6A09E667, 0xBB67AE85, 0x3C6EF372, 0xA54FF53A, 0x428A2F98, 0x71374491),
    "ChaCha or Salsa20": (0x61707865, 0x3320646E, 0x79622D32, 0x6B206574),
    "TEA": (0x9E3779B9, 0xC6EF3720),
    "RC5 or RC6": (0xB7E15163, 0x9E3779B9),
}
# The first eight bytes of a table.
_TABLES = {
    crc32(start): algorithm
    for algorithm, starts in {
        "AES": map(
            bytes.fromhex,
            ("637c777bf26b6fc5", "52096ad53036a538", "a56363c6847c7cf8", "c66363a5f87c7c84"),
        ),
        "Blowfish": [
            struct.pack("<2I", 0x243F6A88, 0x85A308D3),
            struct.pack("<2I", 0xD1310BA6, 0x98DFB5AC),
        ],
        "SHA-512": [struct.pack("<Q", 0x428A2F98D728AE22), struct.pack("<Q", 0x6A09E667F3BCC908)],
        "SHA-256": [struct.pack("<2I", 0x428A2F98, 0x71374491)],
        **{name: [struct.pack("<2I", *words[:2])] for name, words in _WORDS.items()},
    }.items()
    for start in starts
}
_TEXTS = {
    NETWORK: re.compile(r"(GET|POST|HEAD|CONNECT) \S+ HTTP/1|User-Agent:|Host: %s"),
    CRYPTOGRAPHY: re.compile(r"expand (32|16)-byte k|-----BEGIN [A-Z ]*(KEY|CERTIFICATE)"),
    REGISTRY: re.compile(r"(?i)(\\Registry\\|HKEY_\w+\\|Software\\\w|System\\CurrentControlSet)"),
}
# A library's function that many of its others call, such as `abort`, reaches nearly everything.
_DEPTH, _MANY_CALLERS, _WRAPPER = 4, 4, 120


def topics_in(
    program: Program, owners: Mapping[int, str], names: Mapping[int, str]
) -> dict[int, dict[str, list[str]]]:
    """By address and topic, what shows it. `owners` has the library of each library function."""
    routines = {routine.address: routine for routine in program.routines}
    callees = {at: {site.callee for site in routine.calls} for at, routine in routines.items()}
    users = Counter(callee for at in owners for callee in callees[at])
    is_named = program.symbols.keys() >= routines.keys()

    @cache
    def reached(address: int, depth: int) -> str | None:
        """The call that a library's nameless function is a wrapper of, as `fopen` is of `open`."""
        own = [*program.facts.system_calls.get(address, ())]
        called = sorted(callees[address], key=str)
        own += [
            name for one in called if (name := one if isinstance(one, str) else names.get(one or 0))
        ]
        if found := next(filter(topic_of, own), None):
            return found
        inner = (
            one for one in called if isinstance(one, int) and one in owners and one not in names
        )
        below = (reached(one, depth - 1) for one in inner if depth and users[one] <= _MANY_CALLERS)
        return (
            next(filter(None, below), None) if routines[address].instructions <= _WRAPPER else None
        )

    def shown_by(routine: Routine) -> Iterator[tuple[str | None, str]]:
        for site in routine.calls:
            callee = site.callee
            if isinstance(callee, str):
                if topic := topic_of(callee):
                    yield topic, call_text(site, {})
            elif callee is not None and callee in owners and routine.address not in owners:
                name, library = names.get(callee), owners[callee]
                if topic := (name and topic_of(name)) or _OF_LIBRARIES.get(library):
                    text = call_text(site, {callee: name} if name else {})
                    yield topic, text if name else f"{text} in {library}"
                elif not (name or is_named) and (inner := reached(callee, _DEPTH)):
                    yield topic_of(inner), f"{call_text(site, {})}, which calls {inner}"
        for call in program.facts.system_calls.get(routine.address, ()):
            yield topic_of(call), f"the system call {call}"
        yield from ((topic_of(name), name) for name in routine.imported_data)
        yield from _constants(routine, is_windows=program.language.startswith("pe-"))

    found: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for routine in program.routines:
        for topic, evidence in dict.fromkeys(shown_by(routine)):
            if topic:
                found[routine.address][topic].append(evidence)
    return dict(found)


@lru_cache(maxsize=1 << 14)
def topic_of(name: str) -> str | None:
    """A member such as `Socket::send` says nothing of C's `send`."""
    spelled = name if "::" in name or "." in name else _plain(name)
    return next((topic for topic, pattern in _patterns() if pattern.fullmatch(spelled)), None)


def _plain(name: str) -> str:
    if name.startswith(("_Z", "?", "_R")):
        return shown(name)
    return plain_api(name.removesuffix("_2").removesuffix("_nocancel").removesuffix("_time64"))


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    lines = files("heedful.binary.overview").joinpath("topics.txt").read_text().splitlines()
    rows = [line.split() for line in lines if not line.startswith("#")]
    return [
        (topic, re.compile("|".join(one for row in rows if row[0] == topic for one in row[1:])))
        for topic in TOPICS
    ]


def _constants(routine: Routine, is_windows: bool) -> Iterator[tuple[str | None, str]]:
    # x86 adds a constant by `lea`, as if it were a field, or subtracts its negation.
    numbers = (*routine.constants, *routine.fields)
    words = {
        sign * n >> half & 0xFFFFFFFF
        for n in numbers
        if abs(n) > 0xFFFFFF
        for sign in (1, -1)
        for half in (0, 32)
    }
    for algorithm, own in _WORDS.items() if words else ():
        if len(shared := [word for word in own if word in words]) >= 2:
            yield CRYPTOGRAPHY, f"{shared[0]:#x} of {algorithm}"
    yield from (
        (CRYPTOGRAPHY, f"a table of {_TABLES[h]}") for h in routine.contents if h in _TABLES
    )
    for text in routine.strings:
        yield from ((topic, quoted(text)) for topic, one in _TEXTS.items() if one.match(text))
        if is_windows and text.isalnum() and text[0].isupper() and not text.isupper():
            yield topic_of(text), quoted(text)  # for `GetProcAddress`
