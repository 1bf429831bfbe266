import subprocess
import sys
from pathlib import Path

import pytest

import heedful
from heedful import HeedfulError
from heedful.files.decoding import decode
from tests.conftest import names, run

SENTENCES = {
    "cp1251": "Возвращает количество строк в таблице и закрывает соединение",
    "koi8-r": "Возвращает количество строк в таблице и закрывает соединение",
    "euc-kr": "테이블의 행 수를 반환하고 데이터베이스 연결을 닫습니다",
    "shift_jis": "テーブルの行数を返して、データベースの接続を閉じます",
    "gbk": "返回表中的行数，然后关闭与数据库的连接",
    "cp1252": "Gibt die Größe der Tabelle zurück und schließt die Verbindung",
}
# Too little to detect, so only the name of the encoding can tell.
SHORT = "def ф(ж):\n    return __HOLE__\n".encode("mac_cyrillic")


@pytest.mark.parametrize("encoding", SENTENCES)
def test_a_sentence_tells_its_encoding(encoding):
    text = f"// {SENTENCES[encoding]}\nint size(void) {{ return rows; }}\n"
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("text", ['s = "[" +name+ "]" +ADw-;', "x = ~{<:Ky2;S{#,NpJ)l6HK!#~};"])
def test_ascii_is_not_taken_for_an_escaped_encoding(text):
    assert decode(text.encode()) == text


@pytest.mark.parametrize("word", ["Größe", "it\u2019s", "±0.1", "€5"])
def test_a_few_western_signs_are_not_taken_for_a_rare_code_page(word):
    text = f"// by {word}\nint add(int a, int b) {{\n  return a + b;\n}}\n"
    assert decode(text.encode("cp1252")) == text


def test_a_wrong_guess_leaves_the_code_readable():
    assert names("a.c", "/* 機能 */\nint size(void) {}".encode("shift_jis")) == ["size"]


def test_bytes_that_do_not_fit_the_encoding_are_an_error():
    with pytest.raises(HeedfulError, match=r"position 1.*--encoding"):
        decode(b"a\xe9b", "utf-8")


@pytest.mark.parametrize("encoding", ["cp9999", "base64"])
def test_an_unknown_encoding_is_one_error(encoding, project):
    result = run("name", project, "--encoding", encoding)
    assert result.exit_code == 2 and result.stderr.count(encoding) == 1


@pytest.mark.parametrize(
    "ask",
    [
        heedful.name,
        heedful.describe,
        lambda path, **how: heedful.search("return", path, **how),
    ],
    ids=["name", "describe", "search"],
)
def test_nothing_decoded_one_way_is_served_for_another(ask, tmp_path):
    (file := tmp_path / "a.py").write_bytes(SHORT)
    for encoding in ("mac_cyrillic", "cp1251", "mac_cyrillic"):
        assert [one.name for one in ask(file, encoding=encoding)] == [SHORT[4:5].decode(encoding)]


@pytest.mark.parametrize(
    "command",
    [
        "name",
        "name --check",
        "describe",
        "search size",
        "similar a.py:1",
        "complete",
        "complete --surprises",
        "vectors --output v.txt",
        "prepare --out out",
        "evaluate",
        "audit --model source-namer",
        "train name --out out",
    ],
)
def test_every_command_takes_the_encoding(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.py").write_bytes(SHORT)
    result = run(*command.split(), "a.py", "--encoding", "ascii")
    assert result.exit_code == 2 and "'ascii' codec" in result.stderr


def test_a_corpus_is_not_resumed_in_another_encoding(tmp_path):
    (file := tmp_path / "a.py").write_bytes(SHORT)
    heedful.prepare(file, out=tmp_path / "out", encoding="mac_cyrillic")
    with pytest.raises(HeedfulError, match="another encoding"):
        heedful.prepare(file, out=tmp_path / "out", encoding="cp1251")


def test_the_detector_is_not_loaded_to_open_a_model():
    script = "import sys, heedful.cli; heedful.analogy('open'); sys.exit('chardet' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
