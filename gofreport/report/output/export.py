"""Figures, tables and the methods paragraph as separate files, for a paper."""

import base64
import io
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from matplotlib.figure import Figure

from gofreport.core.errors import InputError
from gofreport.report import tables
from gofreport.report.blocks import GRID, Drawing
from gofreport.report.findings.bibliography import bibtex
from gofreport.report.findings.grid import by_statistic
from gofreport.report.findings.methods import methods
from gofreport.report.latex import as_latex
from gofreport.report.output.figures import Figures, blocks_of, distinct
from gofreport.report.output.files import EXPORT_FORMATS, PathLike, write_whole
from gofreport.report.output.main_figure import main_figure
from gofreport.report.plots.axes import styled
from gofreport.report.sections.structure import every_curve
from gofreport.results import Results, Table
from gofreport.simulation.forks import can_fork
from gofreport.simulation.workers import Workers

# What each format must be told, so that it reads no clock.
_PICTURES: dict[str, dict[str, None]] = {
    "pdf": {"CreationDate": None},
    "svg": {"Date": None},
    "png": {},
}

# The tables that a paper has room for.
_MAIN_TABLES = ("coefficients", GRID, "scores", "weight-scores", "listed-pairs", "comparison")


def export(
    results: Results, folder: PathLike, formats: Sequence[str], everything: bool, jobs: int | None
) -> list[Path]:
    wanted = list(dict.fromkeys(name.lower().lstrip(".") for name in formats))
    if unknown := [name for name in wanted if name not in EXPORT_FORMATS]:
        choices = ", ".join(EXPORT_FORMATS)
        raise InputError(f"Cannot export as {unknown[0]!r}. Choose from {choices}.")
    place = Path(folder).expanduser()
    try:
        place.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot make the folder {folder}: {error.strerror}. Choose another place."
        ) from None
    # All are made before any is written, so that a failure leaves an earlier export as it was.
    contents = dict(_files(results, wanted, everything, jobs))
    for name, content in contents.items():
        write_whole(place / name, content)
    return [place / name for name in contents]


def _files(
    results: Results, wanted: list[str], everything: bool, jobs: int | None
) -> Iterator[tuple[str, bytes]]:
    blocks, figures, checked = blocks_of(results), Figures(results), bool(by_statistic(results))
    if kinds := [kind for kind in wanted if kind in _PICTURES]:
        names = [name for name in figures if everything or name == "reliability"]
        drawn: list[tuple[str, Callable[[], Figure]]]
        drawn = [(_slug(name), partial(figures.__getitem__, name)) for name in names]
        for stem, width in [("main-column", "column"), ("main", "page")] * checked:
            main = main_figure(results, width=width)
            drawn.insert(0, (stem, cache(main.drawn)))
            yield f"figure-{stem}-caption.txt", f"{main.caption()}\n".encode()
        yield from _pictures(distinct(drawn), kinds, jobs).items()
    drawings = [block for block in blocks if isinstance(block, Drawing) and "png" in wanted]
    for at, drawing in enumerate(drawings, 1):
        yield f"drawing-{at}.png", base64.b64decode(drawing.png)
    found = [block for block in blocks if isinstance(block, Table)]
    if everything:
        found += [each.table for each in figures.charts.values() if each.table not in found]
    else:
        asked = [each for model in results.models for each in model.named]
        asked += results.comparison.tables if results.comparison else []
        found = [each for each in found if each.name in _MAIN_TABLES or each in asked]
    if checked and "csv" in wanted:
        yield "curves.csv", _csv(every_curve(results))
    for stem, table in distinct((_slug(each.name), each) for each in found).items():
        if "csv" in wanted:
            yield f"table-{stem}.csv", _csv(table)
        if "tex" in wanted:
            yield f"table-{stem}.tex", as_latex(table).encode()
    paragraph = methods(results)
    yield "methods.txt", f"{paragraph.plain()}\n".encode()
    yield "references.bib", bibtex(paragraph.keys).encode()
    if "tex" in wanted:
        yield "methods.tex", f"{paragraph.latex()}\n".encode()


def _pictures(
    figures: dict[str, Callable[[], Figure]], kinds: list[str], jobs: int | None
) -> dict[str, bytes]:
    tasks = [(stem, kind) for stem in figures for kind in kinds]

    def saved(number: int) -> bytes:
        stem, kind = tasks[~number]  # the last is quick, and the other cores wait for one
        return _saved(figures[stem](), kind)

    # matplotlib's style is global, so threads cannot stand in for forks.
    with Workers(jobs if can_fork() else 1) as workers:
        contents = workers.map(saved, len(tasks), "Figures", threads=True)
    names = (f"figure-{stem}.{kind}" for stem, kind in tasks)
    return dict(zip(names, reversed(contents), strict=True))


def _slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower())[:60].strip("-") or "unnamed"


def _saved(figure: Figure, kind: str) -> bytes:
    out = io.BytesIO()
    # Outlines look the same wherever the file is opened.
    with styled(**{"svg.fonttype": "path"}):
        figure.savefig(out, format=kind, dpi=300, metadata=_PICTURES[kind])
    return out.getvalue()


def _csv(table: Table) -> bytes:
    return tables.as_csv(table).encode("utf-8-sig")  # the mark tells a spreadsheet that it is UTF-8
