import json
import random
import tracemalloc
from pathlib import Path

import pytest

from heedful.files.errors import HeedfulError
from heedful.files.inputs import Input
from heedful.naming.features import MASK
from heedful.naming.words import split_words
from heedful.pipeline.reading import Options, read_input
from heedful.pipeline.sources import Sources
from heedful.source.project.survey import in_project
from heedful.source.reading.groups import ALL_GROUPS, Group, bits_of, without
from heedful.source.reading.tags import Mark, Role, role_mask
from tests.conftest import renamed
from tests.source.projects import PROJECTS
from tests.source.test_features import words_in

CALLERS = bits_of([Group.CALLERS])[0]


def inputs_of(files, groups=ALL_GROUPS):
    given = [Input(f"/app/{name}", text.encode()) for name, text in files.items()]
    return list(in_project(given, [], groups))


def read_project(files, groups=ALL_GROUPS, only=None):
    """By file and position."""
    return {
        (Path(item.path).name, index): function
        for item in inputs_of(files, groups)
        if only in (None, Path(item.path).name)
        for index, function in enumerate(read_input(item, Options(groups=groups)))
    }


def called(files, *words):
    """The last function with such a name."""
    return [f for f in read_project(files).values() if split_words(f.name) == words][-1]


def assert_blind_to_its_name(files, place, before, rng):
    """Renamed throughout: to a new word, to words that it reads, and to the project's habits."""
    words = [word for word in before.features.words if word != MASK]
    for new in ("zqx", "_".join([*rng.sample(words, min(3, len(words))), "zqx"]), "find_get_user"):
        changed = {name: renamed(text, before.name, new) for name, text in files.items()}
        after = read_project(changed, only=place[0])[place]
        assert (after.name, after.features) == (new, before.features), (place, before.name)


@pytest.mark.parametrize("language", PROJECTS)
def test_a_rename_throughout_the_project_changes_no_feature(language):
    files, rng = PROJECTS[language], random.Random(0)
    for place, before in read_project(files).items():
        if not place[0].lower().startswith("more") or rng.random() < 0.4:
            assert_blind_to_its_name(files, place, before, rng)


def test_a_rename_changes_no_feature_in_a_real_project():
    folder, rng = Path(json.__file__).parent.parent / "wsgiref", random.Random(0)
    files = {file.name: file.read_text() for file in sorted(folder.glob("*.py"))}
    for place, before in rng.sample(list(read_project(files).items()), 6):
        assert_blind_to_its_name(files, place, before, rng)


@pytest.mark.parametrize("language", PROJECTS)
def test_a_caller_in_another_file_is_read(language):
    function = called(PROJECTS[language], "find", "user")
    assert words_in(function, role_mask(Role.FAR_RESULT)) == {"visitor"}
    assert words_in(function, role_mask(Role.FAR_CALLER)) == {"sign", "in"}


@pytest.mark.parametrize("language", PROJECTS)
def test_calls_of_other_things_with_its_name_are_not_its_own(language):
    files = PROJECTS[language]
    before = called(files, "get")
    assert words_in(before, CALLERS) == {"hit", "warm"}

    def but_the_stranger(text):
        lines = text.splitlines(keepends=True)
        return "".join(
            one if "headers" in one else renamed(one, before.name, "zqx") for one in lines
        )

    after = called({name: but_the_stranger(text) for name, text in files.items()}, "zqx")
    assert after.features == before.features


def test_a_static_function_has_no_callers_elsewhere():
    files = PROJECTS["c"] | {"memo.c": "static " + PROJECTS["c"]["memo.c"].lstrip()}
    assert not words_in(called(files, "get"), CALLERS)


@pytest.mark.parametrize("language", ["python", "typescript"])
def test_an_imported_function_is_followed_to_its_module(language):
    files = PROJECTS[language]
    assert "sign" in words_in(called(files, "make", "key"), CALLERS)
    other = {name: text.replace("memo", "elsewhere") for name, text in files.items()}
    assert not words_in(called(other, "make", "key"), CALLERS)


@pytest.mark.parametrize("language", sorted(set(PROJECTS) - {"go"}))
def test_the_declaration_gives_its_doc_comment_but_not_its_name(language):
    function = called(PROJECTS[language], "find", "user")
    assert words_in(function, role_mask(Role.DECLARED_DOC)) == {"fetch", "account", "with", "badge"}
    assert not words_in(function, bits_of([Group.SUPERTYPES])[0]) & {"find", "user"}


