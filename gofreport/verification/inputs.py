"""The network and the models of a rerun. No file is opened because a report names it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from gofreport import provenance, specs
from gofreport.core.command_words import FILE_OPTIONS
from gofreport.core.errors import InputError
from gofreport.core.network import Network
from gofreport.core.series import Series
from gofreport.readers import ReadingOptions, as_network
from gofreport.readers.series import is_several
from gofreport.results import NetworkSummary, Results, Settings
from gofreport.specs import Candidate


def network_for(
    saved: Results, network: Any, given: list[Candidate], reading: Mapping[str, Any]
) -> tuple[Network | Series, dict[str, Any]]:
    """With the options by which it was read."""
    if network is not None:
        known = ReadingOptions.__annotations__.keys() - FILE_OPTIONS
        if isinstance(network, Network | Series):
            known -= network.reading.options.keys()  # it has been through these
        if isinstance(network, Series) or is_several(network):
            known -= {"split_by", "bin"}
        options: dict[str, Any] = {
            key: value for key, value in saved.audit.reading.items() if key in known
        }
        options |= reading
        if saved.network.series and not isinstance(network, Series):
            options[saved.network.series] = True
        return as_network(network, **options), options
    carried = next((model.network for model in given if model.network), None)
    if saved.data and not (carried and saved.audit.network_from):
        return provenance.embedded_data(saved.data, saved.network), saved.audit.reading
    if carried:
        return carried, {}
    for model in given:
        if model.unreadable:
            raise InputError(f"{model.name} cannot be read. {model.unreadable}")
    cure = "Give its fit with --model" if saved.audit.network_from else "Name the network after it"
    raise InputError(f"The report does not hold its data. {cure}.")


def with_attributes(data: Network | Series, saved: NetworkSummary) -> Network | Series:
    """Further covariates would add statistics that the report's run did not have."""
    if isinstance(data, Series):
        return replace(data, networks=tuple(_as_saved(each, saved) for each in data))
    return _as_saved(data, saved)


def _as_saved(network: Network, saved: NetworkSummary) -> Network:
    kept = {key: values for key, values in network.attributes.items() if key in saved.attributes}
    tables = {k: x for k, x in network.node_set.pair_tables.items() if k in saved.pair_fingerprints}
    return replace(network, node_set=replace(network.node_set, attributes=kept, pair_tables=tables))


def models_for(saved: Results, given: list[Candidate], settings: Settings) -> list[Candidate]:
    """The report's models in order. Those given go by name or spec, and failing that in turn."""
    chosen: dict[str, Candidate | str] = {
        each.name: each.spec for each in saved.models if each.spec and specs.is_built_in(each.spec)
    }
    spare = [model for model in given if model.spec not in chosen.values()]
    for by_name in (True, False):
        for each in saved.models:
            fitting = [
                model
                for model in spare
                if not by_name or model.name == each.name or model.spec == (each.spec or "")
            ]
            if each.name not in chosen and fitting:
                chosen[each.name] = spare.pop(spare.index(fitting[0]))
    if spare:
        raise InputError(f"The report has no model for {spare[0].name!r} to be. Leave it out.")
    for each in saved.models:
        if each.name not in chosen:
            raise InputError(
                f"The model {each.name!r} must be supplied: it is not built in, and a report is "
                "never trusted to name files or code. Give it with --model."
            )
    return specs.candidates({each.name: chosen[each.name] for each in saved.models}, settings)
