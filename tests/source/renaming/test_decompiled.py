import subprocess
from pathlib import Path

import pytest

from tests.source.renaming.conftest import needs, written

GHIDRA = """#include <stdio.h>
#include <stdlib.h>
int FUN_00401000(int param_1);
int (*PTR_FUN_00401000)(int) = FUN_00401000;
#define TWICE(x) FUN_00401000(FUN_00401000(x))
// 401000: using guessed type int FUN_00401000(int);
int FUN_00401000(int param_1) { int count = param_1; return count + 1; }
int FUN_00401020(int param_1) { puts("FUN_00401000 // it's"); return TWICE(param_1); }
int FUN_00401040(int param_1) { return PTR_FUN_00401000(param_1); }
int FUN_00401060(int param_1) { return FUN_00401040(FUN_00401020(param_1)); }
int main(void) { printf("%d", FUN_00401060(1)); }
"""
NAMES = {"FUN_00401000": "count", "FUN_00401020": "free", "FUN_00401040": "free"}
SHORT = """struct f1 { int f1; };
int §(int n) { return n; } // f1
int f2(int f1) { struct f1 s = {.f1 = f1}, *p = &s; goto f1; f1: return p->f1 + s. f1; }
int f3(int (*g)(int f1)) { int §(int); { int *f1 = 0; f1++; } return g(1) + §(2); }
int f4(int n) { while (n-->§(0)); return f3(§); }
"""


def test_a_function_is_renamed_wherever_it_is_meant():
    expected = GHIDRA.replace("FUN_00401000", "count_2").replace("PTR_count_2", "PTR_FUN_00401000")
    expected = expected.replace('"count_2', '"FUN_00401000').replace("FUN_00401020", "free_2")
    expected = expected.replace("FUN_00401040", "free_3").replace("\n", "\r\n")
    copy = written("a.c", GHIDRA.replace("\n", "\r\n"), lambda f: NAMES.get(f.name))
    assert copy.decode() == expected


@pytest.mark.parametrize("name", ["f1", "func1"])
def test_a_name_that_people_write_too_is_left_where_it_means_something_else(name):
    code = SHORT.replace("f1", name)
    copy = written("a.c", code.replace("§", name), lambda f: {name: "same"}.get(f.name))
    assert copy.decode() == code.replace("§", "same")


@needs("gcc")
def test_the_copy_compiles_and_does_the_same():
    Path("b.c").write_bytes(written("a.c", GHIDRA, lambda _: "exit"))
    outputs = []
    for file in ("a.c", "b.c"):
        subprocess.run(["gcc", "-Werror", file, "-o", "program"], check=True)
        outputs.append(subprocess.check_output("./program"))
    assert outputs[0] == outputs[1] and outputs[0].endswith(b"4")
    assert Path("b.c").read_text().count("int exit_") == 6
