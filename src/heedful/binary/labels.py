"""From a symbol to the name that a programmer wrote, and from that name to its words."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from heedful.binary.demangling import MANGLED, qualified
from heedful.naming.words import Words, split_words

# The C runtimes add these to every program, so naming them proves nothing: those of glibc and
# musl, then MinGW's, MSVC's and macOS's.
STARTUP = frozenset(
    """_start _init _fini frame_dummy register_tm_clones deregister_tm_clones call_gmon_start
    __do_global_dtors_aux __do_global_ctors_aux __libc_csu_init __libc_csu_fini
    _dl_relocate_static_pie call_weak_fn __wrap_main _start_c __do_init __do_fini
    __x86.get_pc_thunk.ax __x86.get_pc_thunk.bx __x86.get_pc_thunk.cx __x86.get_pc_thunk.dx
    __x86.get_pc_thunk.si __x86.get_pc_thunk.di __x86.get_pc_thunk.bp __stack_chk_fail_local

    mainCRTStartup WinMainCRTStartup DllMainCRTStartup __tmainCRTStartup __DllMainCRTStartup
    _CRT_INIT pre_c_init pre_cpp_init __main __do_global_ctors __do_global_dtors _setargv
    __gcc_register_frame __gcc_deregister_frame register_frame_ctor __dyn_tls_init __dyn_tls_dtor
    __tlregdtor _matherr __report_error mark_section_writable _pei386_runtime_relocator
    __mingw_invalidParameterHandler __mingw_raise_matherr __mingw_setusermatherr _fpreset fpreset
    _gnu_exception_handler __mingwthr_run_key_dtors ___w64_mingwthr_add_key_dtor
    ___w64_mingwthr_remove_key_dtor __mingw_TLScallback _ValidateImageBase _FindPESection
    _FindPESectionByName __mingw_GetSectionForAddress __mingw_GetSectionCount _FindPESectionExec
    _GetPEImageBase _IsNonwritableInCurrentImage __mingw_enum_import_library_names ___chkstk_ms

    wmainCRTStartup wWinMainCRTStartup _DllMainCRTStartup __scrt_common_main_seh
    pre_c_initialization post_pgo_initialization pre_cpp_initialization dllmain_dispatch
    dllmain_crt_dispatch dllmain_crt_process_attach dllmain_crt_process_detach
    __security_init_cookie __security_check_cookie __report_gsfailure __raise_securityfailure
    __GSHandlerCheck __GSHandlerCheckCommon __isa_available_init _RTC_Initialize _RTC_Terminate
    __scrt_acquire_startup_lock __scrt_release_startup_lock __scrt_initialize_crt
    __scrt_uninitialize_crt __scrt_initialize_onexit_tables __scrt_fastfail
    __scrt_is_nonwritable_in_current_image __scrt_initialize_type_info __chkstk
    _guard_dispatch_icall_nop _guard_check_icall_nop

    __clang_call_terminate dyld_stub_binding_helper _dyld_func_lookup""".split()  # noqa: SIM905
)
_SUFFIXES = re.compile(
    r"(\.(\d+|isra|part|constprop|lto_priv|localalias|llvm|resolver|default|avx\w*))+$"
)
_NOBODYS = re.compile(r"_GLOBAL__|OUTLINED_FUNCTION_|.*\.cold")
# A closure, as each compiler writes one, and the helpers that MSVC puts in quotes.
_UNNAMED = re.compile(r"[{`']|<lambda|\$_\d")
_BEFORE_OPERATOR = re.compile(r"::(?=operator\b(?!::))")  # whose type may have scopes of its own
_ARGUMENTS = re.compile(r"(?<!^[-+])\[.*\]|^[^\[]*/")  # of a Go function, and its package's path


def shown(symbol: str) -> str:
    """Demangled, with its template arguments and with the compiler's suffixes, such as `.cold`."""
    stem, suffix = _parted(symbol)
    return (qualified(stem) or stem) + suffix


@lru_cache(maxsize=1 << 14)
def label(symbol: str) -> str | None:
    """Demangled and qualified, without template arguments and the compiler's suffixes.

    None for a cold fragment, a closure, or anything else that nobody named.
    """
    if _NOBODYS.match(symbol):
        return None
    if name := qualified(_parted(symbol)[0], templates=False):
        return name if is_named(name) else None
    if symbol.startswith(("_Z", "?")):
        return None
    return _SUFFIXES.sub("", symbol).removeprefix("__GI_") or None


def labels(symbols: Iterable[str]) -> tuple[str, ...]:
    """The labels of one address. The public one comes first: `puts`, then `_IO_puts`."""
    found = set(filter(None, map(label, symbols)))
    return tuple(sorted(found, key=lambda name: (underscores(name), len(name), name)))


def is_named(name: str) -> bool:
    return not _UNNAMED.search(name)


def underscores(name: str) -> int:
    return len(name) - len(name.lstrip("_"))


def parts_of(name: str) -> list[str]:
    """A label's scopes, and then its own name."""
    if "::" not in name:
        return _ARGUMENTS.sub("", name).split(".")
    scopes, *operator = _BEFORE_OPERATOR.split(name, maxsplit=1)
    return scopes.split("::") + operator


@lru_cache(maxsize=1 << 14)
def words_of(name: str) -> Words:
    """Those of a label's own name, after those of its class or of the namespace around it.

    Outer namespaces would outweigh both, and a constructor's words count once.
    """
    *scope, own = map(split_words, parts_of(name)[-2:])
    return own if scope in ([], [own]) else scope[0] + own


def _parted(symbol: str) -> tuple[str, str]:
    """Rust's older scheme has dots of its own, in pairs."""
    suffix = re.search(r"(?<!\.)(\.[a-z_]*\d*)+$", symbol) if MANGLED.match(symbol) else None
    return (symbol[: suffix.start()], suffix[0]) if suffix else (symbol, "")
