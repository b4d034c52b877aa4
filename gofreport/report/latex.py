"""Text and tables as LaTeX."""

import re
from collections.abc import Iterable
from string import Template

from gofreport.report.tables import (
    cell_text,
    least_widths,
    numeric_columns,
    pieces,
    reasons,
    within,
)
from gofreport.report.wording import printable
from gofreport.results import Cell, Table

_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*"},  # which a line's `\\` would take for arguments
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "\n": " ",
    "⁻": r"\textsuperscript{$-$}",
    "−": "$-$",
    "±": r"$\pm$",
    "∞": r"$\infty$",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    "×": r"$\times$",
    "→": r"$\to$",
}
# The letters that fit the narrowest usual text, of 345 points. A float may shrink a little too.
_LINE, _FLOATING_LINE, _WIDEST_FLOAT = 76, 92, 112
_EMS = 0.57  # a letter
_MOST_FLOATING_LINES = 44  # beyond which a float may run off its page
_FLOATING = Template(r"""% Needs \usepackage{booktabs,graphicx}.
\begin{table}
  \centering
  \caption{$caption}
  \footnotesize\setlength{\tabcolsep}{4pt}
  \resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%
  \begin{tabular}{$alignment}
    \toprule
$head
    \midrule
$rows
    \bottomrule
  \end{tabular}}
\end{table}
""")
_LONG = Template(r"""% Needs \usepackage{booktabs,longtable}.
{\scriptsize\setlength{\tabcolsep}{3pt}
\begin{longtable}{$alignment}
    \caption{$caption} \\
    \toprule
$head
    \midrule
  \endfirsthead
    \toprule
$head
    \midrule
  \endhead
$rows
    \bottomrule
\end{longtable}}
""")


def latex(text: str) -> str:
    escaped = printable(text).translate(str.maketrans(_LATEX))
    return re.sub("-(?=-)", "-{}", escaped)


def as_latex(table: Table) -> str:
    """Long text wraps, and a table that is still too wide is parted by its columns."""
    floats = [(part, _widths(part, _FLOATING_LINE)) for part in within(table, _WIDEST_FLOAT)]
    if all(_lines(*each) <= _MOST_FLOATING_LINES for each in floats):
        return "\n".join(_set(*each, _FLOATING) for each in floats)
    return "\n".join(_set(part, _widths(part, _LINE), _LONG) for part in within(table, _LINE))


def _widths(table: Table, letters: int) -> list[int]:
    """In letters. What the line has to spare goes to the columns that would wrap most."""
    widths = [width - 2 for width in least_widths(table)]
    wanted = [
        max([len(heading) // 3, *(len(cell_text(row[at])) for row in table.rows)])
        for at, heading in enumerate(table.columns)
    ]
    for _ in range(letters - sum(widths) - 2 * len(widths)):
        at = max(range(len(widths)), key=lambda at: wanted[at] / max(widths[at], 1))
        widths[at] += widths[at] < wanted[at]
    return widths


def _lines(table: Table, widths: list[int]) -> int:
    return sum(
        max(
            1 + len(cell_text(cell)) // (width + 1) for cell, width in zip(row, widths, strict=True)
        )
        for row in table.rows
    )


def _set(table: Table, widths: list[int], form: Template) -> str:
    marks, numeric = reasons(table), numeric_columns(table)

    def entry(cell: Cell, at: int, edge: str) -> str:
        text = cell_text(cell)
        mark = rf"\textsuperscript{{{marks[cell.reason]}}}" if cell.reason else ""
        if len(text) <= widths[at]:
            return latex(text) + mark
        ragged = r"\raggedleft" if numeric[at] else r"\raggedright"
        wrapping = re.sub(r"(?<=\bp) = ", "~=~", r"\allowbreak{}".join(map(latex, pieces(text))))
        box = rf"\parbox[{edge}]{{{_EMS * widths[at]:.1f}em}}"
        return rf"{box}{{{ragged}\strut {wrapping}{mark}\strut}}"

    def line(cells: Iterable[Cell], edge: str = "t") -> str:
        return f"    {' & '.join(entry(cell, at, edge) for at, cell in enumerate(cells))} \\\\"

    notes = [rf"\textsuperscript{{{mark}}}{latex(reason)}" for reason, mark in marks.items()]
    return form.substitute(
        caption=" ".join(filter(None, [latex(f"{table.title}."), latex(table.caption), *notes])),
        alignment="".join("r" if each else "l" for each in numeric),
        head=line((Cell(text=heading) for heading in table.columns), "b"),
        rows="\n".join(map(line, table.rows)),
    )
