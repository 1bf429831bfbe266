import gzip
import json

import pytest

from heedful.text.corpus import TextOptions, read_examples, read_parallel, read_texts

ROWS = [("good", "Zoë liked it, a lot"), ("bad", "dull; slow"), ("good", "fine"), ("bad", "no")]


def read_labelled(path, **options):
    return read_examples([path], TextOptions(**options))


def refusal(path, **options):
    lines, (error,) = read_labelled(path, **options)
    assert not lines and error.path == path
    return error.message


def table(separator, header=("label", "text"), order=1):
    rows = [header, *ROWS] if header else ROWS
    quoted = ([f'"{c}"' if separator in c else c for c in row[::order]] for row in rows)
    return "".join(separator.join(row) + "\n" for row in quoted)


OBJECTS = [{"id": n, "text": text, "label": label} for n, (label, text) in enumerate(ROWS)]
FILES = {
    "a.txt": "".join(f"{label} {text}\n\n" for label, text in ROWS),
    "fasttext.txt": "".join(f"__label__{label} {text}\n" for label, text in ROWS),
    "tabs.txt": table("\t"),
    "a.csv": table(","),
    "semicolons.csv": table(";", order=-1),
    "declared.csv": "sep=;\n" + table(";"),
    "title.csv": "Reviews of 2026,\n,\n" + table(","),
    "title.tsv": "Reviews, by day\n\n" + table("\t", ("Mood", "What they said")),
    "headless.csv": table(",", None),
    "headless.tsv": table("\t", None, order=-1),
    "joined.csv": table(",").replace("good,fine", "label,text\ngood,fine"),
    "wide title.csv": "Export of reviews,2024-01-01\n" + table(","),
    "header.txt": "Label Text\n" + "".join(f"{label} {text}\n" for label, text in ROWS),
    "commas.txt": table(",", None),
    "a.jsonl": "".join(json.dumps(one) + "\n" for one in OBJECTS),
    "a.json": json.dumps(OBJECTS, indent=1),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252", "gzip"])
def test_every_form_reads_alike(name, encoding, tmp_path):
    text = FILES[name].replace("\n", "\r\n")
    path = tmp_path / (name + ".gz" * (encoding == "gzip"))
    path.write_bytes(gzip.compress(text.encode()) if encoding == "gzip" else text.encode(encoding))
    named = encoding if encoding == "cp1252" else None  # one accent cannot tell a code page
    lines, errors = read_labelled(str(path), encoding=named)
    assert ([(line.label, line.text) for line in lines], errors) == (ROWS, [])


def saved(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    return str(tmp_path / name)


def test_bad_rows_are_named_and_the_rest_kept(tmp_path):
    path = saved(tmp_path, "a.csv", table(",") + ",unlabelled\ngood,\nbad,one,too many\n1.0,x\n")
    lines, errors = read_labelled(path)
    assert [line.label for line in lines] == ["good", "bad", "good", "bad", "1"]
    assert sorted(error.line for error in errors) == [6, 7, 8]
    assert len(read_texts(path)) == 8


def test_a_quote_that_opens_a_text_swallows_nothing(tmp_path):
    rows = 'good\t"so good\nbad\t"dull" indeed\ngood\tfine\n'
    assert len(read_labelled(saved(tmp_path, "a.tsv", rows))[0]) == 3
    assert "line 2" in refusal(saved(tmp_path, "a.csv", 'label,text\ngood,"so good\nbad,dull\n'))


def test_an_unclear_label_column_must_be_named(tmp_path):
    rows = "".join(f"{n % 2},{n % 3},some text {n}\n" for n in range(12))
    path = saved(tmp_path, "a.csv", "shop,stars,words\n" + rows)
    assert "--target: one of shop, stars" in refusal(path)
    assert "no column 'mood'" in refusal(path, target="mood")
    assert read_labelled(path, target="Stars")[0][5][2:4] == ("some text 5", "2")


def test_blank_lines_keep_parallel_files_in_step(tmp_path):
    files = saved(tmp_path, "a", "x\n\ny\u2028z\nw\n\n\n"), saved(tmp_path, "b", "1\n2\n3\n4")
    pairs = [(source.text, target.text) for source, target in read_parallel(files, TextOptions())]
    assert pairs == [("x", "1"), ("y\u2028z", "3"), ("w", "4")]


@pytest.mark.parametrize(
    ("name", "text", "texts"),
    [
        ("a.csv", 'text\ngood, but long\n\n""\n"so, so"\n', ["good, but long", "", "", "so, so"]),
        (
            "a.csv",
            "1,great movie\n2,a dull movie\n3,fine\n",
            ["great movie", "a dull movie", "fine"],
        ),
        ("a.tsv", 'text\tlabel\n"great\t1\nbad\t0\n12"\t1\n', ['"great', "bad", '12"']),
        ("a.tsv", 'text\tlabel\n"two\nlines"\t1\nbad\t0\n', ["two\nlines", "bad"]),
        (
            "a.tsv",
            "comment\tnice one\nquestion\thow so\ncomment\t# no way\n",
            ["nice one", "how so", "# no way"],
        ),
        ("a.txt", "a man\rruns\na dog\n", ["a man runs", "a dog"]),
    ],
)
def test_no_row_is_lost_or_merged(name, text, texts, tmp_path):
    assert [line.text for line in read_texts(saved(tmp_path, name, text))] == texts


def test_unquoted_commas_and_odd_labels_make_no_classes(tmp_path):
    rows = "text,label\nhello, world,1\nfoo, bar,0\nbaz,1\nqux,NaN\nzip,0\nzap,[1]\n"
    lines, errors = read_labelled(saved(tmp_path, "a.csv", rows))
    assert [line.label for line in lines] == ["1", "0"] and len(errors) == 4
    rows = "first,second,label\na b c,d e f,1\ng h,i j,0\n"
    assert "--column" in refusal(saved(tmp_path, "a.csv", rows))


def test_spellings_of_a_label_are_one_class_across_files(tmp_path):
    first = "text,label\na,caf\xe9\nb,cafe\u0301\nc,#REF!\nd,good\ne,ND\nf,good\u200b\n"
    paths = saved(tmp_path, "a.csv", first), saved(tmp_path, "b.txt", "GOOD g\n")
    lines, errors = read_examples(paths, TextOptions())
    assert [line.label for line in lines] == ["caf\xe9"] * 2 + ["good"] * 3
    assert [error.line for error in errors] == [4, 6]
    assert read_examples(paths, TextOptions(), known=["Good"])[0][-1].label == "Good"


@pytest.mark.parametrize("header", ["text,label,split", "words,mood,Train/Test", "a,b,Dataset"])
def test_a_split_is_known_by_its_values(header, tmp_path):
    marks = ["Training", "TEST", "dev", "train", "", "spare"] * 2
    rows = "".join(f"some long text {n},{n % 2},{mark}\n" for n, mark in enumerate(marks))
    lines, errors = read_labelled(saved(tmp_path, "a.csv", f"{header}\n{rows}"))
    assert [line.split for line in lines] == ["train", "test", "validation", "train", "train"] * 2
    assert [line.label for line in lines] == list("01010") * 2
    assert [error.line for error in errors] == [7, 13]


@pytest.mark.parametrize(
    ("files", "splits"),
    [
        ({"a.csv": "train", "b.csv": "test"}, ["train", "test"]),
        ({"sst_train.csv": "", "dev.csv": "", "test2016.csv": ""}, ["train", "validation", "test"]),
        ({"test.csv": "", "b.csv": ""}, [None, None]),
        ({"train.csv": "", "latest.te.csv": ""}, [None, None]),
    ],
)
def test_a_file_may_hold_one_split(files, splits, tmp_path):
    paths = [saved(tmp_path, n, f"text,label,origin\nso,1,{mark}\n") for n, mark in files.items()]
    assert [line.split for line in read_examples(paths, TextOptions())[0]] == splits


def test_labels_that_are_spelled_like_splits_stay_labels(tmp_path):
    lines, _ = read_labelled(saved(tmp_path, "a.txt", "train by rail\ntest an exam\n"))
    assert [line[3:] for line in lines] == [("train", None), ("test", None)]


def test_half_of_a_surrogate_pair_never_reaches_a_tokenizer(tmp_path):
    cut = saved(tmp_path, "a.jsonl", json.dumps({"text": "\U0001f600 so \ud83d"}))
    assert read_texts(cut)[0].text == "\U0001f600 so ?"
    (tmp_path / "a.txt").write_bytes(b"# coding: raw_unicode_escape\n\xc3\xa9 \\ud83d\n")
    assert read_texts(str(tmp_path / "a.txt"))[1].text == "\xe9 \\ud83d"


@pytest.mark.parametrize(
    ("name", "text", "count"),
    [
        ("a.txt", "a\n" + "\r" * 500_000 + "b", 2),
        ("a.tsv", "text\tlabel\n" + 'a"\t"b\n' * 30_000, 30_000),
        ("a.csv", "text," + ",".join(map(str, range(100_000))) + "\na,b\n", 1),
    ],
    ids=["returns", "stray quotes", "columns"],
)
def test_long_runs_are_read_in_one_pass(name, text, count, tmp_path):
    """Each would take minutes if the time grew with the square of the length."""
    assert len(read_texts(saved(tmp_path, name, text))) == count
