"""A departure in words, with its numbers."""

import math

from gofreport.report.findings.departures import EnvelopeCheck
from gofreport.report.findings.weights import in_class, of_placement, strength_word
from gofreport.report.wording import capital, number, ordinal, percent, told_apart, uncapital
from gofreport.results import Number, StatisticResult

_COUNTS_BY_CLASS = "distribution", "categories", "classes"
_OVER = {None: "", "sum": ", in all", "mean": ", on average", "scaled": ", on average"}


def evidence(check: EnvelopeCheck, model: str = "the model") -> str:
    """As "45 triangles observed; the model gives 8 to 23"."""
    if check.impossible:
        pairs = _some(number(check.result.observed[0]), "pair", "has", "have")
        return f"{pairs} an edge at probability 0, or none at probability 1"
    seen, given = _numbers(check)
    over = _OVER[check.result.pooled] * (seen != "0" or not check.result.unit)
    caveat = over + ", by estimate" * check.result.estimated
    source = f"{model} {'expects' if check.result.given_fit else 'gives'}"
    if check.result.pooled == "scaled":
        source = f"{model} allows"  # for a mean of this many networks
    if not check.leaves:
        source = "the envelope holds"  # the network itself may be what it reaches to
    condition = "given the fitted terms, " * check.result.given_fit
    return f"{_observation(check, seen)}{caveat}; {condition}{source} {given}"


def _roughly(value: Number, digits: int) -> str:
    return number(value and float(f"{value:.{digits}g}"), digits)


def _numbers(check: EnvelopeCheck) -> tuple[str, str]:
    result = check.result
    seen, (low, high) = check.at_worst("observed"), sorted(map(check.at_worst, ("lower", "upper")))
    if math.isnan(high - low):
        return number(seen), "no range"
    share = (result.shape == "tail" or result.ranks) and not result.counts
    share = share or (result.pooled == "scaled" and result.shape in _COUNTS_BY_CLASS)
    write, fewest = (percent, 2) if share else (_roughly if result.estimated else number, 3)
    observed, *ends = told_apart(write, fewest, seen, low, high)
    if high == low == 0 and (result.unit or share) and result.shape != "curve":
        return observed, "none"
    return observed, " to ".join(dict.fromkeys(ends))


def _observation(check: EnvelopeCheck, seen: str) -> str:
    result, name, x = check.result, check.name, check.result.x[check.worst]
    topic, unit = result.topic, result.unit or "node"
    at = x if isinstance(x, str) else "about " * (x >= (result.pooled_from or math.inf)) + number(x)
    having, being = _some(seen, unit, "has", "have"), _some(seen, unit, "is", "are")
    if topic == "custom":
        return f"{result.title} is {seen}" + f" at position {at}" * (result.shape != "number")
    if topic in ("turnover", "new closure", "return"):
        return _of_change(check, seen, at)
    if result.shape == "number" and result.unit:
        return f"{_some(seen, unit)}{' per node' * (result.pooled == 'scaled')} observed"
    if result.shape == "number":
        return f"The observed {uncapital(result.title)} is {seen}"
    if result.shape == "classes":
        return f"{having} {in_class(result, check.worst)}"
    if topic == "weights":
        size = uncapital(result.x_label)
        return f"{'No' if seen == '0%' else f'{seen} of'} ties have {size} {at} or more"
    if topic == "weight placement":
        return of_placement(check, seen)
    if topic == "weighted spectrum":
        return f"The weighted Laplacian eigenvalue at rank {at} is {seen}"
    if topic in ("degrees", "strengths"):
        return _of_degrees(check, seen, at)
    if name == "geodesics":
        return f"{being} {'' if isinstance(x, str) else 'at distance '}{at}"
    if name in ("shared_partners", "dyadwise_shared_partners"):
        return f"{having} {_some(at, 'shared partner').lower()}"
    if name == "components" and x == 1 and result.pooled != "scaled":
        return f"{_some(seen, 'node', 'is', 'are')} isolated"
    if name == "components":
        return f"{having} {_some(at, 'node')}"
    if name == "cores":
        return f"{having} core number {at}"
    if topic == "communities":
        return f"The {at} residual eigenvalue is {seen}"
    if topic == "spectrum":
        kind = "normalised" if name == "normalised_spectrum" else "scaled"
        return f"The {kind} Laplacian eigenvalue at rank {at} is {seen}"
    if topic == "triads":
        return f"{being} of type {at}"
    if result.ranks:
        return _of_covariate(check, seen)
    if result.levels:
        return _of_mixing(result, seen, *result.levels[check.worst])
    return f"{capital(result.y_label)} at {uncapital(result.x_label)} {at}: {seen} observed"


