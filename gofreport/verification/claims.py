"""Holds every field of a report against its rerun."""

from collections.abc import Callable, Iterator

import msgspec

from gofreport import provenance
from gofreport.core.command_words import FILE_OPTIONS
from gofreport.results import Audit, Results, Settings, to_dict
from gofreport.verification import monte_carlo
from gofreport.verification.fields import Fields, Place, differences, fields
from gofreport.verification.outcomes import Outcome, Verification

# Every field is compared with the rerun's, but for these, which have rules of their own.
# A file may be renamed. Another file of the same network cannot confirm how the first was read.
FILE_NAMES: tuple[Place, ...] = (
    ("network", "source"),
    ("network", "files"),
    ("data", "reading", "source"),
    ("data", "reading", "files"),
    *(("audit", "reading", option) for option in sorted(FILE_OPTIONS)),
)
OF_THE_FILE: tuple[Place, ...] = (
    *(("network", key) for key in ("file_format", "node_order", "assumptions")),
    *(("network", key) for key in ("loops_dropped", "repeats_merged", "weights_ignored")),
    ("network", "attributes"),
    ("audit", "reading"),
    ("audit", "network_from"),
    *(("data", key) for key in ("stated_order", "reading", "min_weight", "redirected")),
    *(("data", key) for key in ("largest_component", "uncut", "uncut_parts")),
)
SIMULATED = ("models", "comparison")
OF_THE_MACHINE: tuple[Place, ...] = (("audit", "versions"), ("audit", "machine"))
OF_THE_AUTHOR: tuple[Place, ...] = (("presentation",), ("audit", "created"))
ANOTHER_FILE = (
    "This is the same network, but only the authors' file, read in their way, can confirm what the "
    "report says of that file."
)


class Claims:
    """A report's fields beside the rerun's, with what cannot be compared set apart."""

    def __init__(
        self, saved: Results, rerun: Results, attributes: list[str], here: Audit, carried: bool
    ) -> None:
        self.saved, self.rerun = saved, rerun
        self.found, self.due = fields(to_dict(saved)), fields(to_dict(rerun))
        self.due["network", "attributes"] = attributes
        if carried:
            self.due["audit", "network_from"] = here.network_from and saved.audit.network_from
        self.due["audit", "command"] = provenance.command(
            saved.network, saved.models, saved.audit.settings, saved.audit.reading,
            saved.audit.network_from,
        )  # fmt: skip
        self.uncompared: list[str] = []
        self.machine = [*differences(*self._set_apart(*OF_THE_MACHINE))]
        self.stated = [
            f"Taken as the author's word: {'.'.join(place)} is {value!r}"
            for place, value in self._set_apart(*OF_THE_AUTHOR)[0].items()
            if value and place[-1] != "paper"
        ]
        if carried and saved.data and not here.network_from:
            self.stated.append("The network, and how it was read, come from the report itself.")
            self._set_apart(("audit", "network_from"))
        self._allow_another_file()
        for model in saved.models:
            self._allow_for_model(model.name, model.spec, model.built_in)

    def judged(self, again: Callable[[Settings], Results]) -> Verification:
        outcome: Outcome = "reproduced"
        wrong = [*differences(self.found, self.due)]
        unseeded = any(d.kind == "not reproducible" for m in self.rerun.models for d in m.diagnoses)
        if wrong and (self.machine or unseeded):
            runs = [self.due, *self._with_other_seeds(again)]
            if hinging := [*monte_carlo.hinging_verdicts(self.saved, self.rerun, runs)]:
                return Verification("unconfirmed", (*hinging, *self.machine))
            outcome, (wrong, doubtful) = "consistent", monte_carlo.beyond_error(self.found, runs)
            self.uncompared += [f"Further apart than other seeds make it: {x}" for x in doubtful]
        if wrong:
            return Verification("other numbers", (*wrong, *self.machine))
        details = (*self.uncompared, *self.machine, *self.stated)
        if not self.uncompared:
            return Verification(outcome, details)
        rest = (
            "is the same in the rerun"
            if outcome == "reproduced"
            else "agrees within Monte Carlo error"
        )
        return Verification("unconfirmed", (f"All but what follows {rest}.", *details))

    def of_another_version(self) -> Verification:
        wrong = [*differences(self.found, self.due)]
        if not (wrong or self.uncompared):
            return Verification("reproduced", (*self.machine, *self.stated))
        verdicts = (
            {place: value for place, value in each.items() if place[2:] == ("verdict",)}
            for each in (self.found, self.due)
        )
        gist = [*differences(*verdicts)] or [
            "the rerun gives the same verdicts, but differs in what follows"
            if wrong
            else "the rerun gives the same results, but what follows cannot be vouched for"
        ]
        details = dict.fromkeys([*gist, *self.machine, *wrong, *self.uncompared])
        return Verification("another version", tuple(details))

    def _set_apart(self, *starts: Place) -> tuple[Fields, Fields]:
        wanted, lengths = set(starts), set(map(len, starts))
        found, due = (
            {at: each.pop(at) for at in list(each) if any(at[:n] in wanted for n in lengths)}
            for each in (self.found, self.due)
        )
        return found, due

    def _allow_another_file(self) -> None:
        """From the same file, read in the same way, everything must be the same."""
        saved, here = self.saved, self.rerun
        source = self.due["network", "source"]
        same_way = to_dict(saved.audit)["reading"] == to_dict(here.audit)["reading"]
        same_format = saved.network.file_format == here.network.file_format
        is_named = saved.network.files if saved.network.series else source
        if (
            same_way
            and saved.network.source == source
            and (is_named or (same_format and not saved.network.series))
        ):
            return
        renamed = differences(*self._set_apart(*FILE_NAMES))
        self.stated += [f"Taken as the author's word: {line}" for line in renamed]
        # The networks of a series take their labels from their files.
        labels = [at for at in self.found if at[2:3] == ("by_network",) and at[-1] == "label"]
        if unread := [*differences(*self._set_apart(*OF_THE_FILE, *labels))]:
            self.uncompared += [ANOTHER_FILE, *unread]

    def _allow_for_model(self, name: str, spec: str | None, built_in: bool) -> None:
        if not built_in:
            found, due = self._set_apart(("models", name, "spec"))
            kinds = {each.partition(":")[0] for each in (*found.values(), *due.values()) if each}
            lines = [f"Taken as the author's word: {line}" for line in differences(found, due)]
            (self.uncompared if len(kinds) > 1 else self.stated).extend(lines)
        elif name != spec:
            self.stated.append(f"The model that the report calls {name!r} is {spec}")
        place = ("models", name, "drawing")
        if self.machine and self.due.get(place) and any(differences(*self._set_apart(place))):
            self.uncompared.append(f"The drawing for {name} is not the one that is drawn here.")

    def _with_other_seeds(self, again: Callable[[Settings], Results]) -> Iterator[Fields]:
        settings = self.rerun.audit.settings
        for step in range(1, monte_carlo.OTHER_SEEDS + 1):
            other = msgspec.structs.replace(settings, seed=settings.seed ^ step)
            drawn = fields(to_dict(again(other)))
            yield {at: x for at, x in self.due.items() if at[0] not in SIMULATED} | {
                at: x for at, x in drawn.items() if at[0] in SIMULATED
            }
