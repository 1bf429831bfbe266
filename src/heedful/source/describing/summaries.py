"""From a doc comment to its first sentence, and from a sentence back to a doc comment."""

from __future__ import annotations

import re
import textwrap

from heedful.naming.words import Words, split_words
from heedful.source.describing.spellings import Spellings, spelled
from heedful.source.finding.terms import STOP_WORDS

MIN_WORDS, MAX_WORDS = 3, 24

_COMMENT_MARKS = re.compile(
    r"^[ \t]*(?:/\*+!?<?|//+!?<?|#+|\*+(?!/))[ \t]?|\*+/[ \t]*$", re.MULTILINE
)
_RULE = re.compile(r"^[^\w\n]*$", re.MULTILINE)
_OPENING = re.compile(r"\A\s*(?:<summary>|<p>|[@\\](?:brief|summary|description|desc)\b:?)?\s*")
_AFTER_NAME = re.compile(r"(?:\(\))?(?:\s*[-:]+\s|\s+will\s|\s+(?=[a-z]+s\b)|[ \t]*\n)\s*")
_REFERENCE = re.compile(
    r"""<(?:see|paramref|typeparamref)\s+\w+=["'](?:\w:)?(?:[\w.]+\.)?(\w+)[^>]*>"""
    r"|\{@(?:link\w*|code|literal|linkcode)\s+(?:[\w.]*[#.])?([^}(]*)[^}]*\}"
    r"|:\w+(?::\w+)?:`~?(?:[\w.]+\.)?([^`]*)`|\[([^\]]*)\]\([^)]*\)|[@\\][pac]\s+(\w+)"
)
_END = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)[.!?](?:\s|$)|\n\s*\n|</summary>|<p>|<pre>|<param|;\s|:\s*\n"
    r"|(?:^|\n)\s*(?:[@\\]\w|:param|:return|Args:|>>>|```|[-*] )|\s@(?:param|return|throws|see)"
)
_NOISE = re.compile(r"</?\w[^>]*>|&\w+;|\([^()]*\)|(?<=\w)'s\b|\bI(?=[A-Z][a-z])")
_NO_SUMMARY = re.compile(
    r"(?i)\b(?:todo|fixme|xxx|hack|copyright|inheritdoc|javadoc|eslint|deprecated|pragma|nolint"
    r"|https?|prettier|noqa)\b|[{}]|\w\s*=[^=]|^\W*see\b|^go:"
)
# The model copies a noun after it has chosen the article, and often gets that wrong.
_ARTICLE = re.compile(
    r"\ba(?= (?!one|eu)([aeio]\w\w+|[AEIOio][A-Z\d]|[FHLMNRSX](?:[B-DF-HJ-NP-TV-Z]{2}|[A-Z]?\d)))"
    r"|\ban(?= ([b-df-gj-np-tv-z][aeiour]\w+|[BCDGJKPQTUVWYZ][A-Z\d]|u(?:tf)?\d))"
)
_LONGEST_DOC = 1500


def summary_of(doc: str, name: str) -> Words:
    """The words of the first sentence, without the name that Go and C put before it.

    Empty if the comment is no English summary: a note, a directive, a title or dead code.
    """
    text = _OPENING.sub("", _RULE.sub("", _COMMENT_MARKS.sub("", doc[:_LONGEST_DOC])))
    if text.startswith(name) and (found := _AFTER_NAME.match(text, len(name))):
        text = text[found.end() :]
    text = _REFERENCE.sub(lambda match: "".join(filter(None, match.groups())), text)
    text = _END.split(text, maxsplit=1)[0]
    if _NO_SUMMARY.search(text := _NOISE.sub(" ", text)):
        return ()
    words = sentence_words(text)
    is_english = all(word.isascii() for word in words)
    return words if is_english and MIN_WORDS <= len(words) <= MAX_WORDS else ()


def sentence_words(text: str) -> Words:
    runs = re.findall(r"\w+", re.sub("(?i)n't\\b", " not", re.sub("(?i)can't", "cannot", text)))
    return tuple(word for run in runs for word in ((run,) if run.isdigit() else split_words(run)))


def sentence(words: Words, spellings: Spellings) -> str:
    text = " ".join(spelled(words, spellings))
    text = _ARTICLE.sub(lambda m: "a" if m[2] or m[1] in STOP_WORDS else "an", text)
    is_copied = text.partition(" ")[0] in spellings.values()
    return f"{text if is_copied else text[:1].upper() + text[1:]}."


def doc_comment(text: str, language: str, name: str) -> str:
    """`text` as that language's tools expect it."""
    if language == "go":
        verb, _, rest = text.partition(" ")
        is_verb = verb.endswith("s") and verb.istitle()
        text = f"{name} {verb.lower()} {rest}" if is_verb else f"{name}: {text}"
    first, margin, last = _COMMENT_FORMS.get(language, ("/** ", " * ", " */"))
    return first + f"\n{margin}".join(textwrap.wrap(text, 76)) + last


_COMMENT_FORMS = {
    "python": ('"""', "", '"""'),
    "csharp": ("/// <summary>", "/// ", "</summary>"),
    "rust": ("/// ", "/// ", ""),
    "go": ("// ", "// ", ""),
}
