"""A PDF is set in the fonts that come with matplotlib, so that every machine draws it alike."""

import unicodedata

from matplotlib.ft2font import FT2Font

from gofreport.report.plots.canvas import FONT_SIZE, FONTS, ems
from gofreport.report.plots.svg import Picture, Text

# DejaVu is wider than the browser's fonts, for which the sizes are chosen. pdf.css agrees.
SCALE = 0.9
_FACES = {
    "DejaVuSans": ("Report Sans", "normal", "normal"),
    "DejaVuSans-Bold": ("Report Sans", "bold", "normal"),
    "DejaVuSans-Oblique": ("Report Sans", "normal", "italic"),
    "DejaVuSerif-Bold": ("Report Serif", "bold", "normal"),
    "DejaVuSansMono": ("Report Mono", "normal", "normal"),
}


def font_faces() -> str:
    return "\n".join(
        f'@font-face {{ font-family: "{family}"; font-weight: {weight}; font-style: {style}; '
        f'src: url("{(FONTS / f"{file}.ttf").as_uri()}"); }}'
        for file, (family, weight, style) in _FACES.items()
    )


def in_report_font(picture: Picture) -> tuple[str, list[Text]]:
    """The SVG, and the labels that are taken out of it to be set as ordinary text.

    WeasyPrint draws the text of an SVG one letter at a time, left to right, which reverses Hebrew,
    leaves Arabic unjoined and takes Indic syllables apart.
    """
    lifted = [each for each in picture.texts if any(map(_needs_shaping, each.text))]
    kept = (_from_its_start(each) for each in picture.texts if each not in lifted)
    return picture.svg(kept, "Report Sans", SCALE), lifted


def _from_its_start(text: Text) -> Text:
    """WeasyPrint makes a PDF object of each text that has another anchor."""
    before = {"start": 0, "middle": 0.5, "end": 1}[text.anchor]
    return text._replace(x=text.x - before * SCALE * FONT_SIZE * ems(text.text), anchor="start")


def _needs_shaping(letter: str) -> bool:
    kind = unicodedata.category(letter)
    # Latin, Greek, Cyrillic and Armenian come before Hebrew.
    return kind[0] == "M" or kind == "Cf" or (kind[0] == "L" and letter >= "\u0590")


def covers(text: str) -> bool:
    """Whether it can be set without any of the machine's own fonts."""
    held = FT2Font(str(FONTS / "DejaVuSans-Bold.ttf")).get_charmap()
    return all(ord(letter) in held for letter in set(text) if letter.isprintable())
