"""The values that tell networks apart, put in order and gathered into periods."""

import math
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import product

from gofreport.core.errors import InputError
from gofreport.core.series import SeriesKind
from gofreport.readers.cells import as_text, is_number, number
from gofreport.readers.raw_graph import some
from gofreport.readers.unpack import natural_key

# With a space for each run of separators.
_DAYS = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%Y %m", "%m %Y"),
    *(form.replace("b", month) for month in "bB" for form in ("%d %b %Y", "%d %b %y", "%b %d %Y")),
    *("%b %Y", "%B %Y", "%b %y", "%Y %b", "%Y %B"),
)
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_FORMS = (*map("".join, product(_DAYS, _CLOCKS)), *(clock.strip() for clock in _CLOCKS[1:]))
_SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86_400, "w": 604_800}
_MONTHS = {"mo": 1, "y": 12}
_UNITS = {"s": "second", "min": "minute", "h": "hour", "d": "day", "w": "week"}
_UNITS |= {"mo": "month", "y": "year"}
_DECIMAL = re.compile(r"\d\.\d")
_EPOCH = datetime(1970, 1, 1)
_UNIX_TIMES = 6e8, 2.2e9  # from 1989 to 2039


def in_order(values: Collection[str], kind: SeriesKind) -> list[str] | None:
    """By number or by date, also where all share some words, as wave2 and wave10 do."""
    if all(map(is_number, values)):
        return sorted(values, key=lambda value: (number(value), value))
    forms = {re.sub(r"\d+", "0", value.casefold()) for value in values}
    spans = {value: re.search(r"\d.*\d|$", value)[0] for value in values}  # type: ignore[index]
    for texts in [{value: value for value in values}, *[spans] * (len(forms) == 1)]:
        readings = _dates(set(texts.values()))
        orders = [sorted(values, key=lambda x: (dates[texts[x]], x)) for dates in readings]
        if kind == "waves" and any(order != orders[0] for order in orders):
            raise _either_way(values)
        if orders:
            return orders[0]
    runs = zip(*(re.findall(r"\d+", value) for value in values), strict=False)
    varied = [run for run in runs if len(set(run)) > 1]
    # In "Q1 2020" the first number is not the one that counts most.
    is_plain = len(forms) == 1 and varied and (len(varied) == 1 or min(map(len, varied[0])) == 4)
    if is_plain or kind == "collection":
        return sorted(values, key=natural_key)
    return None


def unscrambled(names: Sequence[str]) -> list[int]:
    """Their places as given, unless they run 1, 10, 2, as a shell or a pivot table sorts them."""
    places = list(range(len(names)))
    is_one_form = len({re.sub(r"\d+", "0", name) for name in names}) == 1
    if (
        is_one_form
        and len(names) > 2
        and list(names) == sorted(names)
        and not _DECIMAL.search("|".join(names))
    ):
        places.sort(key=lambda place: natural_key(names[place]))
    return places


def periods(values: Collection[str], width: str) -> tuple[dict[str, str], str]:
    """The label of each time's period, from the earliest on, and a sentence that describes them."""
    count, unit = _width(width)
    dates = None
    if not all(map(is_number, values)) or (unit and all(map(_is_packed_date, values))):
        readings = _dates(values)
        if not readings:
            odd = [value for value in values if not (is_number(value) or _dates([value]))]
            raise InputError(
                f"--bin needs numbers, or dates written in one way, not {some(odd or values)}. "
                "Write dates as 2024-01-31 14:00."
            )
        if any(reading != readings[0] for reading in readings):
            raise _either_way(values)
        dates = readings[0]
        if not unit:
            raise InputError(f"The times are dates, so --bin needs a unit, as in {count}d.")
    if dates is not None:
        found, said = _of_dates(dates, int(count), unit), "Times"
    elif not unit:
        found, said = _of_numbers(_decimals(values), count), "Times"
    else:
        found, said = _of_seconds(_decimals(values), int(count), unit)
    ordered = sorted(found, key=lambda value: found[value][0])
    length = f"{count} {_UNITS[unit]}{'s' * (count != 1)}" if unit else str(count)
    sentence = f"{said} were gathered into periods of {length}, from {found[ordered[0]][1]}."
    used = {place for place, _ in found.values()}
    if empty := max(used) - min(used) + 1 - len(used):
        sentence += f" Periods without a row were left out: {empty:,}."
    return {value: found[value][1] for value in ordered}, sentence


