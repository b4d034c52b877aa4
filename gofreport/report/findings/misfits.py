"""A model's misfits, merged by topic and ranked by size."""

from dataclasses import dataclass

from msgspec.structs import replace

from gofreport.report.findings.departures import GRADES, EnvelopeCheck
from gofreport.report.findings.evidence import evidence
from gofreport.report.findings.weights import pattern_of_weights
from gofreport.report.wording import capital, p_value, sentences
from gofreport.results import ModelResult, Topic

# These tend to follow from the others, and no model term is aimed at them.
SYMPTOMS: frozenset[Topic] = frozenset(
    {
        "distances",
        "connectivity",
        "cores",
        "assortativity",
        "spectrum",
        "triads",
        "weighted spectrum",
    }
)

_SUBJECTS = {
    "density": ("the edge count", "is"),
    "turnover": ("the turnover of ties", "is"),
    "new closure": ("closure by new ties", "is"),
    "return": ("the return of old ties", "is"),
    "degrees": ("degrees", "are"),
    "reciprocity": ("reciprocity", "is"),
    "closure": ("shared partners", "are"),
    "distances": ("distances", "are"),
    "connectivity": ("components", "are"),
    "cores": ("cores", "are"),
    "assortativity": ("degree correlation", "is"),
    "spectrum": ("the spectrum", "is"),
    "communities": ("community structure", "is"),
    "triads": ("small subgraphs", "are"),
    "weight total": ("the total weight", "is"),
    "weights": ("weights", "are"),
    "dispersion": ("the dispersion of weights", "is"),
    "strengths": ("strengths", "are"),
    "weight placement": ("the placing of heavy ties", "is"),
    "weighted reciprocity": ("weighted reciprocity", "is"),
    "weighted closure": ("weighted closure", "is"),
    "weighted spectrum": ("the weighted spectrum", "is"),
}
# The statistics that tell their topic's story most plainly, the plainest first.
_PLAINEST = ("weights", "triangles", "clustering", "transitivity", "four_cycles", "closed_paths")
# The counts of closure that ignore direction.
_UNDIRECTED = ("triangles", "clustering", "four_cycles")


@dataclass(frozen=True)
class Finding:
    checks: list[EnvelopeCheck]  # the most telling first
    by_reciprocity: bool = False  # a shortfall that returned ties would cause by themselves

    @property
    def lead(self) -> EnvelopeCheck:
        return self.checks[0]

    @property
    def topic(self) -> Topic:
        return self.lead.result.topic

    @property
    def grade(self) -> int:
        return self.lead.grade

    @property
    def size(self) -> float:
        return max(check.size for check in self.checks)

    @property
    def subject(self) -> str:
        return self._subject()[0]

    @property
    def rejects(self) -> bool:
        return any(check.rejects for check in self.checks)

    def headline(self) -> str:
        if self.lead.impossible:
            return "The model rules out the observed network."
        subject, verb = self._subject()
        subject = subject if self.topic == "custom" else capital(subject)
        return f"{subject} {verb} {GRADES[self.grade]}."

    def evidence(self, most: int) -> str:
        grave = [
            other
            for other in self.checks[1:]
            if other.grade == self.grade > 0 and other.direction == self.lead.direction
        ]
        cause = "Returned ties join fewer pairs of nodes, which by itself lowers this"
        patterns = (pattern_of_weights(each) for each in self.checks if each.name == "weights")
        told = (evidence(check) for check in [self.lead, *grave][:most])
        doubt = None
        if not self.rejects:
            least = min(check.result.p_value or 1 for check in self.checks)
            test = f"adjusted p = {p_value(least, self.lead.alpha)}"
            doubt = f"By itself this would not reject the model ({test})"
        return sentences(*patterns, *told, cause * self.by_reciprocity, doubt)

    def _subject(self) -> tuple[str, str]:
        name, weighted = self.lead.name, self.lead.result.weighted
        if self.topic == "custom":
            return self.lead.title_in_sentence, "is"
        if ranks := self.lead.result.ranks:
            return self.lead.title_in_sentence, "is" if ranks == "nodes" or weighted else "are"
        if self.topic == "mixing" and weighted and self.lead.result.unit:
            return f"the typical weight by {self.lead.result.attribute}", "is"
        if self.topic == "mixing":
            return f"{'weighted ' * weighted}mixing by {self.lead.result.attribute or name}", "is"
        if self.lead.result.shape == "tail" and self.topic == "degrees":
            return "the degree tail", "is"
        if name in (*_PLAINEST, "motifs") and self.topic != "new closure":
            return self.lead.title_in_sentence, "are" if name.endswith("s") else "is"
        return _SUBJECTS[self.topic]


def degenerate(model: ModelResult) -> bool:
    """Its replicates may be a chain that was stopped early, and so they test nothing."""
    return any(diagnosis.kind == "degenerate" for diagnosis in model.diagnoses)


def envelope_checks(model: ModelResult, alpha: float) -> list[EnvelopeCheck]:
    # With too few replicates no network can be ruled out, so the envelope always holds this one.
    untested = degenerate(model) or 1 / (model.replicates + 1) > alpha
    return [
        EnvelopeCheck(name, replace(result, p_value=None) if untested else result, alpha)
        for name, result in model.statistics.items()
        if result.x
    ]


def findings_of(model: ModelResult, alpha: float) -> list[Finding]:
    """The gravest grade first; within a grade, causes ahead of symptoms, each by size."""
    stories: dict[str, list[EnvelopeCheck]] = {}
    misfits = [check for check in envelope_checks(model, alpha) if check.misfit]
    if any(each.result.topic == "turnover" for each in misfits):
        # With a wrong number of new ties, any count of them is off too, whatever their place.
        misfits = [each for each in misfits if each.result.topic not in ("new closure", "return")]
    returned = any(each.result.topic == "reciprocity" and each.direction > 0 for each in misfits)
    lowered = [x for x in misfits if returned and x.name in _UNDIRECTED and x.direction < 0]
    for check in misfits:
        if not any(check is each for each in lowered):
            topic = check.result.topic
            apart = check.name if topic in ("mixing", "custom") else ""
            stories.setdefault(f"{topic} {apart}", []).append(check)
    findings = [Finding(sorted(story, key=_evidence_order)) for story in stories.values()]
    findings += [Finding(sorted(lowered, key=_evidence_order), True)] if lowered else []
    return sorted(findings, key=_finding_order)


def decisive_findings(model: ModelResult, alpha: float) -> list[Finding]:
    """The findings as told by only the statistics that would each reject the model."""
    found = [
        Finding([check for check in each.checks if check.rejects], each.by_reciprocity)
        for each in findings_of(model, alpha)
        if each.rejects
    ]
    return sorted(found, key=_finding_order)


def _finding_order(finding: Finding) -> tuple[int, bool, bool, float]:
    basic = "density", "turnover", "weight total", "weights"
    first = finding.topic in basic or finding.lead.impossible
    symptom = finding.topic in SYMPTOMS or finding.by_reciprocity
    return -finding.grade, not first, symptom, -finding.size


def _evidence_order(check: EnvelopeCheck) -> tuple[int, int, bool, bool, float]:
    plainness = _PLAINEST.index(check.name) if check.name in _PLAINEST else len(_PLAINEST)
    shape = check.result.shape
    return (
        -check.grade,
        plainness,
        shape != "tail",
        shape in ("distribution", "classes"),
        -check.size,
    )
