"""The projects that no bundled model may learn from, remember or be tuned on."""

from __future__ import annotations

import hashlib
import re
import sys
from collections.abc import Iterable

# The source namer's test projects, and those that its settings were chosen on.
MEASURED = re.compile(
    r"libgit2|transmission|jellyfin|restic|zookeeper|video\.?js|poetry|helix|excalidraw"
    r"|jsoup|quartz|sonarr|scrapy|leaflet|typeorm|caddy|alacritty|tmux|aria2"
)
# They were learned from before any project was reserved.
_EXEMPT = frozenset(
    """@blueprintjs/core @lumino/widgets @react-navigation/core apache-log4j2 apr bc botan
    express fuse glibc glslang golang-github-gin-gonic-gin gradle hugo ipython
    jackson-databind kivy libpcap librust-openssl-dev librust-regex-automata-dev
    librust-rustyline-dev librust-zbus-dev libsdl2 libzstd matrix-js-sdk mlflow-skinny
    monaco-editor mongodb mypy ogre-1.12 plotly.js prometheus pyglet python scikit-learn sqlite tk
    twisted unbound zlib
    """.split()  # noqa: SIM905
)
_PACKAGING = re.compile(r"^(librust|rust|python3?|node|golang(-github-[^-]+)?)-|-(dev|java)$")
_VERSION = re.compile(r"-?\d[\d.]*$")


def is_reserved(package: str) -> bool:
    """An eighth of all projects are kept for later measurement, by the hash of their name.

    Registries spell a project differently, so one reserved spelling is enough.
    """
    name = package.lower()
    spellings = {_PACKAGING.sub("", name), name.lstrip("@").partition("/")[0]}
    if not name.startswith("@"):
        spellings.add(name)
    return _EXEMPT.isdisjoint((name, _VERSION.sub("", name))) and any(
        hashlib.sha256(_VERSION.sub("", spelling).encode()).hexdigest()[0] in "01"
        for spelling in spellings
    )


def refuse_reserved(packages: Iterable[str]) -> None:
    if reserved := sorted(set(filter(is_reserved, packages))):
        sys.exit(f"reserved for measurement, so not to be learned from: {', '.join(reserved)}")
