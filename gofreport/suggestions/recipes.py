"""What to type: an ergm term, or the spec of the model with the suggestions so far."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from gofreport.core.joined import Joined
from gofreport.core.network import Network
from gofreport.models.families import FAMILIES
from gofreport.models.families.weighted.regression import MOST_PAIRED_NODES
from gofreport.models.protocol import Fit
from gofreport.readers import attribute
from gofreport.results import ModelResult
from gofreport.results.suggestions import Form, Language, Suggestion
from gofreport.suggestions import ergm_terms
from gofreport.suggestions.attributes import ADDITIVE, LEVEL_EFFECTS
from gofreport.suggestions.search import Step
from gofreport.suggestions.term import COUNT_LAWS, MOST_NODES_APART, Setting, Term

_OPTIONS: dict[Form, str] = {
    "match": "match", "factor": "factor", "absdiff": "absdiff", "mix": "mix", "cov": "cov",
    "ofactor": "ofactor", "ifactor": "ifactor", "ocov": "ocov", "icov": "icov", "value": "pair",
}  # fmt: skip
_OF_LOGARITHM: dict[Form, Form] = {
    "log": "value", "log cov": "cov", "log absdiff": "absdiff", "log ocov": "ocov",
    "log icov": "icov",
}  # fmt: skip
_SUMS: dict[Form, tuple[Form, Form]] = {"factor": ("ofactor", "ifactor"), "cov": ("ocov", "icov")}
MOST_MIXED, MOST_ENTRIES = 400, 4 * 10**7  # that a spec may ask of a family: rates, and memory
_SEPARABLE = frozenset({"Form", "Persist", "Diss"})  # tergm's operators
_BLOCK_MODELS = "er", "beta", "sbm", "dcsbm"


def written(
    setting: Setting, fit: Fit, result: ModelResult, steps: Sequence[Step]
) -> Iterator[Suggestion]:
    network, recipe = setting.network, _Recipe.of(setting, fit, result)
    present = set(fit.details.ergm_terms)
    for place, step in enumerate(steps):
        term, recipe = step.term, recipe.plus(step, network)
        language: Language = "ergm term"
        # No family has closure, nor weights that are returned.
        in_family = {"closure": False, "reciprocity": recipe.mutual}.get(term.mechanism, True)
        if term.mechanism == "memory":
            text, extends, language = _with_memory(setting, fit, result, recipe)
        elif setting.ergm:
            text, extends = " + ".join(_ergm_terms(setting, fit, term, present)), True
        elif term.mechanism == "dispersion" and not place and result.family:
            text, extends, language = _own_spec(result, term.forms[0]), True, "spec"
        elif spec := in_family and recipe.spec(network, term.mechanism == "groups"):
            (text, extends), language = spec, "spec"
        elif setting.law:
            text, extends = recipe.valued_formula(network, term), False
            language = "ergm.count formula"
        else:
            (text, extends), language = recipe.formula(network), "ergm formula"
        if not text:
            continue
        if result.family == "graphon" and recipe.hidden != "graphon":
            extends = False  # blocks have taken the place of the smoothing
        if isinstance(network, Joined) and term.mechanism != "memory":
            if language != "spec" and network.series == "collection":
                text = f"N(~{text})"
            elif language == "spec":
                # A model that is not built in has memory too, or that would have been suggested.
                remembers = result.wrapper == "memory" or not (result.family or setting.law)
                text = "memory:" * (remembers and network.series == "waves") + text
            elif language == "ergm formula":
                text = f"Form(~{text}) + Persist(~edges)"
            elif not _SEPARABLE.isdisjoint(fit.details.ergm_terms):
                text = f"Form(~{text})"
            # These share their coefficients, where the model had a set for each part.
            shares = language != "spec" or (text.startswith("logit") and not recipe.nodes)
            extends &= not (shares and fit.typical is not fit)
        yield Suggestion(
            mechanism=term.mechanism,
            covariate=term.covariate,
            gain=step.nats,
            p_value=max(step.p_value, 1e-300),
            try_=text,
            language=language,
            extends=extends and (setting.ergm or result.family is not None),
            forms=list(term.forms),
            groups=recipe.blocks if step.gain.groups and recipe.hidden == "sbm" else None,
        )


def _with_memory(
    setting: Setting, fit: Fit, result: ModelResult, recipe: "_Recipe"
) -> tuple[str, bool, Language]:
    if setting.ergm:
        separable = not _SEPARABLE.isdisjoint(fit.details.ergm_terms)
        return f"{'Persist' if separable else 'Change'}(~edges)", True, "ergm term"
    if result.family and not result.wrapper:
        return f"memory:{result.spec}", True, "spec"
    return "memory:" + (recipe.spec(setting.network, False) or ["er"])[0], False, "spec"


def law_of(network: Network, fit: Fit) -> str | None:
    """The law that specs are to have: the model's own, or the widest that suits the weights."""
    weights, fit = network.edge_weights, fit.typical
    if fit.weights and fit.weights.name in (*COUNT_LAWS, "lognormal"):
        return fit.weights.name
    if (weights < 0).any():
        return None
    is_whole = fit.weights.counts if fit.weights else not (weights % 1).any()
    return "hurdle" if is_whole else "lognormal"


