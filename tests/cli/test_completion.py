"""Completion, through the protocol that Click's scripts for bash, zsh and fish speak."""

import os
import shutil
import subprocess
import sysconfig

import pytest

from tests.conftest import run


def offered(line, shell="bash"):
    words = line.split(" ")
    variables = {
        "_HEEDFUL_COMPLETE": f"{shell}_complete",
        "COMP_WORDS": f"heedful {line}",
        "COMP_CWORD": words[-1] if shell == "fish" else str(len(words)),
    }
    return run(prog_name="heedful", env=variables).stdout.split()


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("na", ["plain,name"]),
        ("graph b", ["plain,bottlenecks"]),
        ("name --ch", ["plain,--check"]),
        ("name --format s", ["plain,sarif"]),
        ("lab co", ["plain,counting"]),
        ("name sr", ["file,sr"]),
        ("name a.py b", ["file,b"]),
        ("name --output r", ["file,r"]),
        ("search wor", []),
        ("search words sr", ["file,sr"]),
        ("translate t", ["file,t"]),
        ("graph predict m", ["file,m"]),
        ("train name src --out m", ["dir,m"]),
        ("name --model b", ["dir,b", "plain,binary-namer"]),
        ("train name src --from source-n", ["dir,source-n", "plain,source-namer"]),
        ("translate --model s", ["dir,s"]),
    ],
)
def test_what_is_offered(line, wanted):
    assert offered(line) == wanted


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_other_shells_get_the_same(shell):
    assert "binary-namer" in " ".join(offered("name --model b", shell))
    script = run(prog_name="heedful", env={"_HEEDFUL_COMPLETE": f"{shell}_source"}).stdout
    assert f"_HEEDFUL_COMPLETE={shell}_complete" in script


@pytest.mark.skipif(not shutil.which("bash"), reason="no bash on PATH")
def test_bash_completes_without_importing_torch():
    script = """
        eval "$(_HEEDFUL_COMPLETE=bash_source heedful)"
        COMP_WORDS=(heedful name --model b) COMP_CWORD=3
        _heedful_completion heedful
        echo "${COMPREPLY[@]}"
    """
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    variables = os.environ | {"PATH": path, "PYTHONPROFILEIMPORTTIME": "1"}
    result = subprocess.run(["bash", "-c", script], env=variables, capture_output=True, text=True)
    assert result.stdout == "binary-namer\n"
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "click" in imported and not imported & {"torch", "numpy"}
