"""The words that a project likes in its names."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from heedful.naming.words import split_words
from heedful.source.reading.surroundings import Habits, is_meant

_LEAST = 3  # names, to make a habit
# A word is common if one name in so many has it. Being coarse, this outlasts most edits.
_COMMON, _COMMON_ANYWHERE, _COMMONEST = 100, 60, 10


class WordCounts:
    """Of distinct names: how many begin with each word, end with it, and have it."""

    def __init__(self, names: Iterable[str]) -> None:
        self.total, self.places = 0, (Counter[str](), Counter[str](), Counter[str]())
        first, last, anywhere = self.places
        for name in filter(is_meant, names):
            if words := split_words(name):
                self.total += 1
                first[words[0]] += 1
                last[words[-1]] += len(words) > 1
                anywhere.update(set(words))
        self._ranked = [counts.most_common() for counts in self.places]

    def common(self, place: int, one_in: int, but: WordCounts) -> list[str]:
        """Commonest first, as if the names of `but` were not there."""
        least, found = max(_LEAST, (self.total - but.total) / one_in), []
        for word, count in self._ranked[place]:
            if count < least:
                break
            if (count := count - but.places[place].get(word, 0)) >= least:
                found.append((-count, word))
        return [word for _, word in sorted(found)]


def habits_of(project: WordCounts, folder: WordCounts, names: Iterable[str]) -> Habits:
    """For a file with these `names`. None of them counts, even where another file has it too."""
    own = WordCounts(set(names))
    first, last, anywhere = range(3)
    return Habits(
        prefixes=sorted(project.common(first, _COMMON, own)),
        suffixes=sorted(project.common(last, _COMMON, own)),
        words=sorted(project.common(anywhere, _COMMON_ANYWHERE, own)),
        in_project=project.common(first, _COMMONEST, own)[:1],
        in_folder=folder.common(first, _COMMONEST, own)[:1]
        + folder.common(last, _COMMONEST, own)[:1],
    )