def _of_change(check: EnvelopeCheck, seen: str, at: str) -> str:
    if check.name == "turnover":
        return f"{_some(seen, 'tie', 'was', 'were')} {at}"
    if check.name == "returned_ties":
        return f"{_some(seen, 'tie')} came back after an absence of one wave"
    if check.name == "closed_paths":
        return f"New ties closed {_some(seen, 'path').lower()} of the last wave"
    between = _some(at, "shared partner" if "partner" in check.result.title else "path").lower()
    return f"{_some(seen, 'new tie')} joined nodes that had {between} in the last wave"


def _of_degrees(check: EnvelopeCheck, seen: str, at: str) -> str:
    node, degree = check.result.unit or "node", strength_word(check.result)
    if check.result.shape == "distribution":
        return f"{_some(seen, node, 'has', 'have')} {degree} {at}"
    if check.result.shape == "tail":
        return f"{'No' if seen == '0%' else f'{seen} of'} {node}s have {degree} {at} or more"
    rank = f"{ordinal(check.worst + 1)} " if check.worst else ""
    return f"The {rank}largest {degree}{'' if node == 'node' else f' of a {node}'} is {seen}"


def _of_covariate(check: EnvelopeCheck, seen: str) -> str:
    result, below = check.result, check.x[check.worst] / 100
    part = "roughly " * bool(result.approximation) + percent(
        1 - below if check.from_the_top else below
    )
    top, name = check.from_the_top, result.attribute
    start = f"Among nodes with a known {name}, the" if result.lacking else "The"
    if result.ranks == "nodes":
        end = "highest" if top else "lowest"
        held = f"{seen} of the total {strength_word(result)}"
        return f"{start} {part} of nodes {end} in {name} hold {held}"
    ends = ("closest", "furthest apart") if result.ranks == "differences" else ("lowest", "highest")
    held = "weight" if result.weighted else "edges"
    return f"{start} {part} of pairs {ends[top]} in {name} hold {seen} of the {held}"


def _of_mixing(result: StatisticResult, seen: str, first: str, second: str) -> str:
    attribute, joining = result.attribute, _some(seen, "edge", "joins", "join")
    if result.weighted and result.unit:
        ends = (
            f"from {attribute} “{first}” to"
            if result.directed
            else f"between {attribute} “{first}” and"
        )
        ends = f"within {attribute}" if first == second else ends
        return f"A typical tie {ends} “{second}” is {seen} times as heavy as one among all"
    if result.weighted:
        joining = f"A total weight of {seen} joins"
    if first == second:
        return f"{joining} two nodes with {attribute} “{first}”"
    if result.directed:
        running = _some(seen, "edge", "runs", "run")
        joining = f"A total weight of {seen} runs from" if result.weighted else f"{running} from"
    return f"{joining} a node with {attribute} “{first}” to one with “{second}”"


def _some(count: str, noun: str, one: str = "", several: str = "") -> str:
    """As "1 node has", "2 nodes have" or "No nodes have"."""
    count += " of" * count.endswith("%")
    words = (
        f"1 {noun} {one}"
        if count == "1"
        else f"{'No' if count == '0' else count} {noun}s {several}"
    )
    return words.strip()
