"""An ERGM's formula as its author wrote it, less what a report must not hold."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PureWindowsPath

from gofreport.core.network import Network
from gofreport.models.foreign.ergm_terms import QUOTED, Term

HIDDEN = "…"
MOST_LISTED = 12  # values in one vector; a longer one is data, such as a matrix written out
_ABSOLUTE = re.compile(r"[/\\~]|[A-Za-z]:[/\\]")
_VECTOR = re.compile(r"(?<![\w.])c\(([^()]*)\)|\[([^\[\]]*)\]")
_LISTS_PAIRS = re.compile(r"fixedas|fixallbut|cbind|rbind|matrix")


def formula(
    network: Network, terms: Iterable[str], arguments: dict[str, str], offsets: Sequence[float] = ()
) -> str:
    """`terms` are joined by +, and `arguments` follow as in the call, unless they are empty."""
    parts = [" + ".join(printable(network, term) for term in terms)]
    parts += [f"{key} = {printable(network, text)}" for key, text in arguments.items() if text]
    if 0 < len(offsets) <= min(MOST_LISTED, network.size - 2):
        values = ", ".join(f"{value:g}".replace("inf", "Inf") for value in offsets)
        parts.append(f"offset.coef = {f'c({values})' if offsets[1:] else values}")
    return ", ".join(parts)


def printable(network: Network, call: str) -> str:
    """Without names of nodes, lists of pairs, a value for each node, or folders."""
    private = Term(call, (), False).private_texts(network)

    def text(found: re.Match[str]) -> str:
        quote, content = found.groups()
        if _ABSOLUTE.match(content) and content not in network.attributes:
            content = PureWindowsPath(content).name
        return f"{quote}{HIDDEN if found[2] in private else content}{quote}"

    def vector(found: re.Match[str]) -> str:
        content = found[1] or found[2] or ""
        count = QUOTED.sub("", content).count(",") + 1
        is_data = count > min(MOST_LISTED, network.size - 1) or (
            count > 1 and _LISTS_PAIRS.search(call) and re.search(r"\d", content)
        )
        return found[0].replace(content, HIDDEN) if is_data else found[0]

    return _VECTOR.sub(vector, QUOTED.sub(text, call))
