"""A model's own terms against plain simulations, on one standardised axis."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from gofreport.report.blocks import Panel
from gofreport.report.plots import canvas, rows
from gofreport.report.plots.canvas import Canvas
from gofreport.report.plots.rows import Row
from gofreport.report.plots.scales import Scale
from gofreport.results import OwnTerm

_MOST_ROWS = 10


def standardised(name: str, term: OwnTerm) -> Row:
    seen, low, high, mean = np.array([term.observed, term.lower, term.upper, term.mean], float)
    side = float(seen > high) - float(seen < low)
    seen, low, high = (np.array([seen, low, high]) - mean) / (term.deviation or 1)
    return Row(name, side, seen, 0, np.nan, np.nan, low, high)


def terms_panel(terms: Mapping[str, OwnTerm], title: str, alt: str, width: int) -> Panel:
    """Of many terms, those furthest from their means."""
    every = [standardised(*each) for each in terms.items()]
    furthest = sorted(every, key=lambda row: -abs(np.nan_to_num(row.observed)))[:_MOST_ROWS]
    shown = [row for row in every if row in furthest]
    label = "Standard deviations" + f", {len(shown)} of {len(every)} rows" * (shown != every)
    ends = [(row.observed, row.pointwise_lower, row.pointwise_upper) for row in shown]
    scale, names = Scale.around([*ends, (-2, 2)]), [row.label for row in shown]
    blank, room = rows.sized(Panel(partial(Canvas.note, text=""), alt, title, width), names)
    draw = partial(rows.labelled, shown, scale, label, room)
    return canvas.with_room_for(replace(blank, draw=draw), label)
