"""Observed curves against their envelopes, for one model or for several on shared axes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from gofreport.core.arrays import Bools, Floats, Ints
from gofreport.report.blocks import HALF, THIRD, Panel
from gofreport.report.findings.departures import EnvelopeCheck
from gofreport.report.plots import canvas, rows
from gofreport.report.plots.canvas import BANDS, INK, JOINT, MODEL, MUTED, RAW_ENDS, Canvas
from gofreport.report.plots.rootogram import rootograms
from gofreport.report.plots.rows import Row
from gofreport.report.plots.scales import Scale
from gofreport.report.wording import number

HEIGHT = 104
TALLEST = 164  # which has room for the sixteen kinds of triad
_SYMBOLS = {"unreachable": "∞"}
_MOST_POINTS = 240  # in a band, which is finer than print shows
_DWARFING = 10  # a ratio
FIELDS = ("observed", "mean", "lower", "upper", "pointwise_lower", "pointwise_upper", *RAW_ENDS)


@dataclass(frozen=True)
class LabelledCheck:
    """A model's check, with the title and the description that its panel gets."""

    check: EnvelopeCheck
    title: str
    alt: str


def panels_for(
    shown: Sequence[LabelledCheck], width: int, height: int = HEIGHT, tallest: int = TALLEST
) -> list[Panel]:
    """One a model, but one in all for a single number. Categories may grow to `tallest`."""
    checks = [each.check for each in shown]
    result = checks[0].result
    blank = Panel(partial(Canvas.note, text="Undefined"), shown[0].alt, "", width, height)
    if all(np.isnan(check.observed).all() for check in checks):
        return [replace(blank, title=shown[0].title * (len(shown) == 1))]
    draws: list[Callable[[Canvas], None]]
    if result.shape == "number":
        blank = canvas.with_room_for(replace(blank, left=10), result.x_label or result.title)
        if len(shown) > 1:
            room = rows.room_above([each.title for each in shown], width - 10 - canvas.RIGHT)
            alt = " ".join(f"{each.title}: {each.alt}" for each in shown)
            height = round(blank.top + blank.bottom + rows.ABOVE * room)
            return [replace(blank, draw=partial(_models, shown, room), alt=alt, height=height)]
        draws = [partial(_number, checks[0])]
    elif result.shape == "classes":
        blank, draws = rootograms(checks, blank)
    elif _has_categories(checks[0]):
        blank, draws = _category_plots(checks, blank, tallest)
    else:
        x, y = _curve_scales(checks)
        blank = canvas.with_room_for(blank, x.label(_x_label(checks[0])), y.label(result.y_label))
        draws = [partial(_curve, one, x, y) for one in checks]
    return [
        replace(blank, draw=draw, alt=each.alt, title=each.title)
        for draw, each in zip(draws, shown, strict=True)
    ]


def _has_categories(check: EnvelopeCheck) -> bool:
    return check.result.shape == "categories" or bool(np.isnan(check.x).all())


def least_width(check: EnvelopeCheck) -> int:
    """Long names of categories need half a line."""
    return (
        HALF if _has_categories(check) and not rows.margin_beside(_labels(check), THIRD) else THIRD
    )


