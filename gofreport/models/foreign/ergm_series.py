"""The waves or members that ergm.multi, tergm and ergmx lay side by side in one network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gofreport.core.arrays import Ints
from gofreport.core.errors import InputError
from gofreport.core.joined import Joined, grouped, join
from gofreport.core.network import Network
from gofreport.core.series import Series, SeriesKind
from gofreport.models.by_part import naming_part
from gofreport.models.foreign.ergm import Ergm
from gofreport.models.foreign.source import OWN_CURE, Foreign, align, usable_names
from gofreport.readers.series import series_of


@dataclass(frozen=True, eq=False)
class SideBySide:
    series: Series
    nodes: Sequence[Ints]  # of each member, or each wave but the first, in the tool's numbering

    @classmethod
    def of(
        cls,
        whole: Network,
        names: Sequence[str],
        blocks: Ints,
        labels: Sequence[str],
        first: Ints | None = None,
    ) -> "SideBySide":
        """`names` and `blocks` give each node of `whole`, in the tool's order, and its network.

        `first` makes them waves. It holds the first wave's edges as rows, in a wave's numbering.
        """
        count, places = len(labels) - (first is not None), np.argsort(whole.order)
        nodes, own = grouped(blocks, count), np.empty(len(blocks), np.int64)
        for each in nodes:
            own[each] = np.arange(len(each))

        def by_block(pairs: tuple[Ints, Ints]) -> list[Ints]:
            ends = places[np.array(pairs)]
            ends = ends[:, blocks[ends[0]] == blocks[ends[1]]]
            return [own[ends[:, each]] for each in grouped(blocks[ends[0]], count)]

        parts = list(zip(nodes, by_block(whole.edges), by_block(whole.missing.listed), strict=True))
        kind: SeriesKind = "collection" if first is None else "waves"
        if first is not None:
            parts.insert(0, (nodes[0], first.T, np.zeros((2, 0), np.int64)))
        networks, reading = [], replace(whole.reading, source=None, assumptions=())
        for members, edges, missing in parts:
            numbers = whole.order[members].tolist()
            is_row = [i < (whole.rows or 0) for i in numbers] if whole.bipartite else None
            # The tools match the nodes of waves by position.
            named, notes = usable_names(
                [names[i] for i in (members if first is None else nodes[0])], is_row
            )
            attributes = {key: [x[i] for i in numbers] for key, x in whole.attributes.items()}
            networks.append(
                Network.build(
                    named,
                    edges[0],
                    edges[1],
                    directed=whole.directed,
                    is_row=is_row,
                    attributes={key: x for key, x in attributes.items() if key[:1] != "."},
                    missing=(missing[0], missing[1]),
                    reading=replace(reading, assumptions=notes),
                )
            )
        labels = usable_names(labels, None)[0]
        return cls(series_of(kind, networks, labels, replace(whole.reading, assumptions=())), nodes)

    def foreign(self, ergm: Ergm, name: str, versions: Mapping[str, str]) -> Foreign:
        whole = replace(ergm, series=self.series.kind, numbering=self.numbers_in)
        return Foreign(self.series, whole.fit, name, versions, of_series=True)

    def numbers_in(self, network: Network) -> Ints:
        """As `align` gives them, in a joined network."""
        series, count = self.series, len(self.nodes)
        if not (
            isinstance(network, Joined)
            and (network.series, len(network.parts)) == (series.kind, count)
        ):
            what = "waves" if series.kind == "waves" else "networks of a collection"
            raise InputError(
                f"The model was fitted to other data: {len(series):,} {what}. {OWN_CURE}"
            )
        numbers = np.empty(sum(map(len, self.nodes)), np.int64)
        own = series.networks if series.kind == "collection" else join(series).parts
        for index, (theirs, part) in enumerate(zip(own, network.parts, strict=True)):
            with naming_part(network, index):
                found = part.order if theirs is part else align(theirs, part)
                if theirs.previous and part.previous:
                    align(theirs.previous, part.previous)
            numbers[self.nodes[index]] = network.numbers[index][found]
        return numbers
