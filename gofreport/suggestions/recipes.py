"""What to type: an ergm term, or the spec of the model with the suggestions so far."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from gofreport.core.network import Network
from gofreport.models.families import FAMILIES
from gofreport.models.protocol import Fit
from gofreport.readers import attribute
from gofreport.results import ModelResult
from gofreport.results.suggestions import Form, Language, Suggestion
from gofreport.suggestions import ergm_terms
from gofreport.suggestions.attributes import ADDITIVE
from gofreport.suggestions.search import Step
from gofreport.suggestions.term import MOST_NODES_APART, Setting

_OPTIONS: dict[Form, str] = {
    "match": "match", "factor": "factor", "absdiff": "absdiff", "mix": "mix", "cov": "cov",
    "value": "pair",
}  # fmt: skip
_OF_LOGARITHM: dict[Form, Form] = {"log": "value", "log cov": "cov", "log absdiff": "absdiff"}
MOST_MIXED, MOST_ENTRIES = 400, 4 * 10**7  # that a spec may ask of a family: rates, and memory
_BLOCK_MODELS = "er", "beta", "sbm", "dcsbm"


def written(
    setting: Setting, fit: Fit, result: ModelResult, steps: Sequence[Step]
) -> Iterator[Suggestion]:
    network, recipe = setting.network, _Recipe.of(setting, fit, result)
    present = set(fit.details.ergm_terms)
    for step in steps:
        term, recipe = step.term, recipe.plus(step)
        language: Language = "ergm term"
        if setting.ergm:
            own = [ergm_terms.of_covariate(network, term.covariate or "", x) for x in term.forms]
            if not own:
                named = {
                    x.partition("(")[0]: x for x in ergm_terms.of_structure(network, term.mechanism)
                }
                own = [[text for name, text in named.items() if name not in present]]
                present |= named.keys()
            text, extends = " + ".join(each for some in own for each in some), True
        elif spec := term.mechanism != "closure" and recipe.spec(
            network, term.mechanism == "groups"
        ):
            (text, extends), language = spec, "spec"
        else:
            (text, extends), language = recipe.formula(network), "ergm formula"
        if result.family == "graphon" and recipe.hidden != "graphon":
            extends = False  # blocks have taken the place of the smoothing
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


@dataclass(frozen=True)
class _Recipe:
    """A model as its ingredients. Of one that is not built in, those that are known."""

    covariates: tuple[tuple[Form, str], ...]
    nodes: bool
    mutual: bool
    blocks: int  # how many there are, given or estimated
    hidden: str | None  # the family that estimates groups or positions
    size: str  # its option for their number
    closure: bool = False

    @classmethod
    def of(cls, setting: Setting, fit: Fit, result: ModelResult) -> "_Recipe":
        options, family = result.options, result.family
        covariates = [
            (form, name.strip())
            for form, option in _OPTIONS.items()
            for name in str(options.get(option, "")).split("+")
            if name.strip()
        ]
        covariates += [("mix", str(options["by"]))] if "by" in options else []
        estimates = family not in (None, "er", "beta", "logit") and "by" not in options
        sides = 1 + setting.network.bipartite
        return cls(
            tuple(covariates),
            setting.has_degrees,
            fit.dyads is not None,
            max((int(fit.blocks.labels.max()) + 1) // sides, 1) if fit.blocks else 1,
            family if estimates and options.get("k") != 1 else None,
            "".join(f"{key}={options[key]}" for key in ("k", "d") if options.get(key, 1) != 1),
        )

    def plus(self, step: Step) -> "_Recipe":
        term = step.term
        if term.covariate:
            more: list[tuple[Form, str]] = [
                (_OF_LOGARITHM[form], f"log({term.covariate})")
                if form in _OF_LOGARITHM
                else (form, term.covariate)
                for form in term.forms
            ]
            return replace(self, covariates=tuple(dict.fromkeys([*self.covariates, *more])))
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
                form not in ("match", "factor", "mix")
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
        listed = ",".join(filter(None, [*options, "mutual=yes" * self.mutual]))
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
