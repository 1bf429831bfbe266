"""A chat model's template: the marks that it expects around a question."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import NoReturn

from jinja2.sandbox import ImmutableSandboxedEnvironment

from heedful.files.errors import HeedfulError

_ANSWER_TAG = re.compile(r"(\{%[-+]?\s*)(end)?generation\b")  # it matters only to training
_MARK = re.compile(r"<[^\s<>]+>|\[/?[A-Z_]+\]|^#+ \w+:|\b\w+:(?=\s*\Z)", re.MULTILINE)


@dataclass(frozen=True)
class Chat:
    template: str
    tokens: Mapping[str, str]  # such as bos_token

    def render(self, question: str) -> str:
        """As one message from the user, up to where the answer begins."""
        jinja = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        jinja.filters["tojson"] = partial(json.dumps, ensure_ascii=False)
        try:
            source = _ANSWER_TAG.sub(lambda m: m[1] + ("endif" if m[2] else "if 1"), self.template)
            return jinja.from_string(source).render(
                self.tokens,
                messages=[{"role": "user", "content": question}],
                add_generation_prompt=True,
                tools=None,
                documents=None,
                raise_exception=_fail,
                strftime_now=datetime.now().strftime,
            )
        except Exception as error:  # a template is a program, and can raise anything
            message = f"the model's chat template failed ({error!s:.200}); --raw goes without it"
            raise HeedfulError(message) from error

    def is_written_in(self, prompt: str, special: Iterable[str]) -> bool:
        """Whether the prompt has a mark that the template writes. Not every mark is a token."""
        frame = self.render("")
        marks = [*_MARK.findall(frame), *(one for one in special if one.strip() and one in frame)]
        return any(mark in prompt for mark in marks)


def _fail(message: str) -> NoReturn:
    raise ValueError(message)
