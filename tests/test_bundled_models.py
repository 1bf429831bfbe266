"""Floors, each within two points of what a bundled model scores. Raise them with the model."""

import pytest

import heedful
from tests.conftest import SAMPLES
from tests.pinned.test_pinned import PROGRAM

# Model-labelled: a summary, and the function that it is the docstring of.
DOCUMENTED = {
    "Load the settings from a JSON file.": "load_settings(path): return json.load(open(path))",
    "Write the rows to a CSV file.": "export(rows, file): csv.writer(file).writerows(rows)",
    "Return the mean of the values.": "average(values): return sum(values) / len(values)",
    "Check whether a number is even.": "is_even(number): return number % 2 == 0",
    "Remove a directory and its contents.": "wipe(folder): shutil.rmtree(folder)",
    "Compute the hash of a string.": "digest(text): return sha256(text.encode()).hexdigest()",
    "Return the current time in milliseconds.": "now_ms(): return int(time.time() * 1000)",
    "Split a line into words.": "tokenize(line): return line.split()",
    "Download the content of a URL.": "fetch(url): return requests.get(url).content",
    "Close the connection to the database.": "disconnect(db): db.connection.close()",
    "Limit a value to a range.": "clamp(value, low, high): return max(low, min(value, high))",
    "Return the distance between two points.": "dist(p, q): return hypot(p.x - q.x, p.y - q.y)",
    "Sort the users by age.": "youngest_first(users): return sorted(users, key=lambda u: u.age)",
    "Run a command and return its output.": "shell(args): return subprocess.check_output(args)",
    "Return the extension of a file name.": "suffix(name): return os.path.splitext(name)[1]",
    "Flatten a list of lists.": "concat(lists): return [item for one in lists for item in one]",
    "Generate a random identifier.": "new_id(): return uuid.uuid4().hex",
    "Parse a date from a string.": "to_date(text): return datetime.strptime(text, FORMAT)",
    "Add a listener for an event.": "on(self, event, f): self.listeners[event].append(f)",
    "Convert degrees to radians.": "rad(degrees): return degrees * math.pi / 180",
}


def figures(paths, model):
    return list(heedful.evaluate(paths, model=model))[-1].figures


def test_the_source_namer(namer):
    assert figures(SAMPLES, namer)["f1"] > 31.5


def test_the_binary_namer():
    assert figures(PROGRAM, "binary-namer")["f1"] > 30


def test_the_describer(describer, tmp_path):
    with (tmp_path / "tools.py").open("w") as file:
        for summary, function in DOCUMENTED.items():
            head, _, body = function.partition(": ")
            print(f'def {head}:\n    """{summary}"""\n    {body}', file=file)
    scores = figures(tmp_path, describer)
    assert scores["functions"] == len(DOCUMENTED)
    assert scores["f1"] > 35 and scores["bleu"] > 27


def test_the_describers_search(describer, tmp_path):
    (tmp_path / "tools.py").write_text("".join(f"def {one}\n" for one in DOCUMENTED.values()))
    reciprocal_ranks = [
        1 / rank
        for line, summary in enumerate(DOCUMENTED, 1)
        for rank, match in enumerate(
            heedful.search(summary, [tmp_path, SAMPLES], model=describer, closest=True), 1
        )
        if (match.path, match.line) == (str(tmp_path / "tools.py"), line)
    ]
    assert 100 * sum(reciprocal_ranks) / len(DOCUMENTED) > 91


@pytest.fixture(scope="module")
def completions():
    return figures(SAMPLES, "source-completer")


@pytest.mark.parametrize(
    ("metric", "floor"), [("exact_1", 5), ("exact_5", 14), ("tree_1", 18), ("tree_5", 36)]
)
def test_the_completer(completions, metric, floor):
    assert completions[metric] > floor
