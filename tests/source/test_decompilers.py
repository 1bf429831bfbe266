"""Source in the manner of each real tool reads as the same code without the tool's noise."""

import pytest

from heedful.source.placeholders.decompilers import as_written
from heedful.source.placeholders.kinds import SourceKind
from heedful.source.reading.reader import read_source
from tests.conftest import read

GHIDRA = """/* WARNING: Removing unreachable block (ram,0x00401a3f) */
undefined4 __fastcall FUN_00401000(undefined8 param_1)
{
  long in_FS_OFFSET; undefined1 auStack_28 [8]; code *pcVar1;
  __printf_chk(1, s_Door_open_00402af0, CONCAT44(unaff_retaddr, param_1));
  if (local_10 != *(long *)(in_FS_OFFSET + 0x28)) {
                    /* WARNING: Subroutine does not return */
    __stack_chk_fail();
  }
}"""
IDA = """//----- (00401000) ------------------------
int __usercall __noreturn sub_401000@<eax>(_DWORD *a1@<ecx>, double a2@<st0>)
{
  int result; // eax
  _BYTE v3[8]; // [esp+4h] [ebp-Ch] BYREF
  LOBYTE(result) = (*(int (__thiscall **)(_DWORD *))(*a1 + 4))(a1);
  qmemcpy(v3, aDoorOpen, 8); // mine
  JUMPOUT(0x401A3F);
}"""
BINARY_NINJA = """00401000  int32_t __convention("regparm") sub_401000(char* arg1 @ edi) __pure

00401000  {
0040100b      void* fsbase;
00401012      bool cond:0 = !arg1;
0040101e      __builtin_strcpy(&data_404028, "WARNING: undefined4");
0040102a      /* no return */
00401000  }
"""
JADX = """/* renamed from: shop.j0 */
/* loaded from: classes2.dex */
class C0127j0 implements InterfaceRunnableC0135n0 {
    /* JADX WARN: Type inference failed for: r0v1 */
    /* JADX INFO: Access modifiers changed from: private */
    public /* synthetic */ void m1234a0(String str, byte[] bArr, kqx kqxVar) {
        C0142q c0142q = kqx.f1234b0; c0142q.flush();
        throw new UnsupportedOperationException("Method not decompiled: shop.j0.a():void");
    }
}"""


@pytest.mark.parametrize(
    ("path", "code", "words"),
    [
        ("game.c", GHIDRA, "int char void printf door open"),
        ("game.c", IDA, "int double char memcpy door open mine"),
        ("game.cpp", IDA, "int double char memcpy door open mine"),
        ("game.c", BINARY_NINJA, "int t char void bool strcpy warning undefined"),
        ("game.c", "int __thiscall sub_401000(void *this) { return *(_DWORD *)this; }", "int void"),
        ("game.c", "byte DAT_EXTMEM_0aa1; void FUN_CODE_0a2f(void) { DAT_INTMEM_3a = 1; }", "void"),
        ("game.c", "void FUN_1008_0a2f(int param_1) { DAT_1008_4f2d = 1; }", "void int"),
        (
            "game.c",
            "void Unwind_1004b8a1(void) { int unaff_EBP; /* at 1004b8af */ }",
            "void int at",
        ),
        ("C0127j0.java", JADX, "string byte flush"),
        ("b1.java", "class b1 { int c(b1 b1Var) { return size; } }", "int size"),
        ("zzbe.java", "class zzbe { int zzd(zzbw zzbw2) { return size; } }", "int size"),
    ],
)
def test_only_the_programs_own_words_are_read(path, code, words):
    functions = read_source(path, code.encode())
    (function,) = functions
    assert function.kind and function.is_placeholder and not functions.unparsed
    assert set(function.features.words) == set(words.split())


@pytest.mark.parametrize("code", [GHIDRA, IDA, BINARY_NINJA])
def test_places_and_excerpts_are_those_of_the_text(code):
    code = "// é\n" + code
    assert len(as_written(code.encode(), "c")) == len(code.encode())
    (function,) = read_source("a.c", code.encode(), excerpts=True)
    assert code.splitlines()[function.line - 1][function.column - 1 :].startswith(function.name)
    assert function.excerpt[1] in code


def test_a_programmer_means_every_word():
    code = "// WARNING: slow\n_DWORD __fastcall low(_DWORD width) { return LOBYTE(width); }"
    (function,) = read("bits.c", code)
    assert function.kind is SourceKind.ORDINARY
    assert {"warning", "dword", "lobyte", "bits"} <= set(function.features.words)


def test_a_decompilers_signature_makes_a_few_short_names_placeholders():
    code = "class Clock { void eG() { this.fw(); } void onDraw() { Log.d(TAG); Log.e(TAG); } }"
    signed = "// Decompiled by Procyon v0.5.30\n" + code
    assert [one.is_placeholder for one in read("Clock.java", code)] == [False, False]
    assert [one.is_placeholder for one in read("Clock.java", signed)] == [True, False]
    kept = signed.replace("eG", "tick").replace("fw", "wind")
    assert {one.kind for one in read("Clock.java", kept)} == {SourceKind.ORDINARY}


def script(count, more=""):
    return "".join(
        f"function {'tn'[i // 26]}{chr(97 + i % 26)}(e,r){{return e{more}}}" for i in range(count)
    )


def test_only_a_modules_name_says_something_of_its_functions():
    assert set(read("slugify-BePA97H0.js", script(2))[0].features.words) == {"slugify"}
    assert "slugify" not in read("slugify.js", script(50))[0].features.words


def test_closures_properties_are_placeholders_among_many_that_it_kept():
    kept = "".join(f".width{i}" for i in range(80))
    mangled = "".join(f".{letter}b" for letter in "ABCDEFGHIJKLMN")
    assert set(read("a.js", script(2, mangled + kept))[0].features.words) == {"width"}