@pytest.mark.parametrize("language", PROJECTS)
def test_look_alikes_and_habits_come_from_the_other_files(language):
    function = called(PROJECTS[language], "get")
    assert words_in(function, role_mask(Role.FAR_ALIKE_1)) == {"find", "user"}
    assert words_in(function, role_mask(Role.PROJECT_HABIT)) == {"fetch"}
    # Two other names start with `get`. Its own would be the third that makes a habit.
    assert words_in(function, Mark.PROJECT_PREFIX) == {"fetch", "find"}


def test_placeholders_in_other_files_are_not_read():
    files = {
        "disk.c": "int find_user(int id)\n{\n  return seek_row(id);\n}",
        "gone.c": "".join(
            f"void FUN_0040100{n}(void)\n{{\n  uVar2 = find_user(seek_row(DAT_00601040));\n}}\n"
            for n in range(4)
        ),
    }
    function, alone = (
        called(files, "find", "user"),
        called(dict([*files.items()][:1]), "find", "user"),
    )
    assert function.features.words == alone.features.words
    assert function.features.traits != alone.features.traits  # it does know that it is called


@pytest.mark.parametrize("language", PROJECTS)
def test_a_group_that_is_taken_out_is_as_if_it_was_not_read(language):
    whole, plain = read_project(PROJECTS[language]), read_project(PROJECTS[language], ())
    assert [without(f.features, ALL_GROUPS) for f in whole.values()] == [
        f.features for f in plain.values()
    ]
    for group in ALL_GROUPS:
        others = set(ALL_GROUPS) - {group}
        for function in read_project(PROJECTS[language], [group]).values():
            assert without(function.features, others) == function.features


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def has_callers(*paths):
    items = Sources(paths).in_projects(ALL_GROUPS, context=True)
    (item,) = [one for one in items if one.path.endswith("disk.c")]
    return bool(words_in(read_input(item, Options(groups=ALL_GROUPS))[0], CALLERS))


def test_a_project_is_a_repository_or_a_given_folder(tmp_path):
    files = PROJECTS["c"]
    write(tmp_path, {"a/disk.c": files["disk.c"], "b/login.c": files["login.c"]})
    assert has_callers(tmp_path) and has_callers(tmp_path / "a/disk.c", tmp_path / "b/login.c")
    assert not has_callers(tmp_path / "a", tmp_path / "b")
    (tmp_path / ".git").mkdir()
    assert has_callers(tmp_path / "a", tmp_path / "b") and not has_callers(tmp_path / "a")
    (tmp_path / "b/.git").mkdir()
    assert not has_callers(tmp_path)


@pytest.mark.parametrize("caller", ["tests/login.c", "login_test.c"])
def test_tests_are_not_read_since_their_names_repeat_what_they_test(tmp_path, caller):
    write(tmp_path, {"disk.c": PROJECTS["c"]["disk.c"], caller: PROJECTS["c"]["login.c"]})
    assert not has_callers(tmp_path)


def test_other_files_may_be_untidy_or_unreadable(tmp_path):
    login = PROJECTS["c"]["login.c"].replace(" ", "\xa0").replace("\n", " \r\n").encode("utf-16")
    noise = random.Random(0).randbytes(999)
    write(tmp_path, {"disk.c": PROJECTS["c"]["disk.c"], "\udcff/login.c": login, "noise.c": noise})
    assert has_callers(tmp_path, tmp_path / "missing.c")
    with pytest.raises(HeedfulError):
        read_input(Input(str(tmp_path / "noise.c")), Options())


def test_memory_does_not_grow_with_the_functions():
    """The names recur, so that the caches of their words, which are bounded, do not count."""

    def peak(count):
        words = ["".join(random.Random(n).choices("abcdefgh", k=8)) for n in range(40)]
        text = "".join(f"def {word}():\n    store.{word}_all(row)\n" for word in words)
        given = [Input(f"/app/{n}.py", text.encode()) for n in range(count)]
        tracemalloc.start()
        try:
            assert all(item.project for item in in_project(given, [], ALL_GROUPS))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(2)  # compiles the patterns
    assert peak(60) - peak(10) < 50 * 40 * 50  # fifty bytes a function