def _width(text: str) -> tuple[Decimal, str]:
    found = re.fullmatch(r"(\d{1,15}(?:\.\d{1,15})?)? ?([a-z]*)", text.strip().lower())
    count, word = (Decimal(found[1] or 1), found[2]) if found else (Decimal(0), "")
    units = [unit for unit, name in _UNITS.items() if word in (unit, name, f"{name}s")]
    if not count or (word and (not units or count % 1 or count > 1e6)) or not text.strip():
        raise InputError(
            f"--bin takes a positive number, or a whole number of {', '.join(_UNITS)}, as in 1d, "
            f"not {text!r}."
        )
    return count, "".join(units)


def _decimals(values: Collection[str]) -> dict[str, Decimal]:
    """In binary, 0.3 would fall short of three periods of 0.1."""
    return {x: Decimal(x if x.isdecimal() else as_text(number(x))) for x in values}


def _of_numbers(times: dict[str, Decimal], width: Decimal) -> dict[str, tuple[int, str]]:
    first = min(times.values())
    places = {value: math.floor((time - first) / width) for value, time in times.items()}
    return {x: (place, f"{(first + place * width).normalize():f}") for x, place in places.items()}


def _of_seconds(
    times: dict[str, Decimal], count: int, unit: str
) -> tuple[dict[str, tuple[int, str]], str]:
    low, high = min(times.values()), max(times.values())
    for scale, name in ((1, "seconds"), (1000, "milliseconds")):
        if _UNIX_TIMES[0] * scale <= low and high <= _UNIX_TIMES[1] * scale:
            dates = {x: _EPOCH + timedelta(seconds=int(time // scale)) for x, time in times.items()}
            return _of_dates(dates, count, unit), f"Times, read as {name} since 1970 in UTC,"
    if unit in _MONTHS or high > _UNIX_TIMES[1]:
        raise InputError("The times are plain numbers. Give --bin a number too, without a unit.")
    places = {x: math.floor(time / (count * _SECONDS[unit])) for x, time in times.items()}
    found = {value: (place, f"{place * count}{unit}") for value, place in places.items()}
    return found, "Times, read as seconds,"


def _of_dates(dates: dict[str, datetime], count: int, unit: str) -> dict[str, tuple[int, str]]:
    """Periods start at the first date's whole unit, and weeks on Mondays."""
    if unit in _MONTHS:
        units = {x: (12 * at.year + at.month - 1) // _MONTHS[unit] for x, at in dates.items()}
    else:
        step = timedelta(seconds=_SECONDS[unit])
        units = {value: (at - datetime.min) // step for value, at in dates.items()}
    first = min(units.values())

    def label(start: int) -> str:
        if unit in _MONTHS:
            return str(start) if unit == "y" else f"{start // 12}-{start % 12 + 1:02}"
        return str(datetime.min + start * step)[: {"s": 19, "min": 16, "h": 16}.get(unit, 10)]

    places = {value: (each - first) // count for value, each in units.items()}
    labels = {place: label(first + place * count) for place in set(places.values())}
    return {value: (place, labels[place]) for value, place in places.items()}


def _is_packed_date(value: str) -> bool:
    return bool(re.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d", value))


def _dates(values: Collection[str]) -> Sequence[dict[str, datetime]]:
    """Each way of writing dates that suits all the values. Several time zones are put in UTC."""
    with suppress(ValueError, OverflowError):
        dates = {value: datetime.fromisoformat(value.removesuffix(" UTC")) for value in values}
        if len({at.utcoffset() for at in dates.values()}) > 1:
            dates = {x: at.astimezone(UTC) if at.tzinfo else at for x, at in dates.items()}
        return [{value: at.replace(tzinfo=None) for value, at in dates.items()}]
    spaced = {value: re.sub(r"[-/.,_\s]+", " ", value[:60]) for value in values}
    found = []
    for form in _FORMS:
        with suppress(ValueError):
            found.append({value: datetime.strptime(text, form) for value, text in spaced.items()})
    return found


def _either_way(values: Collection[str]) -> InputError:
    return InputError(
        f"The dates {some(sorted(values))} could start with the day or with the month. "
        "Write them as 2024-01-31."
    )
