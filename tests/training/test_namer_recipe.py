import numpy as np
import pytest
import torch

from heedful.naming.batch import make_batch, make_choices, sayable_name
from heedful.naming.vocabulary import Vocabulary
from recipes import licences
from recipes.reserved import is_reserved, refuse_reserved
from recipes.source_namer import corpus, dataset, projects
from recipes.source_namer.packed import Batches, Packed
from tests.conftest import SAMPLE_FILES, read


def package(name, split="train"):
    return corpus.Package("pypi", name, "1", "MIT", "python", split)


def write(folder, *names):
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        (folder / f"{name}.py").write_text(f"def {name}(shelf):\n    return shelf.pop() + 1\n")


def test_gathered_batches_equal_those_made_one_example_at_a_time():
    files = [[one.example for one in read(name)] for name in SAMPLE_FILES]
    packed = [Packed.of(own, [bytes(8)] * len(own)).only(np.arange(len(own)) != 1) for own in files]
    files = [own[:1] + own[2:] for own in files]
    vocabulary = Vocabulary.of_counts((one.counts() for one in packed), 60, 15)
    assert vocabulary.words == Vocabulary.learn(files, 60, 15).words
    examples = [example for own in files for example in own]
    batches, rng = Batches(packed, vocabulary, torch.device("cpu")), np.random.default_rng(0)
    for size in (1, 2, 7, len(examples)):
        rows = rng.permutation(len(examples))[:size]
        features, names = zip(*(examples[row] for row in rows), strict=True)
        said = make_choices(list(map(sayable_name, names)), features, vocabulary)
        wanted = (*make_batch(features, vocabulary), said)
        for found, array in zip(batches.gather(rows), wanted, strict=True):
            assert np.array_equal(found.numpy(), array)


def test_no_function_is_in_two_splits_or_from_a_measured_project(tmp_path):
    write(tmp_path / "corpus/one", "take_apple", "take_brick", "take_cloud")
    write(tmp_path / "corpus/two", "take_brick", "take_drum")
    write(tmp_path / "measured", "take_cloud")
    packages = [package("two", "validation"), package("one")]
    dataset.extract(tmp_path / "corpus", tmp_path / "out", packages, [tmp_path / "measured"])
    data = dataset.load(tmp_path / "out", packages)
    assert set(data.training[packages[1]][0].counts()[1]) == {"take", "apple", "brick"}
    assert [one.name for one in data.held_out(9)["python"]] == [("take", "drum")]


def test_a_package_cut_down_to_its_chosen_files_gives_them_again(tmp_path, monkeypatch):
    monkeypatch.setitem(projects.BYTES_A_PROJECT, "python", 200)
    for folder in "abc":
        write(tmp_path / "one" / folder, "take_apple", "take_brick", "take_cloud")
    (project,) = projects.projects_of(tmp_path, package("one"))
    assert len(project.files) == 4
    for file in set(tmp_path.rglob("*.py")) - set(project.files):
        file.unlink()
    assert projects.projects_of(tmp_path, package("one")) == [project]


def test_the_tables_hold_each_package_once_and_none_that_is_reserved():
    folders = [one.folder for one in corpus.packages(extra=True)]
    assert len(set(folders)) == len(folders)


@pytest.mark.parametrize("spelling", ["{}", "rust-{}", "librust-{}-dev", "{}-3.1", "@{}/core"])
def test_a_reserved_project_is_refused_in_any_spelling(spelling):
    assert not is_reserved("a")  # whose SHA-256 begins with ca97
    with pytest.raises(SystemExit, match="reserved"):
        refuse_reserved([spelling.format("s")])  # 043a


@pytest.mark.parametrize(
    ("text", "licence"),
    [
        ("Files: lib/*\nLicense: GPL-2\n\nFiles: *\nCopyright: A\nLicense: Expat\n Text", "MIT"),
        ("GNU General Public License, either version 3, or any\nlater version", "GPL-3+"),
        ("the GNU Lesser General Public License version 2.1 alone", "LGPL-2.1"),
        ("All rights reserved.", ""),
    ],
)
def test_a_licence_is_read_from_the_package(text, licence):
    assert licences.of_debian(text) == licence
