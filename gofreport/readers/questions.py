"""Where the evidence leaves several readings open, the user is asked to choose."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

from gofreport.core.errors import InputError
from gofreport.core.limits import MAX_NETWORKS, check_limit
from gofreport.core.network import Network
from gofreport.core.series import Series

T = TypeVar("T")
Options = dict[str, Any]
_MOST_READINGS = 8
_DEPTH = 3  # one answer may lead to a further question


class Question(InputError):
    """`choices` says what each likely reading means, and which keywords give it.

    `cure` is for callers that take no keywords, and for when no choice can be read.
    """

    def __init__(
        self, problem: str, choices: dict[str, Options] | None = None, cure: str = ""
    ) -> None:
        super().__init__(f"{problem} {cure}".rstrip())
        self.problem, self.choices = problem, choices or {}
        self.first_rows: Sequence[Sequence[str]] = ()


class WhichNetwork(Question):
    """The choices are networks, which could also be checked together."""


@dataclass
class Relation:
    """The user's choice among the networks of one file."""

    wanted: str | None = None
    taken: str | None = None  # a sentence, once the choice is used
    every: list[tuple[str, Any]] | None = None  # asks for all, and gets their names and contents

    def take(self, names: Sequence[str], what: str, read: Callable[[int], T]) -> T:
        """What `read` gives for the chosen one, or for the first if all are asked for."""
        if self.every != [] or len(names) < 2 or self.is_open:
            return read(self.choose(names, what))
        check_limit(len(names), MAX_NETWORKS, "networks", "Check fewer.")
        self.every = None  # each of them must be one network
        self.every = [(name, read(i)) for i, name in enumerate(names)]
        return self.every[0][1]

    def choose(self, names: Sequence[str], what: str) -> int:
        """`what` is a plural, such as "sheets". A name may be empty."""
        if len(names) == 1:
            if self.is_open and str(self.wanted).casefold() == names[0].casefold():
                self.wanted = None
            return 0
        counts = Counter(names)
        labels = [name if counts[name] == 1 else "" for name in names]
        labels = [label or str(i) for i, label in enumerate(labels, 1)]
        listed = ", ".join(map(repr, labels[:30]))
        if not self.is_open:
            raise WhichNetwork(
                f"The file holds {len(names)} {what}: {listed}.",
                {f"number {i}": {"relation": label} for i, label in enumerate(labels, 1)},
                "Save the right one as a file of its own.",
            )
        wanted = str(self.wanted)
        numbers = [str(i) for i in range(1, len(names) + 1)]
        for spellings in (labels, [label.casefold() for label in labels], numbers):
            for spelling in (wanted, wanted.casefold()):
                if spelling in spellings:
                    index = spellings.index(spelling)
                    self.taken = f"Of the file's {len(names)} {what}, {labels[index]!r} was read."
                    return index
        raise InputError(f"There is no relation {wanted!r}. Give --relation one of {listed}.")

    @property
    def is_open(self) -> bool:
        return self.wanted is not None and self.taken is None


def spelt_out(question: Question, read: Callable[[Options], Network | Series]) -> Question:
    """The question with the first rows, and with the counts that each choice really gives."""
    found = islice(_readings(question, read, {}, _DEPTH), _MOST_READINGS)
    readings = list({as_flags(reading[1]): reading for reading in found}.values())
    lines = [question.problem if readings else str(question)]
    if question.first_rows:
        lines.append("The first rows are:")
        lines += [f"    {_shortened(' | '.join(row))}" for row in question.first_rows]
    if readings:
        lines.append("Say how to read it:")
        for meaning, options, counts in readings:
            lines += [f"    {as_flags(options)}", f"        {meaning}: {counts}"]
        keywords = ", ".join(f"{key}={value!r}" for key, value in readings[0][1].items())
        lines.append(f"In Python these are keywords, as in {keywords}.")
    if isinstance(question, WhichNetwork):
        lines.append("To check them all together, give --waves or --collection.")
    return Question("\n".join(lines), {meaning: options for meaning, options, _ in readings})


def _readings(
    question: Question, read: Callable[[Options], Network | Series], given: Options, depth: int
) -> Iterator[tuple[str, Options, str]]:
    for meaning, choice in islice(question.choices.items(), _MOST_READINGS):
        options = given | choice
        try:
            yield meaning, options, _counts(read(options))
        except Question as further:
            if depth > 1 and further.problem != question.problem:
                for more, answers, counts in _readings(further, read, options, depth - 1):
                    yield f"{meaning}; {more}", answers, counts
        except InputError:
            continue


def _counts(network: Network | Series) -> str:
    if isinstance(network, Series):
        edges = sum(each.edge_count for each in network)
        return f"{len(network):,} networks, {network.size:,} nodes, {edges:,} edges"
    missing = f", {network.missing_count:,} missing pairs" if network.missing_count else ""
    return f"{network.kind}, {network.size:,} nodes, {network.edge_count:,} edges{missing}"


def as_flags(options: Options) -> str:
    words = []
    for key, value in options.items():
        flag = key.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{'' if value else 'un' if key == 'directed' else 'no-'}{flag}")
        else:
            text = (",".join(map(str, value)) or "none") if isinstance(value, list) else str(value)
            words += [f"--{flag}", text]
    return shlex.join(words)


def _shortened(line: str) -> str:
    line = "".join(letter if letter.isprintable() else " " for letter in line[:100])
    return line if len(line) < 100 else f"{line[:96]} …"
