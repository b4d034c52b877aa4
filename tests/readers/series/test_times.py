import random

import pytest

from gofreport import InputError
from gofreport.readers.series.times import in_order, periods


@pytest.mark.parametrize(
    "text",
    [
        "1|2|10",
        "-1|0,5|1,25",
        "wave1|wave2|Wave10",
        "2019 Q4|2020 Q1|2020 Q2",
        "2023-12-31|2024-01-02",
        "31/12/2023|2/1/2024|1/2/2024",
        "12/31/23|1/2/24",
        "30.11.2023 09:00|30.11.2023 10:00|1.12.2023 08:00",
        "Dec 2023|Feb 2024|Apr 2024",
        "3-Dec-23|1-Feb-24",
        "net_30-11-2023|net_01-12-2023",
        "9:30|10:00",
        "2024-01-01T10:00+02:00|2024-01-01T09:00Z",
    ],
)
def test_waves_are_put_in_order(text):
    values = text.split("|")
    assert (
        in_order(values[::-1], "waves")
        == in_order(random.Random(0).sample(values, len(values)), "waves")
        == values
    )


def test_no_order_is_made_up():
    assert in_order(["pre", "post"], "waves") is None
    assert in_order(["week 4, term 1", "week 1, term 2"], "waves") is None
    with pytest.raises(InputError, match="with the day or with the month"):
        in_order(["01/02/2024", "02/01/2024"], "waves")


@pytest.mark.parametrize(
    ("width", "times", "labels"),
    [
        ("2", "1|2|3|8", "1|1|3|7"),
        ("0.1", "0|0.2|0.3", "0|0.2|0.3"),
        ("1d", "140|86399|86400", "0d|0d|1d"),
        ("day", "1704067199|1704067200", "2023-12-31|2024-01-01"),
        ("1d", "1704067199000|1704067200000", "2023-12-31|2024-01-01"),
        ("1w", "2024-01-07 23:00|2024-01-08", "2024-01-01|2024-01-08"),
        ("3 months", "20240115|20240331|20240401", "2024-01|2024-01|2024-04"),
        ("6h", "2024-01-01T07:10|2024-01-01T13:00", "2024-01-01 07:00|2024-01-01 13:00"),
        ("1y", "31/12/2023|01/01/2024", "2023|2024"),
    ],
)
def test_times_fall_in_their_periods(width, times, labels):
    found, _ = periods(times.split("|")[::-1], width)
    assert found == dict(zip(times.split("|"), labels.split("|"), strict=True))
    assert list(dict.fromkeys(found.values())) == list(dict.fromkeys(labels.split("|")))


@pytest.mark.parametrize(
    ("width", "times", "message"),
    [
        ("0", "1|2", "positive number"),
        ("1m", "1|2", "s, min, h, d, w, mo, y"),
        ("1y", "1990|1991", "without a unit"),
        ("7", "2024-01-01|2024-01-09", "needs a unit, as in 7d"),
        ("1d", "2024-01-01|soon", "not 'soon'"),
        ("1mo", "01/02/2024|01/03/2024", "with the day or with the month"),
    ],
)
def test_periods_that_cannot_be_made(width, times, message):
    with pytest.raises(InputError, match=message):
        periods(times.split("|"), width)
