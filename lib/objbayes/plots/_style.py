"""Colours, dashes and sizes, shared by figures and explorers."""

from collections.abc import Collection
from typing import Any

#: The colour of text and axes. On a page it becomes the colour of the surrounding text.
INK = "#222832"

#: Okabe and Ito's colour-blind safe hues, with a grey and a violet. All show on white and black.
COLORS = {
    "blue": "#1a7fc1",
    "red": "#d55e00",
    "green": "#009e73",
    "pink": "#cc79a7",
    "orange": "#e69f00",
    "sky": "#56b4e9",
    "violet": "#8a63d2",
    "grey": "#8a8a8a",
}

# Sizes in points. A panel fills a 375 px screen at about one pixel a point.
WIDTH, HEIGHT = 324, 216
FONT_SIZE = 12
LINE_WIDTH = 1.6
GRID_OPACITY = 0.12
SHADE_OPACITY = 0.22

#: Dash patterns, in line widths. Methods that often coincide differ in dashes as well as colour.
DASHES: dict[str, tuple[float, ...]] = {
    "-": (),
    "--": (3.7, 1.6),
    "-.": (6.4, 1.6, 1.0, 1.6),
    ":": (1.0, 1.65),
}

_FIXED = {
    "Flat": (COLORS["grey"], "--"),
    "Jeffreys": (COLORS["blue"], "-"),
    "Arc-sine": (COLORS["sky"], "-."),
    "PC": (COLORS["red"], "-"),
    "PC, λ = 0.0818": (COLORS["orange"], "--"),
    "PC, λ = 1.249": (COLORS["red"], "-"),
    "PC, λ = 5.36": (COLORS["pink"], "-."),
    "Reference": (COLORS["violet"], ":"),
    "Matching": (COLORS["orange"], "-."),
    "Fiducial": (COLORS["green"], "--"),
    "Fiducial, known means": (COLORS["green"], ":"),
    "Confidence distribution": (COLORS["green"], "-."),
    "Welch": (COLORS["orange"], ":"),
    "Bootstrap": (COLORS["pink"], ":"),
    "MLE": (INK, "-."),
    "Likelihood": (INK, "-"),
}


def style(label: str | None, *, taken: Collection[str] = ()) -> dict[str, Any]:
    """Return the colour and line style of a label, as Matplotlib keywords.

    Parameters
    ----------
    label : str or None
        The name of a prior or method, which has one style throughout the book. Any other label
        gets the first colour that is free.
    taken : collection of str
        The colours that the figure uses already.

    Examples
    --------
    >>> style("Jeffreys")
    {'color': '#1a7fc1', 'linestyle': '-'}
    >>> style("My prior", taken=["#1a7fc1"])
    {'color': '#d55e00', 'linestyle': '-'}
    """
    if label in _FIXED:
        color, linestyle = _FIXED[label]
    else:
        preferred = [_FIXED["PC"][0]] if label and label.startswith("PC,") else []
        # The least used colour comes first, and a colour that returns does so with dashes.
        color = min([*preferred, *COLORS.values()], key=list(taken).count)
        linestyle = list(DASHES)[list(taken).count(color) % len(DASHES)]
    return {"color": color, "linestyle": linestyle}


def use_style() -> None:
    """Make the book's style Matplotlib's default."""
    import matplotlib as mpl
    from matplotlib.rcsetup import cycler

    ink = ["text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"]
    settings: dict[Any, Any] = {
        **dict.fromkeys([*ink, "grid.color"], INK),
        "axes.grid": True,
        "axes.axisbelow": True,
        "axes.linewidth": 0.6,
        "axes.prop_cycle": cycler(color=list(COLORS.values())),
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlesize": FONT_SIZE,
        "axes.titleweight": "bold",
        "font.size": FONT_SIZE,
        "grid.alpha": GRID_OPACITY,
        "grid.linewidth": 0.6,
        "image.cmap": "cividis",
        "legend.frameon": False,
        "lines.linewidth": LINE_WIDTH,
        "lines.markersize": 4,
        "xtick.labelsize": FONT_SIZE - 1,
        "ytick.labelsize": FONT_SIZE - 1,
    }
    mpl.rcParams.update(settings)
