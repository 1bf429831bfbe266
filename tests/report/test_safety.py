import csv
from html.parser import HTMLParser

import pytest

from heedful import Error, Evidence, Function, Suggestion
from heedful.report.page import page
from heedful.report.tables import csv_lines
from heedful.report.text import text
from tests.report.samples import excerpt


def records(content):
    evidence = (Evidence(text="size", weight=0.5, source=content, line=1),)
    function = Function(
        path=content,
        language="python",
        name=content,
        line=1,
        column=1,
        scope=content,
        suggestions=(Suggestion(name=content, words=("size",), confidence=0.5),) * 2,
        confident=False,
        evidence=evidence,
        excerpt=excerpt(f"{content} get_size({content[::-1]})", evidence),
    )
    return [function, Error(path=content, message=content)]


class Page(HTMLParser):
    def __init__(self, records):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed("".join(page(records)))

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, attributes))

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("hostile", ["</script><img src=x>", "<!--", "\"' onload='x", "&lt;</pre>"])
def test_hostile_text_shows_literally_and_adds_no_markup(hostile):
    shown, harmless = Page(records(hostile)), Page(records("benign"))
    assert shown.elements == harmless.elements
    assert shown.text.count(hostile) == harmless.text.count("benign")


def test_the_page_shades_attended_words_and_needs_nothing_else():
    html = "".join(page(records("benign")))
    assert 'get_<mark class="s5" title="50%">size</mark>(' in html
    assert not any(mark in html for mark in ("src=", "url(", "@import"))
    assert html.count("href=") == html.count('href="#')


@pytest.mark.parametrize("findings", [False, True])
def test_controls_never_reach_a_terminal(findings):
    output = "".join(text(records("\x1b]0;x\x07\r\x85\u202e\u2066"), findings=findings))
    assert output.isascii() and output.replace("\n", "").isprintable()


@pytest.mark.parametrize("formula", ["=1+1", "+1+A1", "-1-A1", "@SUM(A1)", " =1"])
def test_cells_stay_text_in_a_spreadsheet(formula):
    (row,) = csv.DictReader(csv_lines(records(formula)))
    assert row["path"] == row["name"] == row["suggestion"] == "'" + formula


def test_a_masked_name_is_underlined_and_its_words_are_shaded_only_elsewhere():
    function = records("size")[0]
    html = "".join(page([function]))
    assert '<u>size</u> get_<mark class="s5" title="50%">size</mark>(ezis)</pre>' in html
