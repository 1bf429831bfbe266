"""The index, the filters and the links of a page of functions, in Chromium."""

from dataclasses import replace

import pytest

import heedful as h
from heedful.report.page import page
from tests.binary.conftest import build  # noqa: F401 (a fixture)
from tests.conftest import run
from tests.report.samples import samples
from tests.report.test_browser import MARKUP, tab  # noqa: F401 (a fixture)


def function(address, name, confidence=0.9, **fields):
    best = h.Suggestion(name=name, words=(), confidence=confidence, reason="decoded")
    usual = {"path": "program", "language": "elf-x86", "name": None, "size": 16, "evidence": ()}
    sure = {"suggestions": (best,), "confident": confidence >= 0.5}
    return h.Function(address=address, **sure, **usual | fields)


def program(more=0):
    overview = replace(samples("a", "b")["overview"][1][1], main=0x3000)
    carried = h.Excerpt(attention=(), overview=overview)
    return [
        function(0x1000, "stub", 0.2, size=4, excerpt=carried),
        function(0x1800, "table", size=900, strings=("a <b> & 'c'", MARKUP)),
        function(0x2000, "dial", 0.6, topics=("network",), callers=(0x3000,), callees=(0x5000,)),
        function(0x3000, "main", callees=(0x2000, 0x9999)),
        function(0x4000, "inflate", library="zlib"),
        *(function(0x10000 + n, f"other_{n}", library="glibc") for n in range(more)),
        function(0x5000, "connect", library="glibc", topics=("network",), callers=(0x2000,)),
    ]


@pytest.fixture
def view(tab):  # noqa: F811
    yield tab
    assert tab.requests == tab.complaints == []


def show(view, records, kind="function"):
    view.show("".join(page(records, kind=kind)))


def seen(view, selector):
    view.settle()
    visible = "all => all.filter(one => one.checkVisibility()).map(one => one.textContent)"
    return view.page.locator(selector).evaluate_all(visible)


def is_on_top(view, title):
    card = view.page.locator("article.current", has=view.page.locator(f"h3:text-is('{title}')"))
    card.wait_for(timeout=30_000)
    view.settle()
    return 0 <= card.bounding_box()["y"] < view.page.viewport_size["height"] - 50


def test_it_opens_on_the_overview_and_then_reads_from_main_with_libraries_folded(view):
    show(view, program())
    assert view.page.locator("article").first.get_attribute("class") == "overview"
    assert seen(view, "article h3") == ["main", "dial", "table", "sub_1000"]
    assert seen(view, "nav .row code") == ["main", "dial", "table", "stub?"]
    assert seen(view, "main .fold > summary") == ["Own code4", "zlib1", "glibc1"]
    view.page.click("main summary:has-text('zlib')")
    assert seen(view, "article h3")[-1] == "inflate"


@pytest.mark.parametrize(
    ("field", "value", "names"),
    [
        ("words", "DIAL", ["dial"]),  # and not the functions that link to it
        ("words", "0x00001800", ["table"]),
        ("words", "'c' <b> &", ["table"]),
        ("words", "nowhere", []),
        ("least", "0.7", ["main", "table", "inflate", "connect"]),
        ("status", "unsure", ["stub?"]),
        ("topics", "network", ["dial", "connect"]),
    ],
)
def test_each_filter_narrows_the_index_and_the_cards(view, field, value, names):
    show(view, program())
    choose = view.page.select_option if field in ("status", "topics") else view.page.fill
    choose(f"#{field}", value)
    assert seen(view, "nav .row code") == names and len(seen(view, "article")) == len(names)
    assert view.page.text_content("output") == f"{len(names)} of 6"
    choose(f"#{field}", "")
    assert len(seen(view, "article.split")) == 4


def test_names_only_passes_over_strings(view):
    show(view, program())
    view.page.keyboard.type("/script")
    assert seen(view, "article h3") == ["table"]
    view.page.check("#names")
    assert seen(view, "article h3") == []


def test_links_reach_what_is_folded_filtered_or_far_and_few_cards_are_built(view):
    show(view, program(more=2000))
    view.page.fill("#words", "dial")
    view.page.click(".links a:has-text('connect')")
    assert is_on_top(view, "connect")
    view.page.fill("#words", "")
    view.page.click("nav .row:has-text('dial')")
    view.page.click(".current .links a:has-text('connect')")
    assert is_on_top(view, "connect") and seen(view, ".row.current code") == ["connect"]
    assert view.ask("document.querySelectorAll('article, .row').length") < 400
    view.page.go_back()
    assert is_on_top(view, "dial")


def test_without_scripts_every_card_is_there(view):
    context = view.page.context.browser.new_context(java_script_enabled=False)
    plain = context.new_page()
    plain.set_content("".join(page(program())))
    assert plain.locator("article h3:visible").all_text_contents()[:2] == ["main", "dial"]
    assert plain.locator("article.split").count() == 6 and not plain.is_visible("nav")
    context.close()


def test_a_diff_shows_what_changed_and_folds_the_rest(view):
    kind, records = samples("text", "t")["pairs"]
    show(view, records, kind)
    assert seen(view, "main .fold > summary") == ["Changed1", "Added1", "Removed1", "Same1"]
    assert len(seen(view, "article.split")) == 3 and "+ string" in seen(view, ".differences span")


def test_source_is_listed_by_file(view, tmp_path):
    for name in "a", "b":
        (tmp_path / f"{name}.py").write_text(f"def {name}_sum(x):\n    return x + {name}_base\n")
    view.show(run("name", tmp_path, "--format", "html").stdout)
    assert seen(view, "nav .row code") == ["a_sum", "b_sum"]
    view.page.fill("#words", "b_base")
    assert seen(view, "main h2") == [str(tmp_path / "b.py")] and not view.page.is_visible("#topics")


@pytest.mark.parametrize("options", [(), ("--own",)])
def test_a_real_program_has_its_overview_and_its_calls(view, build, options):  # noqa: F811
    view.show(run("name", build().stripped, *options, "--format", "html").stdout)
    view.page.click(".overview a:has-text('main')")
    assert is_on_top(view, "main")
    view.page.click(".current .links:has-text('Callees') a")
    view.page.click(".current .links:has-text('Callers') a:has-text('main')")
    assert is_on_top(view, "main")
