"""Make docs/report.png: the first two pages of a report. Needs pdftoppm, from Poppler."""

import subprocess
import tempfile
from pathlib import Path

import networkx as nx
from PIL import Image

import gofreport

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "report.png"
GAP = 14


def main() -> None:
    report = gofreport.check(nx.les_miserables_graph(), "beta").titled("Les Misérables")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        report.save(folder / "report.pdf")
        command = ["pdftoppm", "-r", "96", "-l", "2", "report.pdf", "page"]
        subprocess.run(command, cwd=folder, check=True)
        pages = [Image.open(path).convert("RGB") for path in sorted(folder.glob("page-*"))]
    width, height = pages[0].size
    sheet = Image.new("RGB", (2 * width + 3 * GAP, height + 2 * GAP), "#dfe4e9")
    for at, page in enumerate(pages):
        sheet.paste(page, (GAP + at * (width + GAP), GAP))
    sheet.quantize(96, Image.Quantize.MAXCOVERAGE).save(PICTURE, optimize=True)


if __name__ == "__main__":
    main()
