"""From the names and functions that a user asks for, to prepared statistics."""

import importlib
import pkgutil
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from gofreport.core.errors import InputError, suggestion
from gofreport.core.joined import Joined
from gofreport.core.network import Network
from gofreport.results import Pooling, Topic
from gofreport.statistics.custom import from_function
from gofreport.statistics.definition import Setting, Statistic
from gofreport.statistics.mixing import BY_LEVELS

if TYPE_CHECKING:
    import networkx

Request: TypeAlias = str | Statistic | Callable[["networkx.Graph"], ArrayLike]
StatisticsLike: TypeAlias = Request | Iterable[Request]


def select(
    network: Network,
    requested: StatisticsLike | None,
    rng: np.random.Generator,
    *,
    exact_spectrum: bool = False,
) -> list[Statistic]:
    """The statistics asked for, each once. None or "default" means all the defaults that suit.

    `rng` fixes the sources and probes of approximations, whichever statistics are chosen.
    """
    requests = ["default"] if requested is None else list(_listed(requested))
    names = frozenset(each.strip().casefold() for each in requests if isinstance(each, str))
    setting = replace(Setting.drawn(network, rng, exact_spectrum), asked_for=names)
    offered = _offered(setting)
    offered.sort(key=lambda statistic: get_args(Topic).index(statistic.topic))
    chosen: dict[str, Statistic] = {}
    for request in requests:
        if isinstance(request, str):
            found = _named(request.strip(), offered, setting)
        elif isinstance(request, Statistic):
            found = [request]
        elif callable(request):
            # A built-in name would give the function that statistic's role in the verdict.
            taken = {*chosen, *(statistic.name for statistic in offered)}
            found = [from_function(request, _typical(network), taken)]
        else:
            raise InputError(
                f"A statistic is a name or a function of a networkx graph, not {request!r}."
            )
        for statistic in found:
            if statistic.refusal:
                raise InputError(statistic.refusal)
            if chosen.setdefault(statistic.name, statistic) is not statistic:
                raise InputError(f"Two statistics are named {statistic.name!r}. Rename one.")
    if not chosen:
        raise InputError("No statistic was asked for. Name at least one, or use 'default'.")
    if isinstance(network, Joined):
        return [replace(each, pooled=each.pooled or _pooling(each)) for each in chosen.values()]
    return list(chosen.values())


def check_names(names: Iterable[str], network: Network, rng: np.random.Generator) -> None:
    """For a fit's claims, which may name topics, and statistics of other kinds of network."""
    unknown = set(names) - set(get_args(Topic))
    if not unknown:
        return
    known = set(get_args(Topic))
    part = _typical(network)
    weighted = part.with_edges(*part.edges, np.ones(part.edge_count))
    known |= {statistic.name for statistic in _offered(Setting.drawn(weighted, rng, False))}
    covariates = {*network.attributes, *network.node_set.pair_tables}
    for name in sorted(unknown - known):
        if name.partition(":")[2] not in covariates:
            raise InputError(
                f"Its fit names {name!r}, which is no statistic or topic.{suggestion(name, known)}"
            )


def _offered(setting: Setting) -> list[Statistic]:
    """The parts of a series share the classes of an attribute, and else those of the largest."""
    network, offers = setting.network, _offers(setting.network.weighted)
    if not isinstance(network, Joined):
        return [statistic for offer in offers for statistic in offer(setting)]
    part, whole = (
        replace(setting, network=network.largest, parts=len(network.labels)),
        replace(setting, exact_spectrum=False),
    )
    return [
        *(each for each in _offered(replace(part, asked_for=frozenset())) if not each.attribute),
        *(replace(x, of_whole=True) for offer in offers for x in offer(whole) if x.attribute),
    ]


def _typical(network: Network) -> Network:
    return network.largest if isinstance(network, Joined) else network


def _pooling(statistic: Statistic) -> Pooling:
    adds_up = statistic.shape == "distribution" or (statistic.counts and statistic.shape != "curve")
    return "sum" if adds_up else "mean"


@cache
def _offers(weighted: bool) -> list[Callable[[Setting], Iterable[Statistic]]]:
    found = pkgutil.walk_packages([str(Path(__file__).parent)], f"{__package__}.")
    names = [each.name for each in found if weighted or "weighted" not in each.name.split(".")]
    modules = map(importlib.import_module, names)
    return [module.statistics for module in modules if hasattr(module, "statistics")]


def _listed(requested: StatisticsLike) -> Iterable[Request]:
    if isinstance(requested, str) or not isinstance(requested, Iterable):
        return [requested]
    return requested


def _named(name: str, offered: list[Statistic], setting: Setting) -> list[Statistic]:
    network = setting.network
    suitable = [statistic for statistic in offered if network.kind in statistic.kinds]
    folded = name.casefold()
    if folded == "default":
        return [statistic for statistic in suitable if statistic.default]
    # Attributes may differ in letter case alone, so an exact match comes first.
    found = [statistic for statistic in suitable if name in (statistic.name, statistic.family)] or [
        statistic
        for statistic in suitable
        if folded in (statistic.name.casefold(), statistic.family)
    ]
    if found:
        return found
    names = [statistic.name for statistic in suitable if not statistic.refusal]
    choices = f"Choose from: {', '.join(names)}."
    if any(statistic.name == folded for statistic in offered):
        raise InputError(f"{name!r} is not defined for {network.kind} networks. {choices}")
    if not network.weighted:
        part = _typical(network)
        weighted = _offered(replace(setting, network=replace(part, weights=part.arc_weights)))
        known = (word for x in weighted if x.needs_weights for word in (x.name, x.family or ""))
        if folded in filter(None, map(str.casefold, known)):
            raise InputError(
                f"{name!r} needs weights, and the network has none. Read it with `weighted=True` "
                "(--weighted), and check a model of weights, such as er:weights=negbin."
            )
    if folded.partition(":")[0] in BY_LEVELS:
        raise InputError(
            f"{name!r} names no node attribute. Write mixing:ATTRIBUTE; the network's attributes "
            f"are: {', '.join(network.attributes) or 'none, so give a node table'}."
        )
    if ":" in name:
        raise InputError(
            f"There is no statistic named {name!r}. degree:NAME and difference:NAME need a numeric "
            "attribute, and pair:NAME a pair covariate, with enough values to part ten nodes or "
            f"pairs in two. The attributes are: {', '.join(network.attributes) or 'none'}."
        )
    guesses = suggestion(folded, names)
    raise InputError(f"There is no statistic named {name!r}.{guesses} {choices}")