def specs_by_law(
    setting: Setting, fit: Fit, result: ModelResult, steps: Sequence[Step], laws: Sequence[Term]
) -> dict[Term | None, str]:
    """The model with those of the steps that it can hold, under its own law and each other."""
    recipe, network = _Recipe.of(setting, fit, result), setting.network
    for step in steps:
        recipe = recipe.plus(step, network)
    specs = {}
    for term in (None, *laws):
        law = term.forms[0] if term else str(setting.law)
        spec = replace(recipe, law=law).spec(network, False) if steps else None
        specs[term] = spec[0] if spec else _own_spec(result, law)
    return specs


def _own_spec(result: ModelResult, law: str) -> str:
    options = result.options | {"weights": law}
    return f"{result.family}:{','.join(f'{key}={value}' for key, value in options.items())}"


def _ergm_terms(setting: Setting, fit: Fit, term: Term, present: set[str]) -> list[str]:
    """Adds to `present` the names of the structural terms, none of which is given twice."""
    network = setting.network
    if name := term.covariate:
        # Beside the model's own term for both ends, one end's is enough, and two are collinear.
        both = f"nodecov.{name}.", f"nodefactor.{name}."
        has_sum = any(f"{label}.".startswith(both) for label in fit.details.coefficients)
        forms = term.forms[:-1] if has_sum and term.forms[-2:] in _SUMS.values() else term.forms
        return [each for x in forms for each in ergm_terms.of_covariate(network, name, x)]
    if setting.law:
        return ergm_terms.of_weights(network, term.mechanism, term.forms)
    named = {x.partition("(")[0]: x for x in ergm_terms.of_structure(network, term.mechanism)}
    new = [text for name, text in named.items() if name not in present]
    present |= named.keys()
    return new


