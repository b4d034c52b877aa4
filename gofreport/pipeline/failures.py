"""What is said of a model before it is checked, or when it cannot be."""

from msgspec.structs import replace

from gofreport.comparison import Entrant
from gofreport.core.errors import FitError, InputError
from gofreport.results import Diagnosis, ModelResult
from gofreport.specs import Candidate


def blank(model: Candidate, description: str) -> ModelResult:
    return ModelResult(
        name=model.name,
        description=description,
        spec=model.spec,
        built_in=model.built_in,
        family=model.family.name if model.family else None,
        options=model.family.options if model.family else {},
        wrapper=model.wrapper,
        weighted=bool(model.weighted),
        verdict="inconclusive",
    )


def naming(model: Candidate, error: BaseException) -> InputError:
    """The error as the user should see it: with the model's name and file."""
    given = f" ({model.spec})" if model.spec not in (None, model.name) else ""
    cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    kind = FitError if isinstance(error, FitError) else InputError
    named = kind(f"The model {model.name!r}{given} failed. {cause}")
    named.__cause__ = error.__cause__ if isinstance(error, InputError) else error
    return named


def failed(model: Candidate, error: BaseException) -> Entrant:
    # Only a FitError is sure to name no node and no path.
    message = (
        str(error)
        if isinstance(error, FitError)
        else f"{model.spec or 'It'} could not be read, fitted or simulated. The error may name "
        "nodes, so it was printed during the run and is left out here."
    )
    diagnoses = [Diagnosis(kind="failed", message=message)]
    return Entrant(replace(blank(model, "model that could not be checked"), diagnoses=diagnoses))
