"""A term as it is written in a formula of R's ergm."""

import json
from collections.abc import Sequence

from gofreport.core.network import Network
from gofreport.models.families.logit_terms import ergm_name
from gofreport.results.suggestions import Form, Mechanism
from gofreport.suggestions import closure, degrees
from gofreport.suggestions.attributes import sides_with

_DEGREES = {"undirected": ("",), "directed": ("o", "i"), "bipartite": ("b1", "b2")}
_LAWS = {"negbin": "sum(pow = 1/2)", "hurdle": "nonzero"}
_ANY_KIND = {"match": "nodematch", "mix": "nodemix", "absdiff": "absdiff", "value": "edgecov"}


def of_structure(network: Network, mechanism: Mechanism) -> list[str]:
    if mechanism == "reciprocity":
        return ["mutual"]
    if mechanism == "degrees":
        return [f"gw{kind}degree({degrees.DECAY}, fixed = TRUE)" for kind in _DEGREES[network.kind]]
    arguments = f"({closure.decay(network):g}, fixed = TRUE)"
    if not network.bipartite:
        return [f"gwesp{arguments}"]
    # Alone, gwb1dsp counts the paths through a column, so it would only mend their degrees.
    return [f"gwb1dsp{arguments}", of_structure(network, "degrees")[1]]


def of_weights(network: Network, mechanism: Mechanism, forms: Sequence[Form] = ()) -> list[str]:
    """For a valued ERGM. ergm has no term for closure between two sides."""
    if mechanism == "degrees" and network.bipartite:
        return ["b1sociality", "b2sociality"]
    if mechanism == "degrees":
        options = 'center = TRUE, transform = "sqrt"'
        return [f"node{kind}covar({options})" for kind in _DEGREES[network.kind]]
    if mechanism == "closure":
        return ['transitiveweights("min", "max", "min")'] * (not network.bipartite)
    return ['mutual(form = "min")'] if mechanism == "reciprocity" else [_LAWS[x] for x in forms]


def of_covariate(network: Network, name: str, form: Form) -> list[str]:
    if form != "value" and name not in network.attributes:  # a spec may ignore case
        name = next((key for key in network.attributes if key.casefold() == name.casefold()), name)
    is_named = form == "value" or name in network.attributes
    quoted = json.dumps(name, ensure_ascii=False) if is_named else f"~{name}"  # a logarithm
    if form in _ANY_KIND:
        return [f"{_ANY_KIND[form]}({quoted})"]
    sides = sides_with(network, name) if is_named else []
    alone = network.bipartite and len(sides) == 1 and form in ("factor", "cov")
    return [f"{ergm_name(network, 'oi'[sides[0]] + form if alone else form)}({quoted})"]
