"""Colours and type for every figure. The hues are Okabe and Ito's, for colour-blind readers."""

from typing import Any

INK, MUTED, GREY, GRID, PAPER = "#1c2128", "#59636e", "#8c959f", "#e6e9ed", "#ffffff"
BLUE, ORANGE, GREEN = "#0072b2", "#d55e00", "#009e73"
PINK, SKY, YELLOW = "#cc79a7", "#56b4e9", "#e69f00"
_FAINT, _DEEP_BLUE, _DEEP_ORANGE = "#f1f3f5", "#08457e", "#9a3b00"
_SOFT_BLUE, _SOFT_ORANGE = "#6aaed6", "#f0a868"

SERIES = [BLUE, ORANGE, GREEN, PINK, SKY, YELLOW, INK, GREY]
SEQUENTIAL = [_FAINT, _SOFT_BLUE, _DEEP_BLUE]
DIVERGING = [_DEEP_ORANGE, _SOFT_ORANGE, _FAINT, _SOFT_BLUE, _DEEP_BLUE]

DARK = {
    INK: "#e6edf3",
    MUTED: "#a2abb5",
    GREY: "#7d8792",
    GRID: "#2b323b",
    PAPER: "#14181d",
    BLUE: "#4aa8e8",
    ORANGE: "#f08a3c",
    GREEN: "#2fc49a",
    _FAINT: "#222830",
    _SOFT_BLUE: "#2c74a8",
    _DEEP_BLUE: "#9bd4ff",
    _SOFT_ORANGE: "#a85c20",
    _DEEP_ORANGE: "#ffbe85",
}
"""What a dark page draws in place of each colour."""

FONT = (
    "Helvetica Neue, Helvetica, Arial, Liberation Sans, Hiragino Sans, Yu Gothic, "
    "Noto Sans CJK JP, sans-serif"
)
NARROW = "room < 500"
"""On a phone, legends and titles end where the plot does, and may reach back over the names."""
_GUIDE = {
    "labelColor": MUTED,
    "labelFontSize": 11,
    "titleColor": MUTED,
    "titleFontSize": 12,
    "titleFontWeight": "normal",
}
CONFIG: dict[str, Any] = {
    "font": FONT,
    # The figure is described as a whole; a description of each mark is slow and unreadable.
    "aria": False,
    "view": {"stroke": None},
    "axis": {**_GUIDE, "gridColor": GRID, "domain": False, "ticks": False, "labelPadding": 6},
    "axisQuantitative": {"tickCount": {"expr": f"{NARROW} ? 4 : 7"}, "labelSeparation": 6},
    "axisX": {"titleAnchor": {"expr": f"{NARROW} ? 'end' : 'middle'"}},
    "legend": {
        **_GUIDE,
        "labelFontSize": 12,
        "orient": "top",
        "offset": 10,
        "symbolOpacity": 1,
        "gradientThickness": 9,
        "gradientLength": 170,
        "labelLimit": 0,
        "titleLimit": 0,
        "layout": {
            "top": {
                "bounds": "full",
                "direction": "vertical",
                "margin": 4,
                "anchor": {"signal": f"{NARROW} ? 'end' : 'start'"},
            }
        },
    },
    "title": {
        "anchor": "start",
        "color": INK,
        "fontSize": 15,
        "offset": 12,
        "subtitleColor": MUTED,
        "subtitleFontSize": 12,
        "subtitlePadding": 6,
    },
    "mark": {"color": BLUE},
    "text": {"color": INK, "fontSize": 11},
    "range": {"category": SERIES},
}
