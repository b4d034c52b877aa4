"""What to add: each mechanism's terms are tried on top of the model's own log-odds."""

from msgspec import structs

from gofreport.core.network import Network
from gofreport.models.by_part import by_part
from gofreport.models.family_specs import families_in
from gofreport.models.memory import Memory
from gofreport.models.protocol import Fit
from gofreport.results import ModelResult, Settings
from gofreport.results.suggestions import Suggestion
from gofreport.simulation.fit_detection import Pilot
from gofreport.simulation.references.series import choose_for_series
from gofreport.simulation.replicates import Replicates, unconditional
from gofreport.simulation.streams import Streams
from gofreport.simulation.workers import Workers
from gofreport.suggestions.inquiry import Inquiry
from gofreport.suggestions.offsets import is_conditional
from gofreport.suggestions.recipes import written
from gofreport.suggestions.screening import MOST_STORED, few_of
from gofreport.suggestions.search import MOST_SUGGESTIONS
from gofreport.suggestions.term import Setting
from gofreport.suggestions.weights import of_weights

# After these, a misfit says nothing about which terms the model lacks.
UNRELIABLE = ("degenerate", "not converged", "drift")


def suggest(
    network: Network,
    fit: Fit,
    result: ModelResult,
    replicates: Replicates | None,
    alpha: float,
    streams: Streams,
    workers: Workers,
) -> list[Suggestion]:
    """`replicates` are those of the model's test, if it had one, and `result` has its verdict."""
    labelled = result.labelled
    predicts = fit.probabilities and (fit.law or not fit.details.ergm_terms or is_conditional(fit))
    if not (predicts or replicates) or any(each.kind in UNRELIABLE for each in result.diagnoses):
        return []
    has_degrees = not {"degrees", "strengths"}.isdisjoint([*fit.fitted, *result.keeps])
    has_degrees |= bool(fit.weights) and "strengths" in fit.related
    seed = int(streams.rng().integers(2**63))
    setting = Setting(fit.free_part(network), bool(fit.details.ergm_terms), has_degrees, seed)
    few = replicates and few_of(replicates.on(network) if labelled else replicates)
    inquiry = Inquiry(setting, fit, result, alpha, streams, workers)
    if fit.weighted:
        return of_weights(inquiry, network, few)
    return _of_memory(inquiry, network, few) or list(
        written(setting, fit, result, inquiry.steps(network, few))
    )


def _of_memory(inquiry: Inquiry, network: Network, few: Replicates | None) -> list[Suggestion]:
    """Ties that persist would repeat any accident of one wave, so memory is added first.

    A family is then fitted again with it, and other terms are tried on top of that.
    """
    fit, result = inquiry.fit, inquiry.result
    term = [each for each in inquiry.terms if each.mechanism == "memory"]
    steps = inquiry.steps(network, few, only=term) if term else []
    found = list(written(inquiry.setting, fit, result, steps))
    if not (found and result.spec and result.family and not result.wrapper):
        return found
    streams = inquiry.streams.child("memory")
    mended = by_part(Memory(families_in(result.spec)[0][1]).fit)(network, streams.rng())
    pilot = Pilot(
        network, unconditional(network, mended, MOST_STORED, streams), inquiry.workers, True
    )
    reference = choose_for_series(mended, pilot, Settings(), streams.child("structure"))
    result = structs.replace(result, wrapper="memory")
    rest = suggest(
        network, mended, result, reference.replicates, inquiry.alpha, streams, inquiry.workers
    )
    return [*found, *rest][:MOST_SUGGESTIONS]
