"""The probability integral transform of weights, as its gap from a uniform distribution."""

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes

from gofreport.core.arrays import Floats
from gofreport.report.findings.weight_forecasts import sides
from gofreport.report.plots import canvas
from gofreport.report.plots.canvas import INK, JOINT, MUTED
from gofreport.report.plots.scales import Scale
from gofreport.results import TransformCurve


def gap_scale(curves: Iterable[TransformCurve]) -> Scale:
    return Scale.around([_gaps(each, x) for each in curves for x in ("shares", "lower", "upper")])


def transform(curve: TransformCurve, scale: Scale, ax: Axes) -> None:
    canvas.set_x(ax, Scale(0, 1), "Place in the forecast distribution", percent=True)
    canvas.set_y(ax, scale, f"Surplus of {curve.among} up to it", percent=True)
    x, y = np.array([0, *curve.levels, 1]), _gaps(curve, "shares")
    ax.plot([0, 1], [0, 0], color=MUTED, linewidth=0.6, dashes=(4, 2), zorder=3)
    if curve.lower:
        ends = _gaps(curve, "lower"), _gaps(curve, "upper")
        ax.fill_between(x, *ends, color=JOINT, linewidth=0, label="95% simultaneous band")
        canvas.mark_departures(ax, x, y, np.pad(sides(curve), 1))
    ax.plot(x, y, color=INK, label="Observed", zorder=4)


def _gaps(curve: TransformCurve, field: str) -> Floats:
    values = getattr(curve, field)
    return np.pad(np.subtract(values, curve.levels[: len(values)]), 1)
