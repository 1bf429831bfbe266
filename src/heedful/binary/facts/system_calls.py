"""System calls: the number says which wrappers a function may be, and the arguments which one."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import chain
from typing import NamedTuple

from heedful.binary.analysis.values import ARG, NUMBER, RET, UNKNOWN, Value
from heedful.binary.facts.fact import Fact
from heedful.binary.program import Routine

REASON = "system call"
_SETTLED, _POSSIBLE = 0.93, 0.4
_WRAPPER, _FORWARDER, _GATEWAY, _RESTORER = 150, 24, 80, 4  # the most instructions of each
_HELPERS = 4  # that a wrapper calls, for cancellation, `errno` and the like
_HERE, _NO_FOLLOW, _EMPTY_PATH, _DIRECTORY = -100, 0x100, 0x1000, 0x200
# Other wrappers of a call, with the arguments that each fixes. The first that fits is the one.
_VARIANTS: dict[str, dict[str, dict[int, int]]] = {
    "sendto": {"send": {4: 0}},
    "recvfrom": {"recv": {4: 0}},
    "accept4": {"accept": {3: 0}},
    "open": {"creat": {1: 0x241}},
    "openat": {"creat": {0: _HERE, 2: 0x241}, "open": {0: _HERE}},
    "unlinkat": {"rmdir": {0: _HERE, 2: _DIRECTORY}, "unlink": {0: _HERE}},
    "fstatat": {"fstat": {3: _EMPTY_PATH}, "lstat": {0: _HERE, 3: _NO_FOLLOW}, "stat": {0: _HERE}},
    "fchownat": {"lchown": {0: _HERE, 4: _NO_FOLLOW}, "chown": {0: _HERE}},
    "fchmodat": {"chmod": {0: _HERE}},
    "faccessat": {"access": {0: _HERE}},
    "symlinkat": {"symlink": {1: _HERE}},
    **{
        f"{name}at": {name: {0: _HERE}} for name in ("link", "mkdir", "mknod", "readlink", "rename")
    },
    "utimensat": {"futimens": {1: 0}, "utimes": {0: _HERE}},
    "wait4": {"wait": {0: -1, 3: 0}, "wait3": {0: -1}, "waitpid": {3: 0}},
    "waitpid": {"wait": {0: -1, 2: 0}},
    "dup3": {"dup2": {2: 0}},
    "pipe2": {"pipe": {1: 0}},
    "umount2": {"umount": {1: 0}},
    "ppoll": {"pause": {0: 0, 1: 0}, "poll": {3: 0}},
    "pselect": {"select": {5: 0}},
    "epoll_pwait": {"epoll_wait": {4: 0}},
    "prlimit": {"getrlimit": {0: 0, 2: 0}, "setrlimit": {0: 0, 3: 0}},
    "clock_nanosleep": {"nanosleep": {0: 0, 1: 0}},
    "clone": {"vfork": {0: 0x4111}, "fork": {0: 17}},
    "ioctl": {"tcgetattr": {1: 0x5401}, "tcdrain": {1: 0x5409}, "tcflush": {1: 0x540B}},
}
_TAKE_COMMANDS = ("ioctl", "fcntl")  # with a fixed one, it is some other function
_RENAMED = {"exit_group": "_exit", "_llseek": "lseek", "ugetrlimit": "getrlimit", "mmap2": "mmap"}
_RENAMED |= {"eventfd2": "eventfd", "signalfd4": "signalfd", "fadvise": "posix_fadvise"}
_RENAMED |= {"pselect6": "pselect", "_newselect": "select", "newfstatat": "fstatat"}
# The C library makes these for its own ends, from many functions.
_UNWRAPPED = frozenset(
    """futex exit sigreturn restart_syscall set_tid_address set_robust_list set_thread_area rseq
    tkill tgkill gettid arch_prctl socketcall ipc statx getdents syscall sigprocmask""".split()  # noqa: SIM905
)
# 32-bit x86 reaches all of these through `socketcall`, whose first argument counts from 1.
_SOCKET_CALLS = """socket bind connect listen accept getsockname getpeername socketpair send recv
    sendto recvfrom shutdown setsockopt getsockopt sendmsg recvmsg accept4 recvmmsg
    sendmmsg""".split()  # noqa: SIM905
_DECORATIONS = re.compile(r"^(rt_|sys_)|(_?(time)?64|32|_nocancel)+$")
_BSD_CALLS = 0x2000000  # added to the number on macOS for x86-64
_NUMBER_PLACES = (0, 6)  # musl and `syscall` take the number first, and glibc last


class SystemCall(NamedTuple):
    name: str  # of its usual wrapper
    arguments: tuple[Value, ...]

    def fixed(self, place: int) -> int | None:
        return _number(self.arguments[place]) if place < len(self.arguments) else None

    def takes_parameter(self) -> bool:
        return any(value.origin == ARG for value in self.arguments[:1])

    def variant(self) -> str | None:
        for name, fixed in _VARIANTS.get(self.name, {}).items():
            if all(self.fixed(place) == value for place, value in fixed.items()):
                return name
        return None

    def wrapper(self, is_small: bool) -> str | None:
        """The one that would make it so: by its fixed arguments, or by passing on its own."""
        if variant := self.variant():
            return variant
        first = self.arguments[0].origin if self.arguments else UNKNOWN
        is_padded = all(self.fixed(place) == 0 for place in range(6))  # it takes none
        # musl's `close` first passes its argument through a hook.
        passes_on = first in (ARG, UNKNOWN) or is_padded or (first == RET and is_small)
        has_command = self.name in _TAKE_COMMANDS and self.fixed(1) is not None
        return self.name if passes_on and not has_command else None


@cache
def numberings() -> dict[str, dict[int, str]]:
    lines = files("heedful.binary.facts").joinpath("system_calls.txt").read_text().splitlines()
    tables: dict[str, dict[int, str]] = defaultdict(dict)
    for numbering, *calls in (line.split() for line in lines if not line.startswith("#")):
        for number, name in (call.split("=") for call in calls):
            plain = _DECORATIONS.sub("", name)
            tables[numbering][int(number)] = _RENAMED.get(plain, plain)
    return dict(tables)


def made_by(routines: Sequence[Routine], language: str) -> dict[int, list[SystemCall]]:
    """By function: those that it makes itself, or by handing the number to a helper."""
    names = numberings().get("macho" if language.startswith("macho") else language, {})
    places = _gateways(routines)
    made = {}
    for routine in routines if names else ():
        numbered = [(_number(number), tuple(rest)) for number, *rest in routine.system_calls]
        for site in routine.calls:
            if (place := places.get(site.callee)) is not None:
                values = site.arguments + site.others
                number = _number(values[place]) if place < len(values) else None
                numbered.append((number, values[:place] + values[place + 1 :]))
        calls = [
            _unfolded(SystemCall(name, arguments))
            for number, arguments in numbered
            if number is not None and (name := names.get(number & ~_BSD_CALLS))
        ]
        if calls:
            made[routine.address] = calls
    return made


def facts(
    routines: Sequence[Routine], made: Mapping[int, list[SystemCall]]
) -> Iterator[tuple[int, Fact]]:
    wrapped = {
        at: telling
        for at, calls in made.items()
        if (telling := [call for call in calls if call.name not in _UNWRAPPED])
    }
    settled: dict[object, str] = {}
    for routine in routines:
        if routine.address in wrapped and routine.instructions <= _WRAPPER:
            # A wrapper may make other calls, to stand in for a flag that an old kernel lacks.
            is_small = routine.instructions <= _FORWARDER
            own = [call for call in wrapped[routine.address] if call.takes_parameter()]
            calls = own or wrapped[routine.address]
            fitting = {name: call for call in calls if (name := call.wrapper(is_small))}
            callees = {site.callee for site in routine.calls}
            is_simple = len(callees) <= _HELPERS and (own or callees.isdisjoint(wrapped))
            # Messages, or memory that it maps as well, show that it has a job of its own.
            names = {call.name for call in wrapped[routine.address]}
            has_job = bool(routine.strings) or names > {"mmap"}
            if len(fitting) == 1 and is_simple and not has_job:
                (settled[routine.address],) = fitting
            confidence = _SETTLED if routine.address in settled else _POSSIBLE
            for name, call in list(fitting.items())[:3]:
                yield routine.address, _fact(name, confidence, call)
    for routine in routines:
        if routine.address not in made and (made_for := _forwarded(routine, settled)):
            yield routine.address, _fact(made_for.variant() or "", _SETTLED, made_for)
        elif routine.instructions <= _RESTORER:
            for call in made.get(routine.address, ()):
                if call.name == "sigreturn":  # 32-bit x86's older one first pops the signal
                    name = "__restore" if "pop" in routine.mnemonics else "__restore_rt"
                    yield routine.address, _fact(name, _SETTLED, call)


def _fact(name: str, confidence: float, call: SystemCall) -> Fact:
    return Fact(name, confidence, REASON, f"makes the system call {call.name}")


def _forwarded(routine: Routine, settled: Mapping[object, str]) -> SystemCall | None:
    """musl's `send` only calls its `sendto`, with its own arguments and two zeros."""
    if routine.instructions > _FORWARDER or not 0 < len(routine.calls) <= 2:
        return None
    site = routine.calls[0]
    call = SystemCall(settled.get(site.callee, ""), site.arguments + site.others)
    if not (variant := call.variant()):
        return None
    fixed = _VARIANTS[call.name][variant]
    free = (value for place, value in enumerate(call.arguments[: max(fixed)]) if place not in fixed)
    return call if all(value.origin == ARG for value in free) else None


