"""What a report takes for granted about results, beyond their types."""

import base64
from collections.abc import Iterator, Sequence, Sized
from datetime import datetime

from gofreport.results.prediction import Prediction
from gofreport.results.run import Results
from gofreport.results.structure import Histogram


def check_consistent(results: Results) -> None:
    """Raise `ValueError` at the first fault."""
    if not results.models:
        raise ValueError("they hold no model")
    if results.audit.created:
        datetime.fromisoformat(results.audit.created)
    for model in results.models:
        base64.b64decode(model.drawing or "", validate=True)
    if any(len(set(map(len, lists))) > 1 for lists in _parallel_lists(results)):
        raise ValueError("lists that belong together differ in length")


def _parallel_lists(results: Results) -> Iterator[Sequence[Sized]]:
    tables = [table for model in results.models for table in model.named]
    for model in results.models:
        for curve in model.statistics.values():
            yield curve.x, curve.observed, curve.mean, curve.deviation, curve.levels or curve.x
            yield curve.x, curve.lower, curve.upper, curve.pointwise_lower, curve.pointwise_upper
            yield (curve.x, curve.raw.lower, curve.raw.upper) if curve.raw else ()
            yield curve.x, curve.spans or curve.x
            yield _bins(curve.histogram)
        if model.prediction:
            yield from _prediction_lists(model.prediction)
    if results.comparison:
        tables += results.comparison.tables
        for path in results.comparison.paths:
            yield [path.sizes, path.models, path.training, path.held_out, path.standard_error]
    yield from ((table.columns, row) for table in tables for row in table.rows)


def _prediction_lists(prediction: Prediction) -> Iterator[Sequence[Sized]]:
    yield from ([c.x, c.y] for c in (prediction.roc, prediction.precision_recall) if c)
    if calibration := prediction.calibration:
        curve, bands = calibration.reliability, (calibration.band, calibration.model_band)
        yield [curve.x, curve.y]
        yield from ((curve.x, band.lower, band.upper) for band in bands if band)
        yield _bins(calibration.histogram)


def _bins(histogram: Histogram | None) -> list[Sized]:
    return [histogram.edges[1:], histogram.counts] if histogram else []
