"""Each job gives a model the groups of features that it reads, and no others."""

import json
import shutil
from pathlib import Path

import pytest

import heedful
from heedful.naming.namer import Namer
from heedful.pipeline.sources import Sources
from heedful.source.reading.groups import ALL_GROUPS, Group, bits_of
from tests.api.test_cache import MODELS, parsed  # noqa: F401 (a fixture)
from tests.source.projects import PROJECTS
from tests.source.test_project import write


def reading_all(folder, groups=ALL_GROUPS):
    """A tiny model that claims to read these groups."""
    shutil.copytree(MODELS / "namer", folder)
    config = json.loads((folder / "config.json").read_text()) | {"groups": groups}
    (folder / "config.json").write_text(json.dumps(config))
    return folder


@pytest.fixture(autouse=True)
def app(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(Path("app"), PROJECTS["java"] | PROJECTS["go"] | PROJECTS["python"])


@pytest.fixture
def groups_seen(monkeypatch):
    """Those with a bit in what any namer was given."""
    seen, real = set(), Namer.read

    def spy(self, functions):
        for one in functions:
            for index in range(len(one.words)):
                seen.update(g for g in ALL_GROUPS if one.tags_of(index) & bits_of([g])[0])
        return real(self, functions)

    monkeypatch.setattr(Namer, "read", spy)
    return seen


@pytest.mark.parametrize("job", [heedful.name, heedful.evaluate])
@pytest.mark.parametrize("groups", [[], [Group.CALLERS, Group.RESULTS]])
def test_a_model_is_given_what_it_reads(job, groups, groups_seen):
    assert list(job("app", model=reading_all(Path("model"), groups), jobs=1))
    assert groups_seen == set(groups)


def test_check_reads_each_file_alone_as_a_hook_must(groups_seen):
    namer = heedful.load_model(device="cpu")
    namer.groups = (Group.CALLERS, Group.RESULTS)
    list(heedful.check("app", model=namer, jobs=1))
    assert groups_seen == {Group.RESULTS}


def test_without_context_the_project_is_not_read(groups_seen):
    list(heedful.name("app", model=reading_all(Path("model")), context=False, jobs=1))
    assert groups_seen == {Group.RESULTS}


def test_a_model_that_reads_an_unknown_group_is_refused():
    with pytest.raises(heedful.HeedfulError, match=r"config\.json.*does not have.*smell"):
        list(heedful.name("app", model=reading_all(Path("model"), ["smell"])))


def test_the_cache_follows_what_other_files_say_and_nothing_else(parsed):  # noqa: F811
    model, login = reading_all(Path("model")), Path("app/Login.java")

    def named_again(old, new):
        login.write_text(login.read_text().replace(old, new))
        parsed.clear()
        return list(heedful.name("app", model=model, jobs=1)), sorted(parsed)

    named_again("", "")
    assert named_again("class Login", "// Moves every line.\nclass Login")[1] == ["Login.java"]
    found, files = named_again("visitor", "guest")
    assert files == ["DiskStore.java", "Login.java", "Store.java"]
    wanted = heedful.name("app", model=model, cache=False, jobs=1)
    assert [[word.text for word in one.evidence] for one in found] == [
        [word.text for word in one.evidence] for one in wanted
    ]


def views(**options):
    return [item.project for item in Sources("app").in_projects(ALL_GROUPS, True, **options)]


def test_an_unchanged_project_is_not_skimmed_again(monkeypatch, cache):
    first = views(cache=True)
    with monkeypatch.context() as patch:
        patch.delattr("heedful.source.project.views.Skim")
        assert views(cache=True) == first
    next(cache.glob("projects/*/*")).write_bytes(b"damaged")
    assert views(cache=True) == first
    Path("app/Login.java").unlink()
    assert views(cache=True) == views()


def test_workers_skim_a_large_project_to_the_same_views(monkeypatch):
    here = views()
    monkeypatch.setattr("heedful.source.project.views.WORTH_WORKERS", 0)
    monkeypatch.delattr("heedful.source.project.views.Skim")
    assert views(jobs=2) == here and all(here)


@pytest.mark.parametrize(
    ("data", "base", "wanted"),
    [
        ("app", None, ALL_GROUPS),
        ("app", [], ()),
        ("prepared", [Group.HABITS], (Group.HABITS,)),
        (MODELS / "prepared-namer", None, ()),
    ],
)
def test_a_trained_model_reads_what_it_has_learned(data, base, wanted, groups_seen):
    if data == "prepared":
        heedful.prepare("app", out=data, jobs=1)
    start = None if base is None else reading_all(Path("base"), base)
    heedful.train("name", data, out="out", steps=1, start_from=start, jobs=1)
    assert heedful.load_model("out").groups == wanted
    assert groups_seen <= set(wanted) and bool(groups_seen) == bool(wanted)