@dataclass(frozen=True)
class _Recipe:
    """A model as its ingredients. Of one that is not built in, those that are known."""

    covariates: tuple[tuple[Form, str], ...]
    nodes: bool
    mutual: bool
    blocks: int  # how many there are, given or estimated
    hidden: str | None  # the family that estimates groups or positions
    size: str  # its option for their number
    law: str | None  # of the weights
    closure: bool = False
    returned: bool = False  # weights are, in a way that `mutual` does not give

    @classmethod
    def of(cls, setting: Setting, fit: Fit, result: ModelResult) -> "_Recipe":
        options, family = result.options, result.family
        covariates = [
            (form, name.strip())
            for form, option in _OPTIONS.items()
            for name in str(options.get(option, "")).split("+")
            if name.strip()
        ]
        if family == "gravity":
            covariates = [
                (form, f"log({name})" if form == "value" and not name.startswith("log(") else name)
                for form, name in covariates
            ]
        covariates += [("mix", str(options["by"]))] if "by" in options else []
        estimates = family not in (None, "er", "beta", "logit", "gravity") and "by" not in options
        sides = 1 + setting.network.bipartite
        return cls(
            tuple(covariates),
            setting.has_degrees,
            fit.typical.tie_dyads is not None,
            max((int(fit.blocks.labels.max()) + 1) // sides, 1) if fit.blocks else 1,
            family if estimates and options.get("k") != 1 else None,
            "".join(f"{key}={options[key]}" for key in ("k", "d") if options.get(key, 1) != 1),
            setting.law,
        )

    def plus(self, step: Step, network: Network) -> "_Recipe":
        term = step.term
        if term.mechanism == "dispersion":
            return replace(self, law=term.forms[0])
        if term.mechanism == "reciprocity" and self.law:
            of_ties = self.law in ("hurdle", "lognormal") and _returns_ties(network)
            return replace(self, mutual=of_ties, returned=not of_ties)
        if term.covariate:
            more: list[tuple[Form, str]] = [
                (_OF_LOGARITHM[form], f"log({term.covariate})")
                if form in _OF_LOGARITHM
                else (form, term.covariate)
                for form in term.forms
            ]
            every = dict.fromkeys([*self.covariates, *more])
            needed = [
                (form, name)
                for form, name in every
                if not (form in _SUMS and all((end, name) in every for end in _SUMS[form]))
            ]
            return replace(self, covariates=tuple(needed))
        if step.gain.groups and self.hidden == "latent":
            dimensions = int(self.size.removeprefix("d=") or 1)
            return replace(self, size=f"d={min(dimensions + step.gain.groups - 1, 20)}")
        if step.gain.groups:
            blocks = min(self.blocks + step.gain.groups - 1, 100)
            return replace(self, blocks=blocks, hidden="sbm", size=f"k={blocks}")
        return replace(
            self,
            nodes=self.nodes or term.mechanism == "degrees",
            mutual=self.mutual or term.mechanism == "reciprocity",
            closure=self.closure or term.mechanism == "closure",
        )

    def spec(self, network: Network, for_groups: bool) -> tuple[str, bool] | None:
        """Also whether it has every ingredient but closure. No family has all of them."""
        blocks = "dcsbm" if self.nodes else "sbm"
        mixed = [name for form, name in self.covariates if form == "mix"]
        forms = [form for form, _ in self.covariates]
        if self.hidden and (for_groups or not self.covariates):
            family, options, whole = self.hidden, [self.size], not self.covariates
            if family in _BLOCK_MODELS:
                family = blocks
            elif self.mutual and "mutual" not in FAMILIES[family].__struct_fields__:
                family, options, whole = blocks, [], False
        elif not forms or (self.nodes and ADDITIVE.issuperset(forms)):
            family, options, whole = "beta" if self.nodes else "er", [], True
        elif mixed and all(name == mixed[0] for _, name in self.covariates):
            family, options, whole = blocks, [f"by={mixed[0]}"], not self.hidden
        elif network.size > MOST_NODES_APART and (self.nodes or "value" in forms):
            form, name = self.covariates[-1]
            if (
                form not in {"match", "mix", *LEVEL_EFFECTS}
                or len(set(attribute(network, name))) > MOST_MIXED
            ):
                return None
            family, options, whole = blocks, [f"by={name}"], len(forms) == 1 and not self.hidden
        else:
            columns = sum(len(set(attribute(network, name))) ** 2 for name in mixed)
            coarse = (
                columns > MOST_MIXED
                or columns * min(network.size, MOST_NODES_APART) ** 2 > MOST_ENTRIES
            )
            family, options, whole = "logit", self._regression(coarse), not (self.hidden or coarse)
        if any(set(name) & set("+=") or name != name.strip() for _, name in self.covariates):
            return None  # a spec cannot spell it
        law = self.law
        if law == "negbin" and self.nodes and network.size > MOST_PAIRED_NODES:
            law, whole = "hurdle", False
        options += ["mutual=yes" * self.mutual, f"weights={law}" if law else ""]
        listed = ",".join(filter(None, options))
        return ":".join(filter(None, [family, listed])), whole

    def _regression(self, coarse: bool) -> list[str]:
        """If `coarse`, same level and level effects stand in for a rate for each pair of levels."""
        options, mixing = [], ("match", "factor") if coarse else ("mix",)
        mixed = {name for form, name in self.covariates if form == "mix"}
        needed = [(own, x) for own, x in self.covariates if own == "mix" or x not in mixed]
        for form, option in _OPTIONS.items():
            names = [name for own, name in needed if form in (mixing if own == "mix" else [own])]
            # Node effects hold every sum over the two ends.
            if names and not (self.nodes and form in ADDITIVE):
                options.append(f"{option}={'+'.join(dict.fromkeys(names))}")
        return [*options, "nodes=yes" * self.nodes]

    def formula(self, network: Network) -> tuple[str, bool]:
        terms = ["edges"]
        for form, name in self.covariates:
            terms += ergm_terms.of_covariate(network, name, form)
        terms += ergm_terms.of_structure(network, "reciprocity") * self.mutual
        terms += ergm_terms.of_structure(network, "degrees") * self.nodes
        terms += ergm_terms.of_structure(network, "closure") * self.closure
        return " + ".join(dict.fromkeys(terms)), not (self.hidden or self.nodes)

    def valued_formula(self, network: Network, term: Term) -> str:
        """Empty where ergm.count has no such model."""
        if self.law not in COUNT_LAWS or (term.mechanism == "closure" and network.bipartite):
            return ""
        terms = ["sum", *["nonzero"] * (self.law != "poisson")]
        for form, name in self.covariates:
            terms += ergm_terms.of_covariate(network, name, form)
        terms += ergm_terms.of_weights(network, "reciprocity") * (self.mutual or self.returned)
        terms += ergm_terms.of_weights(network, "degrees") * self.nodes
        terms += ergm_terms.of_weights(network, "closure") * self.closure
        return " + ".join(terms)


def _returns_ties(network: Network) -> bool:
    """Whether more ties are returned than their ends' degrees give, by three standard errors."""
    tails, heads = network.edges
    chances = (network.out_degrees[heads] * network.in_degrees[tails] / len(tails)).clip(max=1)
    surplus = network.has_edges(heads, tails).sum() - chances.sum()
    return bool(surplus > 3 * (2 * chances @ (1 - chances)) ** 0.5 + 2)
