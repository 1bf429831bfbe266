"""Every kind of page, in headless Chromium."""

import os
import shutil
from functools import cache
from pathlib import Path
from typing import get_args

import pytest
from playwright.sync_api import sync_playwright

from heedful.records import Record
from heedful.report.page import page
from tests.conftest import run
from tests.report.samples import samples

MARKUP = (
    "\"' onload='ran=1' ></script></style></title></pre></svg><script>ran=1</script>"
    "<img src=x onerror=ran=1>&lt;<!--"
)
HOSTILE = "\u202e\u2066\0\x1b[1m\r\x85\udc80" + MARKUP, '<i>"\u202e&'
SHOWN = r"\u202e\u2066\x00\x1b[1m\r\x85\udc80" + MARKUP, r'<i>"\u202e&'
# As long as the hostile text, so that drawings have the same measures.
BENIGN = "§" * len(SHOWN[0]), "¤" * len(HOSTILE[1])
PAGES = list(samples(*BENIGN))

ADDRESS = "http://report.invalid/"  # answered by `Tab`, and never looked up
ELEMENTS = """[...document.querySelectorAll('*')].map(
    one => [one.localName, one.childElementCount, ...[...one.attributes].map(a => a.name + a.value)]
    .join(' '))"""
TEXT = "document.body.textContent"
CONTRAST = Path(__file__).with_name("contrast.js").read_text()


@cache
def html(name, texts=HOSTILE):
    kind, records = samples(*texts)[name]
    return "".join(page(records, kind=kind, findings=name == "findings"))


class Tab:
    """Shows one page at a time, and notes whatever else that page asks for or is refused."""

    def __init__(self, browser):
        self.page = browser.new_page(reduced_motion="reduce")
        self.page.route("**/*", self._answer)
        self.page.on("console", lambda message: self.complaints.append(message.text))
        self.page.on("pageerror", lambda error: self.complaints.append(error.message))
        self.ask = self.page.evaluate

    def show(self, content, theme="light", width=1200):
        self.content, self.requests, self.complaints = content, [], []
        self.page.emulate_media(color_scheme=theme)
        self.page.set_viewport_size({"width": width, "height": 900})
        self.page.goto(ADDRESS)

    def settle(self):
        """Cards are built a frame after they come into view."""
        self.ask("async () => { for (const _ of '123') await new Promise(requestAnimationFrame) }")

    def unfold(self):
        self.ask("document.querySelectorAll('.fold').forEach(one => { one.open = true })")
        self.settle()

    def _answer(self, route):
        if route.request.url == ADDRESS:
            route.fulfill(body=self.content, content_type="text/html")
        else:
            self.requests.append(route.request.url)
            route.abort()


@pytest.fixture(scope="module")
def tab():
    programs = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    if not (program := next(filter(None, programs), None)):
        pytest.skip("no Chromium on PATH")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # where its sandbox cannot start
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program,
            chromium_sandbox=not is_root,
            args=["--disable-gpu", "--disable-quic"],
        )
        yield Tab(browser)
        browser.close()


def test_the_samples_have_every_type_of_record():
    types = {type(one) for _, records in samples(*BENIGN).values() for one in records}
    assert types == set(get_args(Record))


@pytest.mark.parametrize("name", PAGES)
def test_hostile_text_shows_literally_and_does_nothing(tab, name):
    tab.show(html(name, BENIGN))
    tab.unfold()
    elements, text = tab.ask(ELEMENTS), tab.ask(TEXT)
    tab.show(html(name))
    tab.unfold()
    assert tab.ask(ELEMENTS) == elements
    assert tab.ask(TEXT) == text.replace(BENIGN[0], SHOWN[0]).replace(BENIGN[1], SHOWN[1]) != text
    assert tab.ask("window.ran") is None
    assert tab.ask("document.scripts.length") == tab.page.locator("nav").count()
    assert tab.requests == tab.complaints == []


@pytest.mark.parametrize("name", PAGES)
def test_text_is_legible_in_both_themes_and_fits_a_phone(tab, name):
    tab.show(html(name), width=360)
    tab.unfold()
    backgrounds = set()
    for theme in ("light", "dark"):
        tab.page.emulate_media(color_scheme=theme)
        assert tab.ask(CONTRAST, 4.5) == []
        backgrounds.add(tab.ask("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2
    # A card clips what overflows it, so each must fit too.
    assert not tab.ask("""[...document.querySelectorAll('html, article')]
        .some(one => one.scrollWidth > one.clientWidth)""")


@pytest.mark.parametrize("name", ["errors", "executable"])
def test_the_policy_would_stop_markup_that_slipped_through(tab, name):
    intruder = """<script>ran=1</script><img src=a onerror=ran=1><link rel=stylesheet href=b>
        <iframe src=c></iframe><p style="background:url(d)">x</p><style>h1{display:none}</style>"""
    tab.show(intruder)
    assert tab.ask("window.ran") and len(tab.requests) == 4
    tab.show(html(name) + intruder)
    assert not tab.ask("window.ran") and not tab.requests and tab.page.is_visible("h1")


@pytest.mark.parametrize("width", [360, 1200])
def test_choosing_a_head_shows_its_audit_clear_of_the_map(tab, width):
    tab.show(html("audit"), width=width)
    tab.page.locator("label").nth(15).click()
    assert tab.page.locator("section:visible").inner_text().startswith("layer 1, head 3")
    assert tab.ask("""() => {
        const text = document.querySelector(':has(:checked) + section').getBoundingClientRect();
        return [...document.querySelectorAll('label b')].map(one => one.getBoundingClientRect())
            .every(cell => cell.right <= text.left || cell.bottom <= text.top);
    }""")


def test_choosing_a_head_enlarges_its_attention_alone(tab):
    tab.show(html("continuation"))
    tab.page.get_by_title("layer 0, head 2").click()
    enlarged = tab.ask("""[...document.querySelectorAll('label i')]
        .filter(one => getComputedStyle(one, '::after').backgroundImage.includes('data:'))
        .map(one => one.parentElement.title)""")
    assert enlarged == ["layer 0, head 2"]


def test_a_hostile_file_reaches_the_page_as_it_was_written(tab, tmp_path):
    code, file = f"def add(a, b):\n    return a + b  # {MARKUP}", tmp_path / "<img src=x>.py"
    file.write_text(code)
    tab.show(run("name", file, "--format", "html").stdout)
    assert tab.page.text_content("h2") == str(file)
    assert tab.page.text_content(".numbers + pre") == code
    assert tab.requests == tab.complaints == []
