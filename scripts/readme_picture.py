"""Make docs/report.png: the first pages of two reports, of one model and of four."""

from contextlib import closing
from pathlib import Path

import networkx as nx
import pypdfium2
from PIL import Image

import gofreport

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "report.png"
GAP = 14


def _first_page(report: gofreport.Report) -> Image.Image:
    with closing(pypdfium2.PdfDocument(report.render(".pdf"))) as document:
        return document[0].render(scale=1.5).to_pil().convert("RGB")


def main() -> None:
    club = {
        "random": "er",
        "degrees": "beta",
        "factions": "sbm:by=club",
        "combined": "dcsbm:by=club",
    }
    reports = [
        gofreport.check(nx.les_miserables_graph(), "beta").titled("Les Misérables"),
        gofreport.check(nx.karate_club_graph(), club).titled("Four models of the karate club"),
    ]
    pages = [_first_page(report) for report in reports]
    width, height = pages[0].size
    sheet = Image.new("RGB", (2 * width + 3 * GAP, height + 2 * GAP), "#dfe4e9")
    for at, page in enumerate(pages):
        sheet.paste(page, (GAP + at * (width + GAP), GAP))
    sheet.quantize(160, Image.Quantize.MAXCOVERAGE).save(PICTURE, optimize=True)


if __name__ == "__main__":
    main()
