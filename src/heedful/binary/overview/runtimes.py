"""The libraries that a compiler brings, and the signs of their code."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from heedful.binary.facts.provenance import ENTRY
from heedful.binary.formats.image import RUST
from heedful.binary.overview.start_up import reached
from heedful.binary.program import Program, Routine
from heedful.binary.recognition.recogniser import Likeness

MSVC, MINGW = "msvc-runtime", "mingw-w64"
C_LIBRARIES = ("glibc", "uclibc", "musl", MINGW, MSVC)
# In log-odds.
_SYSTEM_CALL, _IMPORT, _BEFORE_MAIN, _LINKED_FIRST, _LINKED_EARLY = 1.0, 3.0, 3.0, 12.0, 1.0
_EARLY, _KNOWN = 12, 0.3  # functions from the entry point on; a match that speaks for a library
# Programs seldom call these themselves. Even one that imports its runtime has the start-up code.
_OF_THE_RUNTIME = frozenset(
    """InitializeSListHead RtlCaptureContext RtlLookupFunctionEntry RtlVirtualUnwind RtlUnwind
    RtlUnwindEx RtlPcToFileHeader UnhandledExceptionFilter IsProcessorFeaturePresent EncodePointer
    DecodePointer InterlockedFlushSList IsValidCodePage GetOEMCP GetCPInfo GetStringTypeW HeapSize
    LCMapStringW EnumSystemLocalesW IsValidLocale FreeEnvironmentStringsW GetConsoleCP
    IsDBCSLeadByteEx _initterm _initterm_e _amsg_exit __set_app_type _set_app_type __getmainargs
    __wgetmainargs _initialize_onexit_table _execute_onexit_table _register_onexit_function
    _seh_filter_dll _seh_filter_exe _configure_narrow_argv __setusermatherr __dllonexit _XcptFilter
    ___lc_codepage_func ___mb_cur_max_func __iob_func SetHandleCount""".split()  # noqa: SIM905
)
# MSVC's runtime calls these too, and nothing else.
_ALSO_OF_MSVC = re.compile(
    r"""(Enter|Leave|Delete|Initialize|TryEnter)CriticalSection\w* | [FT]ls\w+ | Heap\w+
    | \w*SRW\w+ | Interlocked\w+ | Rtl\w+ | [GS]etLastError | GetCurrent\w+
    | GetModule(Handle|FileName)\w+ | GetProcAddress | (Load|Free)Library\w*
    | MultiByteToWideChar | WideCharToMultiByte | Sleep
    | \w*Console(W|Mode|CP|OutputCP|CtrlHandler|A) | [GS]etStdHandle | GetFileType
    | GetFileSizeEx | (Read|Write)File | CreateFile[AW] | CloseHandle | SetFilePointer\w*
    | FlushFileBuffers | GetACP | SetEndOfFile | Find(First|Next)File\w+ | FindClose
    | \w+Environment\w+ | GetCommandLine[AW] | GetStartupInfo[AW] | (Exit|Terminate)Process
    | \w+Thread | RaiseException | IsDebuggerPresent | SetUnhandledExceptionFilter
    | GetProcessHeap | GetSystem(Time\w+|Info) | QueryPerformance\w+
    | \w*(Locale|LCID|LCMap|CompareString|StringType|Format|TimeZone|Condition|InitOnce)\w*
    | GetTickCount\w* | Virtual(Query|Protect|Alloc|Free) | OutputDebugString[AW]
    | GetVersion\w* | \w+Event(W)? | WaitForSingleObjectEx | _\w+ | mem\w+ | malloc | free
    | exit | abort | terminate""",
    re.VERBOSE,
)


class Runtimes(NamedTuple):
    c: str | None  # None if nothing of it is linked in
    cpp: str
    implied: tuple[str, ...]  # those that must be there


def runtimes_of(program: Program, recognised: Collection[str]) -> Runtimes:
    provenance = program.facts.provenance
    shown = set(provenance.messages.values())
    if program.language.startswith("pe-"):
        if MINGW in shown or (provenance.compiler or "").startswith("GCC"):
            return Runtimes(MINGW, "libstdc++", (MINGW,))
        return Runtimes(MSVC, MSVC, (MSVC,))
    is_apple = program.language.startswith("macho-")
    uses_llvms = "libc++" in shown or any("libc++." in one for one in provenance.needed)
    cpp = "libc++" if is_apple or uses_llvms else "libstdc++"
    if is_apple or provenance.needed or program.exports:
        return Runtimes(None, cpp, ())
    c = next((one for one in C_LIBRARIES[:3] if one in shown), None)
    c = c or ("musl" if "musl" in recognised else "libc")  # a small program has none of its text
    return Runtimes(c, cpp, (c, "libgcc") if c == "glibc" else (c,))


def linking_votes(
    program: Program, likenesses: Sequence[Likeness | None], c: str | None
) -> dict[int, list[tuple[str | None, float]]]:
    """GCC links the start-up files, the author's objects and then the libraries.

    It puts `main` elsewhere, so the runtime on both sides would swallow a small program.
    """
    addresses, ways_in = [one.address for one in program.routines], program.facts.provenance.ways_in
    entry = next((n for n, at in enumerate(addresses) if ways_in.get(at) == ENTRY), None)
    if c in (None, MSVC) or entry is None or program.main is None:
        return {}
    before_main = reached(program, addresses[entry], barred=program.main)
    from_main = reached(program, program.main) - before_main
    votes: dict[int, list[tuple[str | None, float]]] = {}
    if c == MINGW and program.written_in != RUST:  # whose `main` is called by its library
        votes = {at: [(c, _BEFORE_MAIN)] for at in before_main}
    early = zip(addresses[entry:][:_EARLY], likenesses[entry:], strict=False)
    own = [at for at, one in early if at in from_main and not (one and one.confidence >= _KNOWN)]
    return votes | {at: [(None, _LINKED_FIRST if at == own[0] else _LINKED_EARLY)] for at in own}


def runtime_votes(program: Program, routine: Routine, c: str | None) -> Iterator[tuple[str, float]]:
    if c and routine.address in program.facts.system_calls:
        yield c, _SYSTEM_CALL
    if c in (MSVC, MINGW):
        used = {*routine.imported_data, *(site.callee for site in routine.calls)}
        yield c, _IMPORT * min(2, len(used & _OF_THE_RUNTIME))
        others = (one for one in used - _OF_THE_RUNTIME if isinstance(one, str))
        if c == MSVC and not all(map(_ALSO_OF_MSVC.fullmatch, others)):
            yield c, -_IMPORT
