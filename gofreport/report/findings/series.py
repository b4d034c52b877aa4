"""What is said of waves and collections: what they are, and which of their parts stand out."""

from collections import Counter

from gofreport.report.wording import (
    capital,
    counted,
    listed,
    number,
    p_value,
    sentences,
    told_apart,
    uncapital,
)
from gofreport.results import ModelResult, NetworkSummary, PartResult, Pooling, Results

_MOST_NAMED = 3
_POOLED: dict[Pooling | None, str] = {
    "sum": "Summed over the {}s.",
    "mean": "Averaged over the {}s, weighted by their nodes.",
    "scaled": "Averaged over the {}s, with counts scaled by size.",
}


def how_this_is_pooled(pooled: Pooling | None, network: NetworkSummary) -> str:
    return _POOLED.get(pooled, "").format(noun(network))


def as_one(results: Results) -> str:
    """What the words for one network mean here."""
    network = results.network
    what = "all the networks" if network.series == "collection" else "the waves after the first"
    dealt = (
        "Against generated networks, a replicate is their mean curve plus the gap between two sets "
        "dealt at random from the real and the generated together"
    )
    return sentences(
        f"Here “the network” is {what}, taken together" * bool(network.series),
        "Each counts only the nodes and pairs that the wave before it observed too"
        * (network.series == "waves" and network.missing_dyads > 0),
        dealt * any(each.reference == "permutation" for each in results.models),
    )


def noun(network: NetworkSummary) -> str:
    return "transition" if network.series == "waves" else "network"


def in_a_phrase(network: NetworkSummary, kind: str) -> str:
    """As "3 waves of a directed network", without an article."""
    if network.series == "waves":
        return (
            f"{number(network.networks)} waves of {'an' if kind[0] == 'u' else 'a'} {kind} network"
        )
    sizes = " to ".join(map(number, dict.fromkeys(network.sizes or ())))
    return f"{number(network.networks)} {kind} networks of {sizes} nodes"


def named(part: PartResult, network: NetworkSummary) -> str:
    start = "the transition to wave" if network.series == "waves" else "network"
    return f"{start} “{part.label}”"


def oddest_first(model: ModelResult) -> list[PartResult]:
    tested = [each for each in model.by_network if each.reason is None]
    return sorted(tested, key=lambda each: -(each.oddness or 0))


def standing_out(model: ModelResult, alpha: float) -> list[PartResult]:
    """Those that would reject the model by themselves. A lone part is only the pooled test."""
    tested = oddest_first(model)
    if len(tested) < 2 or model.p_value is None:
        return []
    return [each for each in tested if (each.adjusted_p_value or 1) <= alpha]


def rejected_by_parts(model: ModelResult, alpha: float) -> bool:
    together = model.p_value is not None and (model.networks_p_value or 1) <= alpha
    return together or bool(standing_out(model, alpha))


def of_parts(model: ModelResult, network: NetworkSummary, alpha: float, alone: bool = True) -> str:
    """For page one. `alone` says that no pooled curve shows a misfit."""
    odd, count, word = standing_out(model, alpha), len(oddest_first(model)), noun(network)
    found = ""
    if len(odd) == 1:
        test = f"p = {p_value(odd[0].adjusted_p_value, alpha)}, allowing for the others"
        found = f"{capital(named(odd[0], network))} stands out ({test}){_how(odd[0], model)}"
    elif odd:
        first = listed(f"“{each.label}”" for each in odd[:_MOST_NAMED])
        some = f"{number(len(odd))} of the {number(count)}" if len(odd) < count else "Each of the"
        which = "those to waves " * (network.series == "waves") + first
        found = f"{some} {word}s {'stand' if len(odd) < count else 'stands'} out"
        if count > len(odd) or count > _MOST_NAMED:
            found += f"{', most of all' if len(odd) > _MOST_NAMED else ':'} {which}"
    elif alone and rejected_by_parts(model, alpha):
        found = (
            f"No one {word} stands out, but taken together they lie further from what the model "
            f"gives than chance allows (p = {p_value(model.networks_p_value, alpha)})"
        )
    return sentences(found, left_out(model, network))


def _how(part: PartResult, model: ModelResult) -> str:
    worst = model.statistics.get(part.worst or "")
    if worst is None:
        return ""
    text = (
        f", most of all in its {worst.title if worst.topic == 'custom' else uncapital(worst.title)}"
    )
    seen, expected = (each.get(part.worst or "") for each in (part.observed, part.expected))
    if seen is None or expected is None:
        return text
    return text + ": {} against {} on average".format(*told_apart(number, 2, seen, expected))


def left_out(model: ModelResult, network: NetworkSummary) -> str:
    absent = [each for each in model.by_network if each.reason]
    if len(absent) < 2:
        return "".join(f"{capital(named(x, network))} was left out. {x.reason}" for x in absent)
    reason, alike = Counter(each.reason for each in absent).most_common(1)[0]
    which = "each" if alike == len(absent) else f"{number(alike)} of them"
    return f"{counted(len(absent), noun(network))} were left out of the test. For {which}: {reason}"


def how_tested(models: list[ModelResult], network: NetworkSummary) -> list[str]:
    """For the methods paragraph, after the envelope test."""
    word, tested = noun(network), [each for each in models if len(oddest_first(each)) > 1]
    how = (
        f"That test of the pooled curves was joined, at one level, with tests of the oddest {word} "
        f"and of the {word}s' total oddness, a weighted sum of each one's squared z-scores"
    )
    return [how] * bool(tested)


def how_pooled(models: list[ModelResult], network: NetworkSummary) -> list[str]:
    if not any(each.statistics and each.reference != "permutation" for each in models):
        return []
    given = "Each wave was simulated given the observed one before it, on the nodes that both have"
    pooled = f"Counts were summed over the {noun(network)}s, and other statistics were averaged"
    return [given] * (network.series == "waves") + [pooled] * (
        network.networks > 2 or network.series != "waves"
    )