def _category_plots(
    checks: Sequence[EnvelopeCheck], blank: Panel, tallest: int
) -> tuple[Panel, list[Callable[[Canvas], None]]]:
    """As many as there is room for, with their names beside them or, if long, above."""
    result, ranked = checks[0].result, _ranked_categories(checks)
    kept = ranked[: tallest // rows.BESIDE]
    while (fitted := rows.sized(blank, kept))[0].height > tallest and len(kept) > 2:
        kept = kept[:-1]
    blank, room = fitted
    sizes = np.abs(checks[0].observed[np.abs(checks[0].observed) > 0])
    steep = result.counts and sizes.size and sizes.max() > max(200, 30 * sizes.min())
    values = _values(checks, [np.isin(_labels(one), kept) for one in checks])
    scale = Scale.around(values, "asinh" if steep else "linear", result.counts, floor=result.counts)
    label = result.y_label
    if len(kept) < len(ranked):
        label += f", {len(kept)} of {len(ranked)} rows"
    held = ([_row(one, at, x) for at, x in enumerate(_labels(one)) if x in kept] for one in checks)
    draws: list[Callable[[Canvas], None]] = [
        partial(rows.labelled, each, scale, label, room) for each in held
    ]
    return canvas.with_room_for(blank, scale.label(label)), draws


def _labels(check: EnvelopeCheck) -> list[str]:
    return [str(x) for x in check.result.x]


def _ranked_categories(checks: Sequence[EnvelopeCheck]) -> list[str]:
    """The one that each model's finding tells of, those that depart most, and the largest."""
    weight: dict[str, tuple[bool, float, float]] = {}
    for check in checks:
        sizes = np.nan_to_num(np.abs(check.observed))
        for at, label in enumerate(_labels(check)):
            key = check.leaves and at == check.worst, abs(check.beyond[at]), sizes[at]
            weight[label] = max(weight.get(label, key), key)
    return sorted(weight, key=weight.__getitem__, reverse=True)


def occupied(check: EnvelopeCheck) -> Bools:
    """Where the observed curve or a band is other than zero."""
    ends = [check.values(field) for field in FIELDS if field != "mean"]
    return np.abs(np.nan_to_num(ends)).sum(axis=0) > 0


def _values(checks: Sequence[EnvelopeCheck], where: Sequence[Bools] = ()) -> list[Floats]:
    """What an axis must hold. A plain range that would dwarf the rest runs off it."""
    values = np.hstack([[one.values(field) for field in FIELDS] for one in checks])
    values = values[:, np.concatenate(where)] if where else values
    tested, raw = values[: -len(RAW_ENDS)].ravel(), values[-len(RAW_ENDS) :].ravel()
    largest = np.abs(np.nan_to_num(tested)).max(initial=0)
    return [tested, raw[np.abs(raw) <= (_DWARFING * largest or np.inf)]]


def _curve_scales(checks: Sequence[EnvelopeCheck]) -> tuple[Scale, Scale]:
    result = checks[0].result
    if result.shape == "tail":
        x = Scale.around([one.x[occupied(one)] for one in checks], "log")
        rarest = Scale.around([one.observed for one in checks], "log").low
        return x, Scale(rarest / 2, 1.3, "log")
    whole = all(np.nan_to_num(one.x % 1).max() == 0 for one in checks)
    if result.shape != "distribution":
        x = Scale.around([one.x for one in checks], whole=whole)
        return x, Scale.around(_values(checks), whole=result.counts)
    used = np.unique(np.concatenate([one.x[occupied(one)] for one in checks]))
    used = used[~np.isnan(used)] if (~np.isnan(used)).any() else np.array([1.0])
    span = used[-1] - used[0]
    # Log axes give a long, thin tail no more room than it earns.
    stretched = used[0] >= 0 and (span > 60 or (span > 24 and len(used) < span / 2))
    margin = 0.5 if span else 1.5
    x = Scale(max(-0.5, used[0] - margin), used[-1] + margin, "linear", whole)
    if stretched:
        x = Scale(x.low, x.high * 1.15, "asinh", whole)
    peaks = np.concatenate([np.fmax(one.observed, one.mean) for one in checks])
    peaks = np.sort(peaks[peaks >= 1])
    steep = len(peaks) > 1 and peaks[-1] > 60 and (stretched or peaks[-1] > 12 * np.median(peaks))
    kind = "asinh" if steep else "linear"
    return x, Scale.around(_values(checks), kind, whole=result.counts, floor=True)


def _x_label(check: EnvelopeCheck) -> str:
    keys = (f" ({_SYMBOLS[x]}: {x})" for x in _labels(check)[-1:] if x in _SYMBOLS)
    return check.result.x_label + "".join(keys)


def _curve(check: EnvelopeCheck, x_scale: Scale, y_scale: Scale, ax: Canvas) -> None:
    result, x = check.result, check.x
    if result.shape == "tail" and not occupied(check)[x > 0].any():
        ax.note("No strength is above 0" if result.weighted else "No node has an edge")
        return
    apart = np.flatnonzero(np.isnan(x))[-1:]
    name = "".join(_SYMBOLS.get(str(result.x[at]), str(result.x[at])) for at in apart)
    strip = min(0.5, (canvas.text_width(name) + 12) / ax.width) * len(apart)
    ax.set_x(x_scale, _x_label(check), reserved=strip)
    ax.set_y(y_scale, result.y_label)
    seen = np.flatnonzero((x >= x_scale.low) & (x <= x_scale.high))
    binned = result.shape == "distribution"
    # Below a log axis, so that a curve that falls to zero leaves the plot.
    floor = y_scale.low / 10 if y_scale.kind == "log" else -np.inf
    if seen.size:
        mean, observed = (np.maximum(y[seen], floor) for y in (check.mean, check.observed))
        if result.varies:
            _bands(ax, check, seen, x_scale, floor, binned or seen.size == 1)
            ax.line(x[seen], mean, MODEL, 0.8, dashes=(3, 1.6), label="Model mean")
        if result.raw:
            ends = np.maximum([check.values(field)[seen] for field in RAW_ENDS], floor)
            stepped = binned or seen.size == 1
            at = _steps(x[seen], x[seen[-1]]) if stepped else x[seen]
            ax.raw_range(at, ends.repeat(1 + stepped, axis=1).T)

        at, width, marker = x[seen], None, "o" * (seen.size <= (40 if binned else 20))
        if binned and (x_scale.kind != "linear" or seen.size > 40 or occupied(check).sum() < 2):
            # A line through a sparse tail would be all spikes.
            at, observed, width, marker = at[observed != 0], observed[observed != 0], 0, "o"
        size = 2.8 if len(at) <= 40 else 1.8
        ax.line(at, observed, INK, width, marker=marker, size=size, label="Observed")
    marked = _spaced(check, seen, x_scale, ax.width)
    ax.departures(x[marked], y_scale.clip(check.observed[marked]), check.beyond[marked])
    for at in apart:
        _set_apart(ax, check, at, name, strip, y_scale)


def _bands(
    ax: Canvas, check: EnvelopeCheck, seen: Ints, scale: Scale, floor: float, binned: bool
) -> None:
    x = check.x[seen]
    starts = np.arange(len(x))
    if len(x) > _MOST_POINTS:
        starts = np.unique(np.round(scale.position(x) * _MOST_POINTS), return_index=True)[1]
    for low, high, colour, label in BANDS:
        lower = np.maximum(np.minimum.reduceat(check.values(low)[seen], starts), floor)
        upper = np.maximum(np.maximum.reduceat(check.values(high)[seen], starts), floor)
        at = x[starts]
        if binned:
            at = _steps(at, x[-1])
            lower, upper = lower.repeat(2), upper.repeat(2)
        # The outline keeps a band in sight where it has no width.
        ax.band(at, lower, upper, colour, width=0.8 * (colour == JOINT), label=label)


def _steps(x: Floats, last: float) -> Floats:
    """The two sides of each bin."""
    return np.append(x - 0.5, last + 0.5).repeat(2)[1:-1]


def _spaced(check: EnvelopeCheck, seen: Ints, scale: Scale, width: float) -> Ints:
    """The departures that there is room to mark, the largest first."""
    kept: dict[int, float] = {}
    places = scale.position(np.nan_to_num(check.x)) * width
    departures = seen[check.beyond[seen] != 0]
    for at in departures[np.argsort(-np.abs(check.beyond[departures]), kind="stable")]:
        if all(abs(places[at] - place) >= 5.5 for place in kept.values()):
            kept[at] = places[at]
    return np.array(sorted(kept), int)


def _set_apart(
    ax: Canvas, check: EnvelopeCheck, at: int, name: str, share: float, y_scale: Scale
) -> None:
    """A labelled value such as "unreachable", in a strip of its own to the right."""
    middle = 1 - share / 2 + 0.01
    ax.line([1 - share + 0.02] * 2, [0, 1], MUTED, 0.6, dashes=canvas.DOTTED, shares="xy")
    sides = [middle - 0.035, middle + 0.035]
    for low, high, colour, _ in BANDS:
        ends = check.values(low)[at], check.values(high)[at]
        ax.band(sides, *ends, colour, shares="x")
    if check.result.raw:
        ax.raw_range(sides, [[check.values(end)[at] for end in RAW_ENDS]] * 2, shares="x")
    ax.line(sides, [check.mean[at]] * 2, MODEL, 0.8, shares="x", clipped=False)
    ax.points(middle, check.observed[at], INK, 2.8, shares="x", clipped=False)
    seen = y_scale.clip(check.observed[[at]])
    ax.departures(np.array([middle]), seen, check.beyond[[at]], shares="x")
    ax.write(name, (middle, 0), (0, -canvas.TICK_BASELINE), "center")


def _number(check: EnvelopeCheck, ax: Canvas) -> None:
    result, seen = check.result, check.observed[0]
    histogram = result.histogram
    edges = np.array(histogram.edges if histogram and result.varies else [])
    scale = Scale.around([*_values([check]), edges], whole=result.counts)
    ax.set_x(scale, result.x_label or result.title)
    for low, high, colour, label in BANDS:
        sides = np.repeat([check.values(low)[0], check.values(high)[0]], 2)
        if np.isfinite(sides).all():
            ax.shape(sides, [0, 1, 1, 0], colour, 1.5 * (colour == JOINT), label=label)
    if histogram and edges.size and max(histogram.counts, default=0) > 0:
        heights = 0.85 * np.array(histogram.counts) / max(histogram.counts)
        stairs = edges.repeat(2), np.pad(heights.repeat(2), 1)
        ax.line(*stairs, MODEL, 0.8, flush=True, label="Replicates")
    if result.raw:
        ax.raw_range([[check.values(end)[0] for end in RAW_ENDS]] * 2, [0, 1])
    ax.line([seen, seen], [0, 1], INK, 1.4, label="Observed")
    ax.departures(check.observed, np.array([0.5]), check.beyond, "><")
    place = float(scale.position(seen))
    align = "left" if place < 0.25 else "right" if place > 0.75 else "center"
    shift = {"left": -4, "right": 4, "center": 0}[align]
    ax.write(f"observed {number(seen)}", (place, 1), (shift, 3), align, INK)


def _row(check: EnvelopeCheck, at: int, label: str) -> Row:
    return Row(label, check.beyond[at], *(check.values(field)[at] for field in FIELDS))


def _models(shown: Sequence[LabelledCheck], room: float, ax: Canvas) -> None:
    result = shown[0].check.result
    scale = Scale.around(_values([each.check for each in shown]), whole=result.counts)
    ax.set_x(scale, result.x_label or result.title)
    rows.labelled_above(ax, [_row(each.check, 0, each.title) for each in shown], scale, room)
