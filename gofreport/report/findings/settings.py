"""What the authors set that bears on a verdict, for a reviewer who assumes the defaults."""

from collections.abc import Iterator

from gofreport.report.findings.grid import by_statistic
from gofreport.report.wording import counted, listed, number, sentences
from gofreport.results import Results
from gofreport.results.settings import DEFAULTS

_MOST_NAMED = 6  # the audit names them all


def changed_settings(results: Results) -> str:
    """Empty if there are none."""
    changes = [*_statistics(results), *_test(results), *_claims(results), *_reading(results)]
    return sentences("; ".join(changes))


def _named(names: list[str]) -> str:
    rest = len(names) - _MOST_NAMED
    return listed([*names[:_MOST_NAMED], f"{rest} more"] if rest > 1 else names)


def _statistics(results: Results) -> Iterator[str]:
    asked = results.audit.settings.statistics
    if asked is None:
        return
    own = [name for name in asked if name.casefold() != "default"]
    if not asked:
        yield "no statistics, in place of the default set"
    elif own == asked:
        count = counted(len(by_statistic(results)), "statistic")
        yield (
            f"{count} chosen in place of the default set ({_named(own)}), and others could give "
            "another verdict"
        )
    elif own:
        yield f"statistics added to the default set ({_named(own)})"


def _test(results: Results) -> Iterator[str]:
    settings = results.audit.settings
    if settings.alpha != DEFAULTS.alpha:
        yield f"level {100 * settings.alpha:g}% (default {100 * DEFAULTS.alpha:g}%)"
    if settings.reference != DEFAULTS.reference:
        yield f"the “{settings.reference}” reference for the replicates (by default automatic)"
    if settings.seed != DEFAULTS.seed:
        yield f"seed {settings.seed} (default {DEFAULTS.seed})"
    if settings.replicates != DEFAULTS.replicates:
        yield f"{counted(settings.replicates, 'replicate')} (default {number(DEFAULTS.replicates)})"
    if settings.exact_spectrum:
        yield "exact eigenvalues"


def _claims(results: Results) -> Iterator[str]:
    for model in results.models:
        if model.claimed:
            yield f"{model.name} declared fitted to {_named(model.claimed)}, so not tested there"
        if model.unlabelled_by == "declared":
            yield f"{model.name} declared not to tell nodes apart, so not tested on attributes"


def _reading(results: Results) -> Iterator[str]:
    """The options that choose which ties there are to explain."""
    options = results.audit.reading
    if "min_weight" in options:
        yield f"ties only of weight {options['min_weight']:g} or more"
    if options.get("largest_component"):
        yield "the largest component only"
    if options.get("missing", "none") != "none":
        yield f"pairs coded {options['missing']} taken as unknown"
    if "directed" in options:
        yield f"ties read as {'directed' if options['directed'] else 'undirected'}"
