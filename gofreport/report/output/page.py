"""The sections in order, set as one page for a browser or for print."""

import base64
import re
from contextlib import closing
from functools import cache, lru_cache, partial
from typing import Any

import jinja2
import matplotlib
from markupsafe import Markup, escape

from gofreport.report import tables
from gofreport.report.blocks import GRID, Chart, Panel, Section, unwrapped
from gofreport.report.findings import summary
from gofreport.report.findings.settings import changed_settings
from gofreport.report.output import layout, pdf
from gofreport.report.output.files import RESULTS_OPEN
from gofreport.report.output.fonts import in_report_font
from gofreport.report.plots.svg import Picture
from gofreport.report.sections.audit import audit
from gofreport.report.sections.comparison import comparison
from gofreport.report.sections.first_page import FirstPage, first_pages
from gofreport.report.sections.models import models
from gofreport.report.sections.parts import parts
from gofreport.report.sections.prediction import prediction
from gofreport.report.sections.structure import key, structure
from gofreport.report.wording import printable
from gofreport.results import Results, from_json, to_json

# For all the tables under a page's figures together. The results hold every row.
_MOST_ROWS = 4000


def sections_of(results: Results) -> list[Section]:
    sections = [
        build(results) for build in (models, structure, parts, prediction, comparison, audit)
    ]
    return [section for section in sections if section.blocks]


def most_pages(models: int) -> int:
    """Five for one model, and nine for four."""
    return 5 + -(-4 * (models - 1) // 3)


def as_html(results: Results) -> bytes:
    content = to_json(results)
    # With no "<" in it, nothing in the results can end the element that holds them.
    data = RESULTS_OPEN + content.strip().replace(b"<", b"\\u003c") + b"</script>"
    pages = _pages_of(content)
    return pages.html(pages.fullest, pages.sections, None, Markup(data.decode())).encode()


def as_pdf(results: Results) -> bytes:
    """The fullest first page that is one page, and the fullest body that keeps to the limit."""
    content = to_json(results)
    pages, models = _pages_of(content), len(results.models)
    first = pages.fullest
    with closing(pdf.Press()) as press:
        # Page one of a few models nearly always fits, so it is tried with the rest.
        if models > 3 or press.runs_on(pages.html(first, pages.sections, 0), "summary"):
            for first in first_pages(pages.results):
                if press.set(pages.html(first, [], 0)) == 1:
                    break
        for step in range(len(layout.MOST_ROWS)):
            if press.set(pages.html(first, pages.sections, step)) <= most_pages(models):
                break
        return press.printed(content, results.audit.created)


def warm_up() -> None:
    """Loads what the first PDF would."""
    with closing(pdf.Press()) as press:
        press.set('<html lang="en"><title>Report</title><p style="font-family: Report Sans">Report')
        press.printed(b"{}", None)
    for name in _templates().list_templates(["html", "css"]):
        _templates().get_template(name)


class _Pages:
    """What the formats share, so that each panel is drawn once."""

    def __init__(self, results: Results) -> None:
        self.results, self.sections = results, sections_of(results)
        self.fullest = next(first_pages(results))
        self._picture = cache(Picture)

    def html(
        self, first: FirstPage, sections: list[Section], step: int | None, data: str = ""
    ) -> str:
        """For a screen if there is no step of shortening, and otherwise for a PDF."""
        results, printed = self.results, step is not None
        arranged = layout.for_screen if step is None else partial(layout.for_print, step=step)
        blocks = unwrapped(block for section in sections for block in section.blocks)
        charts = sum(isinstance(block, Chart) for block in blocks)

        def picture(panel: Panel) -> dict[str, Any]:
            drawn = self._picture(panel)
            svg, labels = in_report_font(drawn) if printed else (drawn.svg(drawn.texts), [])
            return {"svg": base64.b64encode(svg.encode()).decode(), "labels": labels}

        makers = [f"matplotlib {matplotlib.__version__}", *(pdf.libraries() if printed else [])]
        page = _templates().get_template("report.html")
        return printable(
            page.render(
                results=results,
                generator=f"gofreport with {', '.join(makers)}",
                title=results.presentation.title or "Goodness-of-fit report",
                network=summary.network_line(results.network),
                assumed=summary.reading_line(results.network),
                changed=changed_settings(results),
                first=first,
                key=key(results),
                sections=sections,
                arranged=arranged,
                most_rows=max(60, _MOST_ROWS // max(charts, 1)),
                picture=picture,
                printed=printed,
                data=data,
            )
        )


@lru_cache(maxsize=1)
def _pages_of(content: bytes) -> _Pages:
    return _Pages(from_json(content))


def _marked_up(pattern: str, markup: str, text: str) -> Markup:
    return Markup(re.sub(pattern, markup, str(escape(text))))


def _breakable(text: str) -> Markup:
    return Markup("<wbr>").join(tables.pieces(text))


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gofreport.templates", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["GRID"] = GRID
    environment.filters |= {
        "kind": lambda block: type(block).__name__,
        "token": lambda text: re.sub("[^a-z]+", "-", (text or "").partition(",")[0].lower()),
        "breakable": _breakable,
        "prose": partial(
            _marked_up, r"(p [=<] [\d.]+\)?|\S+ ± \S+)", r'<span class="whole">\1</span>'
        ),
        "command": partial(
            _marked_up, r"(?<!\S)(--?[a-z-]{1,24})", r'<span class="whole">\1</span>'
        ),
        "cell_text": tables.cell_text,
        "least_widths": tables.least_widths,
        "reasons": tables.reasons,
        "numeric_columns": tables.numeric_columns,
    }
    return environment
