"""Blocks as a page sets them: figures in even rows, and tables that fit."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import TypeAlias

from msgspec import structs

from gofreport.report import tables
from gofreport.report.blocks import HALF, THIRD, Block, Chart, Folded, Spare
from gofreport.report.wording import counted, sentences
from gofreport.results import Table

Placed: TypeAlias = Block | list[Chart]

# The rows that a printed table may have, at each step by which a PDF is shortened.
# Coefficients, which have no order of importance, get twice as many.
MOST_ROWS = (60, 40, 24, 12)
_LINE = 118  # the letters of a table's printed line


def for_screen(blocks: list[Block]) -> list[Placed]:
    def opened(blocks: list[Block]) -> Iterator[Block]:
        for block in blocks:
            if isinstance(block, Spare):
                yield from opened(block.blocks)
            elif not isinstance(block, Folded) or block.blocks:
                yield block

    return _in_rows(list(opened(blocks)))


def for_print(blocks: list[Block], step: int) -> list[Placed]:
    """Without what is folded, and what is worth no more than the step."""

    def kept(blocks: list[Block]) -> Iterator[Block]:
        for block in blocks:
            if isinstance(block, Spare):
                yield from kept(block.blocks * (block.worth > step))
            elif isinstance(block, Table):
                most = MOST_ROWS[step] * (2 if block.name == "coefficients" else 1)
                yield from tables.within(_cut(block, most), _LINE)
            elif not isinstance(block, Folded):
                yield block

    return _in_rows(list(kept(blocks)))


def _cut(table: Table, most: int) -> Table:
    more = len(table.rows) - most
    if more < 3:
        return table
    caption = sentences(table.caption, f"The HTML report has {counted(more, 'more row')}")
    return structs.replace(table, rows=table.rows[:most], caption=caption)


def _in_rows(blocks: list[Block]) -> list[Placed]:
    placed: list[Placed] = []
    for narrow, run in groupby(blocks, lambda each: isinstance(each, Chart) and not each.wide):
        if narrow:
            placed += map(_filling, _shared([each for each in run if isinstance(each, Chart)]))
        else:
            placed += ([each] if isinstance(each, Chart) else each for each in run)
    return placed


def _shared(charts: list[Chart]) -> list[list[Chart]]:
    """In order, two or three to a row, with as few left alone as can be."""
    best: list[list[list[Chart]]] = [[]]  # for each number of charts from the start
    for end in range(1, len(charts) + 1):
        ways = (
            [*best[start], charts[start:end]]
            for start in reversed(range(max(0, end - 3), end))
            if end - start < 3 or all(each.panels[0].width <= THIRD for each in charts[start:end])
        )
        best.append(min(ways, key=lambda rows: (sum(len(row) == 1 for row in rows), len(rows))))
    return best[-1]


def _filling(row: list[Chart]) -> list[Chart]:
    """Of one size, so that their axes and captions line up."""
    width, height = THIRD if len(row) == 3 else HALF, max(each.panels[0].height for each in row)
    return [
        replace(each, panels=[replace(each.panels[0], width=width, height=height)]) for each in row
    ]
