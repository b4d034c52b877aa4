"""The probability integral transform of weights, as its gap from a uniform distribution."""

from collections.abc import Iterable

import numpy as np

from gofreport.core.arrays import Floats
from gofreport.report.findings.weight_forecasts import sides
from gofreport.report.plots.canvas import INK, JOINT, MUTED, Canvas
from gofreport.report.plots.scales import Scale
from gofreport.results import TransformCurve


def gap_scale(curves: Iterable[TransformCurve]) -> Scale:
    return Scale.around([_gaps(each, x) for each in curves for x in ("shares", "lower", "upper")])


def transform(curve: TransformCurve, scale: Scale, ax: Canvas) -> None:
    ax.set_x(Scale(0, 1), "Place in the forecast distribution", percent=True)
    ax.set_y(scale, f"Surplus of {curve.among} up to it", percent=True)
    x, y = np.array([0, *curve.levels, 1]), _gaps(curve, "shares")
    ax.line([0, 1], [0, 0], MUTED, 0.6, dashes=(4, 2), layer=3)
    if curve.lower:
        ends = _gaps(curve, "lower"), _gaps(curve, "upper")
        ax.band(x, *ends, JOINT, label="95% simultaneous band")
        ax.departures(x, y, np.pad(sides(curve), 1))
    ax.line(x, y, INK, label="Observed", layer=4)


def _gaps(curve: TransformCurve, field: str) -> Floats:
    values = getattr(curve, field)
    return np.pad(np.subtract(values, curve.levels[: len(values)]), 1)
