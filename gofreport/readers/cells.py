"""Values as people type them, to numbers and to text that does not depend on the format."""

import math
import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from gofreport.core.arrays import Floats
from gofreport.core.errors import InputError

BLANK = frozenset(["", "-", "–", "—"])
UNKNOWN = frozenset(["na", "n/a", "#n/a", "<na>", "nan", "null", "none", ".", "?", "\\n"])
# As programs write it. "None" and "Na" may well be answers.
_NO_VALUE = frozenset(
    ["NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", ".", "?", "\\N"]
)
_NO = re.compile(r"0([.,]0+)?|n\w{0,3}|f|fa[lu]\w+|absent|(no|not|non)[ _-].*")
_FLOAT = re.compile(r"-?(0|[1-9]\d{0,17})(\.0+|(\.\d{1,20})?[eE]\+\d\d)")
FILLER = re.compile(r"0|-\d+|9+[89]")  # what a survey writes for nobody
_TRUTH = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([,.'’\s])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def as_text(value: Any) -> str:
    """A typed value as a table would show it: 1.0 is "1", and an absent value is empty."""
    if isinstance(value, float | np.floating):
        if math.isnan(value):
            return ""
        return str(int(value)) if abs(float(value)) < 1e16 and value % 1 == 0 else str(value)
    return "" if value is None else str(value)


def visible(text: str) -> str:
    """Without the differences that cannot be seen: kinds of space, and ways to store an accent."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\u200b", "").split())


def words(line: str) -> list[str]:
    """Split at spaces, except between double quotes."""
    if '"' not in line:
        return line.split()
    return [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|(\S+)', line)]


def loosely(text: str) -> str:
    """Without its case, the width of its letters, and a final full stop."""
    return unicodedata.normalize("NFKC", text).casefold().rstrip(". ")


def near_twins(texts: Collection[str]) -> int:
    """How many of these distinct texts differ from another only loosely."""
    return len(texts) - len(set(map(loosely, texts)))


def number(cell: str) -> float | None:
    """The cell's value: NaN if it is blank or unknown, and None if it is no number."""
    cell = unicodedata.normalize("NFKC", cell).strip().replace("−", "-").lower()
    if cell in BLANK or cell in UNKNOWN:
        return math.nan
    if cell in _TRUTH:
        return _TRUTH[cell]
    exponent = "e-2" if cell.endswith("%") else ""
    cell = cell.removesuffix("%").rstrip()
    grouped = _GROUPED.fullmatch(cell)
    if grouped and not re.fullmatch(r"[+-]?\d+[.,]\d+", cell):
        cell = cell.replace(grouped[1], "")
    try:
        return None if "_" in cell else float(cell.replace(",", ".") + exponent)
    except ValueError:
        return None


def is_absent(cell: str) -> bool:
    return cell in BLANK or cell in _NO_VALUE or cell == "None"


def is_code_among(cell: str, others: Collection[str]) -> bool:
    """Whether it is capitals of the length that all the others have, as NA is beside FR and US."""
    codes = all(len(c) == len(cell) and c.isalpha() and c.isupper() for c in (cell, *others))
    return codes and bool(others)


def plain_whole(name: str) -> str:
    """1.0 as 1, and 1e+05 as 100000. Anything else stays as written, and so do 007 and 2E5."""
    if name.isdecimal() or not _FLOAT.fullmatch(name):
        return name
    value = Decimal(name)
    return str(int(value)) if value == int(value) else name


def yes_or_no(levels: Collection[str]) -> dict[str, str] | None:
    """Each level as 1, 0 or NA, if they are two answers of which just one denies."""
    given = {level.casefold() for level in levels if not is_absent(level) or level == "None"}
    if len(given) == 1 and not BLANK.isdisjoint(levels):
        (mark,) = given  # a tick, or nothing
        is_tick = _TRUTH.get(mark) or (len(mark) == 1 and not (mark.isdigit() or _NO.match(mark)))
        return {
            level: "1" if level.casefold() == mark else "0" for level in levels if is_tick
        } or None
    denials = [
        word
        for word in given
        if _NO.fullmatch(word) or re.sub(r"^(un|in|non|dis)", "", word) in given - {word}
    ]
    if len(given) != 2 or len(denials) != 1 or "directed" in given:
        return None
    (other,) = given - set(denials)
    if any(c.isdigit() for c in other + denials[0]) and (number(denials[0]), number(other)) != (
        0,
        1,
    ):
        return None
    # F denies T, but not M.
    if denials == ["f"] and other not in "tvw":
        return None
    answers = {denials[0]: "0", other: "1"}
    return {level: answers.get(level.casefold(), "NA") for level in levels}


def is_number(cell: str) -> bool:
    value = number(cell)
    return value is not None and math.isfinite(value)


def all_values(cells: Sequence[str]) -> bool:
    """Whether every cell is a number, blank or unknown."""
    return all(number(cell) is not None for cell in set(cells))


def numbers(cells: Sequence[str], place: Callable[[int], str]) -> Floats:
    """Every cell's `number`. `place` says where a cell stands, for the message."""
    try:
        return np.fromiter(map(float, cells), float, len(cells))
    except ValueError:
        values = {cell: number(cell) for cell in dict.fromkeys(cells)}
    for cell, value in values.items():
        if value is None:
            raise InputError(
                f"{place(cells.index(cell))} holds {cell[:60]!r}, which is not a number. "
                "Correct it, or write NA if it is unknown."
            )
    return np.fromiter(map(values.__getitem__, cells), float, len(cells))


def quantities(cells: Sequence[str], place: Callable[[int], str], kept: bool = True) -> Floats:
    """As `numbers`, where their size matters: 1,234 is read as the other cells show, or refused.

    So is 1.200, for weights that are `kept`.
    """
    marked = [cell for cell in dict.fromkeys(cells) if "," in cell or cell.count(".") > 1]
    if marks := {
        found[1] for found in map(_GROUPED.fullmatch, marked) if found and _is_sure(found)
    }:
        grouped = ((cell, _GROUPED.fullmatch(cell)) for cell in set(cells))
        plain = {cell: cell.replace(m[1], "") for cell, m in grouped if m and m[1] in marks}
        cells = [plain.get(cell, cell) for cell in cells]
    elif doubtful := doubtful_comma(marked):
        raise InputError(
            f"{place(cells.index(doubtful))} has the weight {doubtful}, whose comma could mark "
            "decimals or thousands. Write it without the comma."
        )
    elif kept and (doubtful := _doubtful_point(cells)):
        raise InputError(
            f"{place(cells.index(doubtful))} has the weight {doubtful}, whose point could mark "
            "decimals or thousands. Write it without the point, or without its last zeros."
        )
    return numbers(cells, place)


def _doubtful_point(cells: Sequence[str]) -> str | None:
    """Whoever writes 3 for three does not write 1.200 for 1.2."""
    pointed = [cell for cell in cells if "." in cell]
    if all(map(_GROUPED.fullmatch, pointed)) and any(c.isdecimal() and c != "0" for c in cells):
        return next((cell for cell in pointed if cell.endswith("0")), None)
    return None


def _is_sure(grouped: re.Match[str]) -> bool:
    """Whether the mark cannot be a decimal one, as in 1,234,567 and 1,234.5."""
    return not re.fullmatch(r"[+-]?\d+[.,]\d+", grouped[0])


def is_unit(cells: Sequence[str]) -> bool:
    """Whether the cells could all be ties or probabilities."""
    values = map(number, set(cells))
    return all(value is not None and not (value < 0 or value > 1) for value in values)


def doubtful_comma(cells: Sequence[str]) -> str | None:
    """A cell such as 1,234, if no other cell shows whether its comma marks decimals."""
    with_comma = [cell for cell in cells if "," in cell]
    return with_comma[0] if with_comma and all(map(_EITHER_WAY.fullmatch, with_comma)) else None


def tidy(column: Sequence[str]) -> Sequence[str]:
    """One spelling for numbers, truth values and no value. Codes such as 007 stay as written."""
    given = [cell for cell in set(column) if cell and cell.lower() not in UNKNOWN]
    if given and all(cell.lower() in ("true", "false") for cell in given):
        spelling = {cell: cell.lower() for cell in given}
    elif given and all(map(_is_quantity, given)) and not doubtful_comma(given):
        spelling = {cell: cell if cell.isdecimal() else as_text(number(cell)) for cell in given}
        # Sections 1.1 and 1.10 are two codes, whereas 1 and 1.0 are one number.
        fractions = [text for text in spelling.values() if "." in text]
        if len(set(fractions)) < len(fractions):
            spelling = {cell: cell for cell in given}
    else:
        absent = {cell for cell in _NO_VALUE.intersection(column) if not is_code_among(cell, given)}
        return ["" if cell in absent else cell for cell in column] if absent else column
    return [spelling.get(cell, "") for cell in column]


def _is_quantity(cell: str) -> bool:
    return is_number(cell) and not re.match(r"0\d|[a-zA-Z]|-?\d{16}", cell)
