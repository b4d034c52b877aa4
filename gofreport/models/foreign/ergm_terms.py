"""What the terms of an ERGM's formula say about the statistics, and what of them may be printed."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

from gofreport.core.covariates import pair_covariates
from gofreport.core.network import Network
from gofreport.statistics.levels import identifying, printable_levels

QUOTED = re.compile(r"""(["'`])((?:\\.|(?!\1).)*)\1""")
# They apply the terms within them to each network of a series.
_OPERATORS = ("N", "Form", "Persist", "Diss", "Cross", "Change")
_OF_EVERY_NETWORK = re.compile(r"(?:N|Cross)\(1\)~")
_ONE_A_NODE = re.compile("sender|receiver|sociality")

# Patterns in the names of terms and constraints, and the topics that those bear on.
_RELATED = {
    "degree|degrange|star|isolate|concurrent|twopath|dsp|nsp|sender|receiver|sociality|^bd$": {
        "degrees"
    },
    "esp|dsp|nsp|tri|transitive|cycl|simmelian|balance|coincidence": {"closure", "triads"},
    "mutual|asymmetric|simmelian|triadcensus": {"reciprocity", "triads"},
    "degcor|degcrossprod|threetrail": {"assortativity"},
    "isolate": {"connectivity"},
}
_RELATED_IF_VALUED = {
    "sender|receiver|sociality|node[io]?(sqrt)?covar": {"strengths"},
    "transitive|cyclical": {"weighted closure"},
    "mutual": {"weighted reciprocity"},
    "CMP|^at(least|most)$|(greater|smaller)than|equalto|ininterval": {"weights"},
}

# A coefficient with one of these very names matches the statistic; `mutual.Sex` does not.
_FITTED_BY_LABEL = {
    "edges": "edges",
    "density": "edges",
    "meandeg": "edges",
    "mutual": "mutual_dyads",
    "nonzero": "edges",
    "sum": "total_weight",
}
_FITTED_IF_UNDIRECTED = {"triangle": "triangles", "cycle4": "four_cycles"}

_KEPT_BY_CONSTRAINT = {
    "edges": {"edges"},
    "degrees": {"edges", "degrees"},
    "nodedegrees": {"edges", "degrees"},
    "degreedist": {"edges", "degrees"},
    "odegrees": {"edges", "out_degree"},
    "odegreedist": {"edges", "out_degree"},
    "idegrees": {"edges", "in_degree"},
    "idegreedist": {"edges", "in_degree"},
    "b1degrees": {"edges", "row_degree"},
    "b2degrees": {"edges", "column_degree"},
}


@dataclass(frozen=True)
class Term:
    call: str  # as written in the formula
    labels: tuple[str, ...]  # one a coefficient
    independent: bool  # of other pairs, and linear in its coefficients

    @property
    def words(self) -> list[str]:
        """The names in the call that are not quoted: terms, operators, arguments, attributes."""
        return re.findall(r"[^\W\d][\w.]*", QUOTED.sub("", self.call))

    @property
    def names(self) -> list[str]:
        """Its own, and for an operator on a series those of the terms within it."""
        name = self.words[0]
        if name not in _OPERATORS:
            return [name]
        inner, count = QUOTED.sub("", self.call).partition("(")[2], 1
        while count:
            inner, count = re.subn(r"\([^()]*\)", "", inner)
        terms = re.split("[,)]", inner)[0].rpartition("~")[2]
        return [name, *re.findall(r"[^\W\d][\w.]*", terms)]

    @property
    def quoted(self) -> set[str]:
        return {text for _, text in QUOTED.findall(self.call)}

    def attributes(self, network: Network) -> list[str]:
        return sorted(self.quoted.union(self.words) & set(network.attributes))

    def is_by_node(self, network: Network) -> bool:
        return any(map(_ONE_A_NODE.search, set(self.words) - set(network.attributes)))

    def printable_labels(self, network: Network) -> list[str | None]:
        """None for each coefficient that names a node, or is one node's own."""
        if self.is_by_node(network) or "vertex.names" in self.call or self.private_texts(network):
            return [None] * len(self.labels)
        private = self._private_among(network)
        return [None if private(_runs(label)) else label for label in self.labels]

    def private_texts(self, network: Network) -> set[str]:
        """Those in quotes that name a node, or a level that too few nodes share."""
        return self._private_among(network, network.names)(self.quoted)

    def _private_among(
        self, network: Network, names: Sequence[str] = ()
    ) -> Callable[[set[str]], set[str]]:
        columns = [network.attributes[name] for name in self.attributes(network)]
        shown = set(network.attributes).union(
            *(printable_levels(network, values, named=True) for values in columns)
        )
        hidden = set(names).union(*columns) - shown - {""}
        return lambda texts: texts & hidden | identifying(network, texts - shown)

    def title(self, network: Network) -> str:
        name = next((word for word in self.words if word != "offset"), "offset")
        attributes = ", ".join(self.attributes(network))
        within = "; ".join(filter(None, [" + ".join(self.names[1:]), attributes]))
        title = f"{name}({within})" if within else name
        return f"offset({title})" if all(x.startswith("offset(") for x in self.labels) else title


def _runs(label: str) -> set[str]:
    """What could be a level in a label, in which punctuation parts the levels and may be in one."""
    label = label.replace("(1)~", "~")  # an operator's intercept
    marks = [match.start() for match in re.finditer(r"[.:=,~()\[\]]|$", label)]
    return {label[start + 1 : end] for start, end in combinations(marks, 2)}


def related_by(terms: Sequence[Term], constraints: Iterable[str], network: Network) -> set[str]:
    words = {word for term in terms for word in term.words} - set(network.attributes)
    related = {f"mixing:{name}" for term in terms for name in term.attributes(network)}
    covariates = pair_covariates(network)
    related |= {f"pair:{name}" for term in terms for name in term.quoted & covariates.keys()}
    if network.weighted:
        related |= {f"weighted_{name}" for name in related}
    for pattern, topics in [
        *_RELATED.items(),
        *(_RELATED_IF_VALUED.items() if network.weighted else ()),
    ]:
        if any(re.search(pattern, word) for word in words.union(constraints)):
            related |= topics
    return related


def fitted_by(terms: Sequence[Term], network: Network) -> set[str]:
    """Statistics that are terms. Those that a sum of terms gives are found in ergm_pairs.py."""
    whole = (term for term in terms if not {"subset", "weights"} & set(term.words))
    labels = {_OF_EVERY_NETWORK.sub("", label) for term in whole for label in term.labels}
    table = _FITTED_BY_LABEL | ({} if network.directed else _FITTED_IF_UNDIRECTED)
    fitted = {table[label] for label in labels & set(table)}
    # Any two of them give the ties that were formed, and those that were kept.
    counted = {
        re.sub("Diss", "Persist", x) for x in labels if re.fullmatch(r"(\w+\(1\)~)?edges", x)
    }
    if len(counted) > 1:
        fitted |= {"edges", "turnover"}
    if "edges" in fitted and "asymmetric" in labels:
        fitted.add("mutual_dyads")
    if sum(label.startswith("triadcensus.") for label in labels) >= (15 if network.directed else 3):
        fitted |= {"edges", "triangles", "mutual_dyads", "triad_census"}
    return fitted


def kept_by(constraints: Iterable[str]) -> set[str]:
    return {name for constraint in constraints for name in _KEPT_BY_CONSTRAINT.get(constraint, ())}
