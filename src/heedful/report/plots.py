"""Curves as one picture, with a panel for each plot."""

from __future__ import annotations

import io
import math
from collections.abc import Sequence
from typing import Any

from heedful.files.errors import import_extra
from heedful.records import Curve

FORMATS = ("png", "svg", "pdf")
_PANEL = 5.2, 3.3  # inches


def matplotlib() -> Any:
    return import_extra("matplotlib.figure", "plots", "a plot")


def draw(curves: Sequence[Curve], form: str = "png") -> bytes:
    plots = list(dict.fromkeys(curve.plot for curve in curves))
    names = list(dict.fromkeys(curve.series for curve in curves))
    columns = 2 if len(plots) == 4 else min(3, len(plots))
    rows = math.ceil(len(plots) / columns)
    figure = matplotlib().Figure((_PANEL[0] * columns, _PANEL[1] * rows), layout="constrained")
    for number, plot in enumerate(plots, 1):
        axes = figure.add_subplot(rows, columns, number, title=plot)
        for curve in (curve for curve in curves if curve.plot == plot):
            axes.plot(curve.x, curve.y, f"C{names.index(curve.series) % 10}", label=curve.series)
            axes.set(xlabel=curve.x_label, ylabel=curve.y_label)
            axes.set_yscale("log" if curve.is_log else "linear")
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(fontsize=8, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    picture = io.BytesIO()
    figure.savefig(picture, format=form, dpi=90)
    return picture.getvalue()
