"""The words that cannot name a function. Those that are special only elsewhere are not here."""

from __future__ import annotations

import keyword

_C = """alignas alignof asm auto bool break case char const constexpr continue default do double
    else enum extern false float for goto if inline int long nullptr register return short signed
    sizeof static static_assert struct switch thread_local true typedef typeof union unsigned void
    volatile while"""
_JAVASCRIPT = """arguments await break case catch class const continue debugger default delete do
    else enum eval export extends false finally for function if implements import in instanceof
    interface let new null package private protected public return static super switch this throw
    true try typeof var void while with yield"""  # as in a module, which is strict
_LISTS = {
    "c": f"{_C} restrict typeof_unqual",
    "cpp": f"""{_C} and and_eq bitand bitor catch char8_t char16_t char32_t class co_await co_return
        co_yield compl concept const_cast consteval constinit contract_assert decltype delete
        dynamic_cast explicit export friend mutable namespace new noexcept not not_eq operator or
        or_eq private protected public reinterpret_cast requires static_cast template this throw try
        typeid typename using virtual wchar_t xor xor_eq""",
    "csharp": """abstract as base bool break byte case catch char checked class const continue
        decimal default delegate do double else enum event explicit extern false finally fixed float
        for foreach goto if implicit in int interface internal is lock long namespace new null
        object operator out override params private protected public readonly ref return sbyte
        sealed short sizeof stackalloc static string struct switch this throw true try typeof uint
        ulong unchecked unsafe ushort using virtual void volatile while""",
    "go": """break case chan const continue default defer else fallthrough for func go goto if
        import interface map package range return select struct switch type var""",
    "java": """abstract assert boolean break byte case catch char class const continue default do
        double else enum extends false final finally float for goto if implements import instanceof
        int interface long native new null package private protected public return short static
        strictfp super switch synchronized this throw throws transient true try void volatile
        while""",
    "javascript": _JAVASCRIPT,
    "python": " ".join(keyword.kwlist),
    "rust": """Self abstract as async await become box break const continue crate do dyn else enum
        extern false final fn for gen if impl in let loop macro match mod move mut override priv pub
        ref return self static struct super trait true try type typeof unsafe unsized use virtual
        where while yield""",
    "typescript": _JAVASCRIPT,
}
KEYWORDS = {language: frozenset(words.split()) for language, words in _LISTS.items()}