def wrappers_allowed(
    made: Mapping[int, list[SystemCall]], names: Mapping[int, list[Fact]]
) -> dict[int, frozenset[str]]:
    """One that leaves the call to another wrapper, as musl's `send` does, has only its fact."""

    def wrappers(call: SystemCall) -> list[str]:
        variants = _VARIANTS.get(call.name, {})
        return [name] if (name := call.variant()) else [call.name, *variants]

    forwarding = {
        address: frozenset([_letters(fact.name)])
        for address, found in names.items()
        for fact in found
        if fact.reason == REASON and fact.confidence > 0.9
    }
    return forwarding | {
        address: frozenset(map(_letters, chain.from_iterable(map(wrappers, calls))))
        for address, calls in made.items()
    }


def contradicts(name: str, allowed: frozenset[str] | None) -> bool:
    """Whether a name is a wrapper's, and of a system call that the function does not make."""
    return allowed is not None and _letters(name) in _wrappers() and _letters(name) not in allowed


def _gateways(routines: Sequence[Routine]) -> dict[object, int]:
    """The functions that make whichever call they are asked to, and which argument says which."""
    small = [routine for routine in routines if routine.instructions <= _GATEWAY]
    found = {r.address for r in small if any(_number(one[0]) is None for one in r.system_calls)}
    for _ in range(3):  # cancellation puts a few functions in front
        found |= {
            routine.address
            for routine in small
            for site in routine.calls
            if site.callee in found
            and not any(map(_is_number, _numbers_in(site.arguments + site.others)))
        }
    seen: dict[object, dict[int, set[object]]] = defaultdict(lambda: defaultdict(set))
    for site in (site for routine in routines for site in routine.calls if site.callee in found):
        for place, value in zip(
            _NUMBER_PLACES, _numbers_in(site.arguments + site.others), strict=False
        ):
            seen[site.callee][place].add(value.content if _is_number(value) else None)
    return {
        callee: max(
            places, key=lambda place: (None not in places[place], len(places[place]), place)
        )
        for callee, places in seen.items()
    }


def _numbers_in(arguments: tuple[Value, ...]) -> list[Value]:
    return [arguments[place] for place in _NUMBER_PLACES if place < len(arguments)]


def _number(value: Value) -> int | None:
    """As a C `int`."""
    if value.origin != NUMBER or not isinstance(value.content, int):
        return None
    return (value.content + (1 << 31)) % (1 << 32) - (1 << 31)


def _is_number(value: Value) -> bool:
    return value.origin == NUMBER


def _unfolded(call: SystemCall) -> SystemCall:
    if call.name == "socketcall" and 0 < (number := call.fixed(0) or 0) <= len(_SOCKET_CALLS):
        return SystemCall(_SOCKET_CALLS[number - 1], ())
    return call


@cache
def _wrappers() -> frozenset[str]:
    names = chain(*(table.values() for table in numberings().values()), *_VARIANTS.values())
    return frozenset(map(_letters, names)) - frozenset(map(_letters, _UNWRAPPED))


@lru_cache(maxsize=1 << 12)
def _letters(name: str) -> str:
    """So that `__libc_open64`, `open` and the decoder's `get_pid` are all known."""
    return re.sub(r"^_*(libc_)?|_|\d", "", _DECORATIONS.sub("", name.lower()))
