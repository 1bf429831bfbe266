"""What an installed copy and the pre-commit hook need."""

import re
import tomllib
from pathlib import Path

import yaml

from heedful.source.reading.containers import CONTAINERS
from heedful.source.reading.languages import LANGUAGES
from tests.conftest import run

ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "src" / "heedful"
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text())
(HOOK,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
MISLEADING = (
    "class Account {\n  String owner;\n  void deleteFile(String owner) { this.owner = owner; }\n}"
)


def test_the_wheel_has_every_file_that_is_not_code():
    patterns = SETTINGS["tool"]["setuptools"]["package-data"]["heedful"]
    shipped = {file for pattern in patterns for file in PACKAGE.glob(pattern)}
    files = {file for file in PACKAGE.rglob("*") if file.is_file()}
    assert shipped == {file for file in files if file.suffix not in (".py", ".pyc")}
    assert PACKAGE / "py.typed" in shipped


def test_every_extra_that_an_error_asks_for_exists():
    code = "".join(file.read_text() for file in PACKAGE.rglob("*.py"))
    asked = set(re.findall(r'import_extra\(\s*f?"[^"]+",\s*"(\w+)"', code))
    assert {"chem", "hub", "plots"} <= asked <= set(SETTINGS["project"]["optional-dependencies"])


def test_the_hook_takes_the_files_of_every_language_and_no_others():
    endings = [ending for language in LANGUAGES for ending in language.suffixes.split()]
    endings += CONTAINERS
    others = [".md", ".json", ".pyc", ".css", ".html", ".c.orig", ""]
    for case in (str.lower, str.upper):
        taken = [one for one in endings + others if re.search(HOOK["files"], case(f"docs{one}"))]
        assert taken == endings


def test_the_hook_fails_on_a_misleading_name_alone(tmp_path):
    program, *arguments = HOOK["entry"].split()
    assert program in SETTINGS["project"]["scripts"]
    for name, status in (("deleteFile", 1), ("setOwner", 0)):
        (file := tmp_path / "Account.java").write_text(MISLEADING.replace("deleteFile", name))
        assert run(*arguments, file).exit_code == status
