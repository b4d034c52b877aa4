"""Whether what a saved report shows is still what its embedded results say."""

import base64
import json
import math
import re
from collections.abc import Iterator
from contextlib import closing
from itertools import takewhile
from operator import eq
from typing import Any, NamedTuple

import numpy as np

from gofreport.core.errors import InputError
from gofreport.report.output import files, pdf
from gofreport.report.output.files import PathLike
from gofreport.report.report import Report

_PICTURE = re.compile(r'(?<=<img src="data:image/svg\+xml;base64,)([A-Za-z0-9+/=]*)(?=")')
_GENERATOR = re.compile(r'(?<=<meta name="generator" content=")[\w ,.+]*(?=">)')
_PIXELS_A_POINT = 2
_UNSEEN_SHADES = 8  # of 255
_CURE = "To read what the results say, write them again with `gofreport render`."


class Changes(NamedTuple):
    changes: list[str]  # a sentence each
    excuse: str | None = None  # why an honest copy might differ so


def visible_changes(path: PathLike) -> Changes:
    """How an HTML or PDF report differs from what its results render to."""
    content, suffix = files.read_report(path), files.suffix_of(path)
    report = Report(files.embedded_json(path, content))
    if suffix == ".json" or (fresh := report.render(suffix)) == content:
        return Changes([])
    return _in_pdf(content, fresh, report) if suffix == ".pdf" else _in_html(content, fresh)


def _in_html(*contents: bytes) -> Changes:
    pages = [each.decode("utf-8-sig", "replace").replace("\r\n", "\n") for each in contents]
    found, due = (_PICTURE.split(_GENERATOR.sub("", page, 1)) for page in pages)
    if change := _first_change("\0".join(found[::2]), "\0".join(due[::2])):
        return Changes([f"The page's source {change}"])
    pictures = enumerate(zip(found[1::2], due[1::2], strict=True), 1)
    changes = [
        f"Panel {number} is not what the results give."
        for number, (one, other) in pictures
        if one != other and not _alike(_marks(one), _marks(other))
    ]
    makers = ("".join(_GENERATOR.findall(page)[:1]) for page in pages)
    return Changes(changes, _other_maker(*makers) if changes else None)


def _in_pdf(content: bytes, fresh: bytes, report: Report) -> Changes:
    import pypdfium2

    from gofreport.report.output import fonts

    (extras, maker), (due_extras, due_maker) = _beside_the_pages(content), _beside_the_pages(fresh)
    if added := [what for what in extras if extras[what] != due_extras[what]]:
        return Changes([f"Its {what} are not those that the results give." for what in added])
    try:
        with (
            closing(pypdfium2.PdfDocument(content)) as found,
            closing(pypdfium2.PdfDocument(fresh)) as due,
        ):
            changes = list(_page_changes(found, due))
    except pypdfium2.PdfiumError as error:
        raise InputError(f"This PDF is damaged or locked ({error}). Use another copy.") from None
    excuse = _other_maker(maker, due_maker)
    if not (excuse or fonts.covers(json.dumps(report.to_dict(), ensure_ascii=False))):
        excuse = f"Some of its letters are set in the machine's own fonts. {_CURE}"
    return Changes(changes, excuse if changes else None)


def _other_maker(found: str, due: str) -> str | None:
    if found != due and found.startswith("gofreport with "):
        return f"It says that it was drawn by {found}, and this is {due}. {_CURE}"
    return None


def _beside_the_pages(content: bytes) -> tuple[dict[str, Any], str]:
    """What a viewer may show or do though it is not drawn, and what made the file."""

    def titles(outline: Any) -> Any:
        return (
            list(map(titles, outline))
            if isinstance(outline, list)
            else "".join(outline.title.split())
        )

    with pdf.opened(content) as reader:
        about, root = reader.metadata or {}, reader.root_object
        extras = {
            "annotations": any(page.get("/Annots") or "/AA" in page for page in reader.pages),
            "layers, forms or scripts": (
                {"/OCProperties", "/AcroForm", "/OpenAction", "/AA"} & set(root),
                "/JavaScript" in root.get("/Names", {}),
            ),
            "attachments": list(reader.attachments),
            "bookmarks": titles(reader.outline),
            "title and authors": (about.get("/Title"), about.get("/Author")),
        }
        return extras, str(about.get("/Creator"))


def _page_changes(found: Any, due: Any) -> Iterator[str]:
    if len(found) != len(due):
        yield f"It has {len(found)} pages, where the results give {len(due)}."
    for number, pages in enumerate(zip(found, due, strict=False), 1):
        texts = (" ".join(page.get_textpage().get_text_bounded().split()) for page in pages)
        if change := _first_change(*texts):
            yield f"Page {number} {change}"
        elif not _look_alike(*pages):
            yield f"Page {number} has the right text, but does not look as the results give it."


def _look_alike(found: Any, due: Any) -> bool:
    if not np.allclose(found.get_size(), due.get_size(), rtol=0, atol=0.01):
        return False
    one, other = (page.render(_PIXELS_A_POINT).to_numpy().astype(np.int16) for page in (found, due))
    return one.shape == other.shape and abs(one - other).max() <= _UNSEEN_SHADES


def _first_change(found: str, due: str) -> str | None:
    if found == due:
        return None
    at = sum(1 for _ in takewhile(bool, map(eq, found, due)))
    one, other = (text[max(0, at - 40) : at + 40] for text in (found, due))
    return f"reads {one!r}, where the results give {other!r}."


def _marks(encoded: str) -> list[str | float]:
    """A picture's text and coordinates, without what varies between machines."""
    try:
        svg = base64.b64decode(encoded).decode()
    except ValueError:
        return [encoded]
    marks: list[str | float] = []
    for at, part in enumerate(re.split(r'(?<= )([dxy]="[^"]*")', svg)):
        pieces = enumerate(re.split(r"(-?\d+\.?\d*)", part) if at % 2 else [part])
        marks += (float(piece) if odd % 2 else piece for odd, piece in pieces)
    return marks


def _alike(one: list[str | float], other: list[str | float]) -> bool:
    """Equal but for the rounding of coordinates."""
    return len(one) == len(other) and all(
        a == b if isinstance(a, str) or isinstance(b, str) else math.isclose(a, b, abs_tol=0.05)
        for a, b in zip(one, other, strict=True)
    )
