"""The report as users hold it."""

import html
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from msgspec.structs import replace

from gofreport.core.errors import InputError, UnknownName
from gofreport.core.garbage import seldom_collected
from gofreport.core.terminal import encodable
from gofreport.report.findings import bibliography
from gofreport.report.findings.methods import methods
from gofreport.report.findings.summary import short_verdict
from gofreport.report.frames import FrameName, frame
from gofreport.report.kept import Kept, KeptPredictions
from gofreport.report.output import files, standby
from gofreport.report.output.files import EXPORT_FORMATS, ExportFormat, PathLike, Suffix
from gofreport.results import (
    ModelResult,
    Paper,
    Population,
    Presentation,
    Results,
    from_json,
    to_dict,
    to_json,
)

if TYPE_CHECKING:
    import pandas
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from gofreport.prediction import Recalibrated


class Report:
    """The results of a check, and every way to show them.

    `check` and `load_report` each return one.

    Parameters
    ----------
    results : Results or bytes
        Typed results, or their JSON.
    kept : Kept, optional
        Each model's draws and scored pairs, which `check` passes on in memory.

    Attributes
    ----------
    results : Results
        The typed results, rounded as they are when saved.

    Examples
    --------
    >>> import gofreport, networkx as nx
    >>> report = gofreport.check(nx.karate_club_graph(), "er", 19, cv="none")
    >>> report["er"].statistics["triangles"].observed
    [45.0]
    >>> report.titled("Karate club").save("fit.html")
    """

    def __init__(self, results: Results | bytes, kept: Kept | None = None) -> None:
        self._kept = kept
        self._shown: tuple[Results, bytes] | None = None  # a notebook asks for the page again
        # JSON rounds, so a report made now must start from what a loaded one would hold.
        self.results = from_json(results if isinstance(results, bytes) else to_json(results))

    def __getitem__(self, name: str) -> ModelResult:
        for model in self.results.models:
            if model.name == name:
                return model
        raise UnknownName(f"There is no model {name!r}. Choose from: {', '.join(map(repr, self))}.")

    def __iter__(self) -> Iterator[str]:
        return (model.name for model in self.results.models)

    def to_frame(self, table: FrameName = "models") -> "pandas.DataFrame":
        """One table of the results, with the model's name in its first column.

        Parameters
        ----------
        table : {"models", "statistics", "coefficients", "suggestions", "networks", "residuals"}
            A row is a model, a point of a curve, a term, a transition or member of a series, or
            one of its statistics.
        """
        return frame(self.results, table)

    def replicate_statistics(self, name: str | None = None) -> "pandas.DataFrame":
        """A row a replicate, and a column for each statistic and x, before any adjustment.

        No file holds them.

        Parameters
        ----------
        name : str, optional
            The model, if there are several.
        """
        kept = self._in_memory("replicates")
        return kept.draws(self[_one_of(kept.curves, name, "replicates were tested")])

    def to_dict(self) -> dict[str, Any]:
        """The results as strict JSON data."""
        return to_dict(self.results)

    def summary(self) -> str:
        """Each model's verdict and largest misfits, as plain text."""
        return short_verdict(self.results)

    def predictions(self, name: str | None = None) -> "pandas.DataFrame":
        """The scored pairs: source, target, label, and probability or score. No file holds them.

        Parameters
        ----------
        name : str, optional
            The model, if there are several.
        """
        return self._kept_of(name).frame()

    def recalibrated(
        self, name: str | None = None, calibrated_for: Population | None = None
    ) -> "Recalibrated":
        """A function from the model's forecasts to probabilities, fitted to the scored pairs.

        Parameters
        ----------
        name : str, optional
            The model, if there are several.
        calibrated_for : {"network", "list"}, optional
            Where non-edges were sampled, the pairs among which the probabilities are to hold.
            The default is the scale on which the report scored them, and the list for bare scores.
        """
        return self._kept_of(name).function(calibrated_for)

    def _kept_of(self, name: str | None) -> KeptPredictions:
        scored = self._in_memory("pairs").predictions
        return scored[_one_of(scored, name, "pairs were scored")]

    def _in_memory(self, what: str) -> Kept:
        if self._kept is None:
            raise InputError(f"A saved report holds no {what}. Run the check again to get them.")
        return self._kept

    def titled(
        self,
        title: str | None = None,
        authors: str | Sequence[str] | None = None,
        paper: Paper | None = None,
    ) -> "Report":
        """A copy with another title, authors or paper size. What is None stays as it was.

        Parameters
        ----------
        title : str, optional
            The heading of the first page.
        authors : str or sequence of str, optional
            The names below the title.
        paper : {"A4", "Letter"}, optional
            The page size of a PDF, in any letter case.

        Returns
        -------
        Report
        """
        sizes: dict[str, Paper] = {size.lower(): size for size in get_args(Paper)}
        if paper is not None and str(paper).lower() not in sizes:
            raise InputError(f"Unknown paper size {paper!r}. Choose {' or '.join(sizes.values())}.")
        old = self.results.presentation
        names = [authors] if isinstance(authors, str) else authors
        presentation = Presentation(
            title=old.title if title is None else title,
            authors=old.authors if names is None else list(names),
            paper=old.paper if paper is None else sizes[paper.lower()],
        )
        return Report(replace(self.results, presentation=presentation), self._kept)

    def save(self, path: PathLike) -> None:
        """Write the report. An older file is replaced whole or not at all.

        Parameters
        ----------
        path : str or path-like
            Its suffix, .html, .pdf or .json, sets the format. Each carries the full results.
        """
        files.check_output(path)
        files.write_whole(path, self.render(files.suffix_of(path)))

    @seldom_collected()
    def render(self, suffix: Suffix) -> bytes:
        """What `save` writes, without a file.

        Parameters
        ----------
        suffix : {".html", ".pdf", ".json"}
            The format.

        Returns
        -------
        bytes
        """
        if suffix == ".json":
            return to_json(self.results)
        if suffix == ".pdf" and (content := standby.typeset(self.results)):
            return content
        from gofreport.report.output import page

        if suffix == ".pdf":
            return page.as_pdf(self.results)
        if self._shown is None or self._shown[0] is not self.results:
            self._shown = self.results, page.as_html(self.results)
        return self._shown[1]

    def figures(self) -> Mapping[str, "Figure"]:
        """The report's figures by name. Each is drawn when it is first asked for."""
        from gofreport.report.output.figures import Figures

        return Figures(self.results)

    def main_figure(
        self,
        statistics: str | Sequence[str] | None = None,
        width: Literal["page", "column"] | float = "page",
        models: str | Sequence[str] | None = None,
    ) -> "Figure":
        """One figure for a paper's main text, with a row for each statistic if models are several.

        Parameters
        ----------
        statistics : str or sequence of str, optional
            By default degree, shared partners, distances and the worst other misfit.
        width : {"page", "column"} or float, default "page"
            6.5 inches, 3.3 inches, or a number of inches.
        models : str or sequence of str, optional
            By default all, or as many as keep the figure within 7.5 inches of height.
        """
        from gofreport.report.output.main_figure import main_figure

        return main_figure(self.results, statistics, width, models).drawn()

    def plot(self, statistic: str, ax: "Axes | None" = None, model: str | None = None) -> "Axes":
        """Draw one statistic against its envelope, and return the axes.

        Parameters
        ----------
        statistic : str
            Its name, such as "degree".
        ax : matplotlib Axes, optional
            By default those of a new figure, which pyplot does not manage.
        model : str, optional
            By default the first model, or all of them for a statistic that is one number.
        """
        from gofreport.report.output.figures import plot

        return plot(self.results, statistic, ax, model)

    @seldom_collected()
    def export(
        self,
        folder: PathLike,
        formats: ExportFormat | Sequence[ExportFormat] = EXPORT_FORMATS,
        everything: bool = False,
    ) -> list[Path]:
        """Write the main figures and tables, the methods paragraph and the references as files.

        Parameters
        ----------
        folder : str or path-like
            It is made if need be. Files of the same names are replaced.
        formats : {"pdf", "svg", "png", "csv", "tex"} or a sequence of them, default all
            The first three are for figures, and the others for tables.
        everything : bool, default False
            Also write every other figure, the numbers behind it, and every other table.

        Returns
        -------
        list of Path
            The files written.
        """
        from gofreport.report.output.export import export

        wanted = [formats] if isinstance(formats, str) else formats
        jobs = self._kept.jobs if self._kept else None
        return export(self.results, folder, wanted, everything, jobs)

    def methods(self) -> str:
        """A paragraph for a paper, which states what this run did."""
        return methods(self.results).plain()

    def bibtex(self) -> str:
        """The works that the report cites."""
        return bibliography.bibtex(methods(self.results).keys)

    def __str__(self) -> str:
        return encodable(self.summary())

    __repr__ = __str__

    def _repr_html_(self) -> str:
        # A frame keeps the styles in. Without the base, a link to a section loads the notebook.
        page = self.render(".html").decode().replace("<head>", '<head><base href="about:srcdoc">')
        return (
            f'<iframe title="gofreport" sandbox="allow-same-origin" srcdoc="{html.escape(page)}" '
            'style="width:100%;height:52rem;border:1px solid #d5dbe1"></iframe>'
        )


def _one_of(kept: Mapping[str, object], name: str | None, whose: str) -> str:
    name = next(iter(kept)) if name is None and len(kept) == 1 else name
    if name is None or name not in kept:
        known = ", ".join(map(repr, kept)) or "there is none"
        raise InputError(f"Name a model whose {whose}, not {name!r}: {known}.")
    return name


def load_report(path: PathLike) -> Report:
    """Open a saved report, of this format of results or an earlier one.

    Parameters
    ----------
    path : str or path-like
        A JSON, HTML or PDF file as `Report.save` wrote it.

    Returns
    -------
    Report

    Raises
    ------
    InputError
        If the file is absent or damaged, holds no results, or is of a later format.

    Examples
    --------
    >>> import gofreport, networkx as nx
    >>> gofreport.check(nx.karate_club_graph(), "er", 19, cv="none").save("fit.json")
    >>> gofreport.load_report("fit.json").results.network.edges
    78
    """
    return Report(files.embedded_json(path, files.read_report(path)))
