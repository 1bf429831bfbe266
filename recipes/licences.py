"""A package's main licence, as the package itself states it."""

from __future__ import annotations

import json
import re
from email.parser import HeaderParser

_GNU = re.compile(
    r"GNU (Lesser |Library |Affero )?General Public License.{0,120}?version (\d(?:\.\d)?)"
    r"(.{0,60}?later)?",
    re.IGNORECASE,
)
_PHRASES = {
    "Apache-2.0": r"Apache (Software )?License,? (\(?Version |v)?2|Apache[- ]2",
    "MPL-2.0": r"Mozilla Public License,? (Version |v\. )?2",
    "EPL-2.0": r"Eclipse Public License\W+v(ersion)?\W*2",
    "EPL-1.0": r"Eclipse Public License\W+v(ersion)?\W*1",
    "BSL-1.0": r"Boost Software License",
    "PSF-2.0": r"Python Software Foundation License",
    "MIT": r"Permission is hereby granted, free of charge|\bMIT Licen[sc]e",
    "ISC": r"Permission to use, copy, modify, and(/or)? distribute this software for any purpose",
    "Zlib": r"The origin of this software must not be misrepresented",
    "BSD-3-Clause": r"Redistribution and use in source and binary(?=.{0,900}endorse or promote)",
    "BSD-2-Clause": r"Redistribution and use in source and binary",
}
_OPEN = re.compile(
    r"\b(Apache|MIT|Expat|X11|BSD|0BSD|ISC|Zlib|L?GPL|MPL|EPL|CDDL|BSL-1\b(?!\.1)|Boost|Artistic|PSF"
    r"|Python|PostgreSQL|curl|Unlicense|CC0|public.domain|Ms-PL|BlueOak|ZPL|OpenSSH|HPND)",
    re.IGNORECASE,
)


def is_open(licence: str) -> bool:
    """Whether it is a permissive or an ordinary copyleft licence."""
    return bool(_OPEN.search(licence))


def of_text(text: str) -> str:
    """The first licence that a notice grants, or nothing."""
    text = " ".join(text.split())
    found = [
        (match.start(), name)
        for name, phrase in _PHRASES.items()
        if (match := re.search(phrase, text, re.IGNORECASE))
    ]
    if gnu := _GNU.search(text):
        kind, version, later = gnu.groups("")
        found.append((gnu.start(), f"{kind[:1].upper()}GPL-{version}{'+' * bool(later)}"))
    return min(found, key=lambda one: one[0], default=(0, ""))[1]


def of_debian(copyright_file: str) -> str:
    """That of `Files: *`, if the file is machine-readable."""
    for paragraph in re.split(r"\n\s*\n", copyright_file):
        is_main = re.search(r"^Files:\s+\*(\s|$)", paragraph, re.MULTILINE)
        if is_main and (name := re.search(r"^License: *(\S.*)", paragraph, re.MULTILINE)):
            return name[1].strip().replace("Expat", "MIT").replace("-clause", "-Clause")
    return of_text(copyright_file)


def of_npm(manifest: str) -> str:
    licence = json.loads(manifest).get("license", "")
    return licence.strip("()") if isinstance(licence, str) and "SEE " not in licence else ""


def of_python(metadata: str) -> str:
    fields = HeaderParser().parsestr(metadata)
    stated = fields["License-Expression"] or fields["License"] or ""
    if re.fullmatch(r"\S+( (AND|OR|WITH) \S+)*", stated) and stated != "BSD":
        return stated
    return of_text(" ".join(fields.get_all("Classifier", [])))
