"""Random reports, whose printed sentences are parsed and held against their JSON and their graph.

Nothing here uses the code that words them. GOFREPORT_RANDOM_REPORTS sets how many are drawn.
"""

import math
import os
import re
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from scipy.special import expit

import gofreport
from gofreport.report.blocks import Chart, unwrapped
from gofreport.report.findings.summary import cards
from gofreport.report.output.page import sections_of

REPORTS = int(os.environ.get("GOFREPORT_RANDOM_REPORTS", "40"))
N = r"(No|none|−?[\d,.]+(?:e-\d+)?%?)"
DEGREE, NODE = r"(?P<way>in-|out-|)degree", r"(?P<side>row |column |)node"
HAS, AT = "ha(?:s|ve)", r"(?:about )?(?P<x>[\d,]+)"
# How each statistic's observed value is told. The first unnamed group is that value.
TOLD = {
    "edges": f"{N} edges? observed",
    "triangles": f"{N} triangles? observed",
    "four_cycles": f"{N} four-cycles? observed",
    "mutual_dyads": f"{N} mutual pairs? observed",
    "clustering": f"The observed clustering is {N}",
    "transitivity": f"The observed directed transitivity is {N}",
    "assortativity": f"The observed degree assortativity is {N}",
    "{}degree": f"{N} {NODE}s? {HAS} {DEGREE} {AT}",
    "{}degree_tail": f"{N}(?: of)? {NODE}s have {DEGREE} {AT} or more",
    "largest_{}degrees": rf"The (?:(?P<x>\d+)\w\w )?largest {DEGREE}(?: of a {NODE})? is {N}",
    "geodesics": rf"{N} pairs? (?:is|are) (?:at distance )?(?P<x>\d+|unreachable)",
    "shared_partners": rf"{N} (?:edge|pair)s? {HAS} (?P<x>no|\d+) shared partners?",
    "components": f"{N} (?:nodes? (?:is|are) isolated|components? {HAS} {AT} nodes?)",
    "cores": f"{N} nodes? {HAS} core number {AT}",
    "residual_eigenvalue": rf"The (?:(?P<x>\w+est) residual eigen|observed residual singular )"
    f"value is {N}",
    "laplacian_spectrum": f"The scaled Laplacian eigenvalue at rank {AT} is {N}",
    "normalised_spectrum": f"The normalised Laplacian eigenvalue at rank {AT} is {N}",
    "triad_census": rf"{N} triads? (?:is|are) of type (?P<x>\w+)",
    "motifs": f"Share of sets of four at motif (?P<x>[^:]+): {N} observed",
    "mixing:team": f"{N} edges? (?:joins? two nodes|(?:joins?|runs? from) a node) with team "
    "“(?P<x>[^”]+)”(?: to one with “(?P<y>[^”]+)”)?",
    "giant": f"giant is {N}",
}
RANGE = (
    r"; (?P<given>given the fitted terms, )?(?P<who>the model|the envelope|m\d) "
    rf"(?P<verb>gives|expects|holds) (?P<low>{N})(?: to (?P<high>{N}))?\.(?: |$)"
)
SHARES = "degree_tail", "clustering", "transitivity", "motifs", "laplacian_spectrum"


def giant(graph):
    return max(map(len, nx.connected_components(graph.to_undirected())))


def random_case(rng):
    size, kind = rng.integers(8, 45), rng.choice(["undirected", "directed", "bipartite"])
    team, effects = rng.integers(rng.integers(2, 4), size=size), rng.normal(0, rng.random(), size)
    log_odds = effects[:, None] + effects + rng.normal(0.5, 1.5) * (team[:, None] == team)
    chances = expit(log_odds + rng.uniform(-3.5, -0.5))
    sides, hubs = np.arange(size) >= size // 3, rng.random() < 0.2
    empty = nx.DiGraph() if kind == "directed" else nx.Graph()
    for node in range(size):
        empty.add_node(node, team="abc"[team[node]])
    pairs = ~np.eye(size, dtype=bool) if kind == "directed" else np.tri(size, k=-1, dtype=bool).T
    if kind == "bipartite":
        nx.set_node_attributes(empty, dict(enumerate(sides.astype(int).tolist())), "bipartite")
        pairs &= sides[:, None] != sides

    def sample(rng, scale=1.0):
        graph = empty.copy()
        graph.add_edges_from(
            np.argwhere(pairs & (rng.random(pairs.shape) < scale * chances)).tolist()
        )
        return graph

    graph = sample(rng)
    graph.add_edges_from(np.argwhere(pairs)[: size * hubs + 2].tolist())
    if kind != "bipartite" and rng.random() < 0.4:
        closing = [(a, c) for a, b in graph.edges for c in graph[b] if a != c]
        graph.add_edges_from(pair for pair in closing if rng.random() < 0.2)
    scale = rng.choice([1, 1, 0.5, 1.5])
    quiet = gofreport.Fit("partial", sample=None, silent_on={"mixing": "No claim."}, odds=(
        gofreport.EdgeOdds.of_blocks(np.zeros(size, int), np.array([[chances.mean()]]))
    ))  # fmt: skip
    supplied = [lambda rng: sample(rng, scale), [sample(rng) for _ in range(39)], quiet]
    families = ["er", "beta", "sbm:by=team", "dcsbm:by=team", "logit:match=team", "sbm:k=1"]
    pool = [*families, *supplied, "posterior:er", "sbm:k=2", "dcsbm", "latent", "graphon"]
    chosen = rng.choice(len(pool), rng.integers(1, 4), replace=False)
    if rng.random() < 0.3:  # some nodes did not answer, and a few other pairs are unknown
        unknown = (rng.random((size, 1)) < 0.1) | (rng.random(pairs.shape) < 0.05)
        graph.graph["missing"] = np.argwhere(pairs & unknown).tolist()
        graph.remove_edges_from(graph.graph["missing"])
    return graph, {f"m{at}": pool[each] for at, each in enumerate(chosen)}


def with_missing_pairs(graph):
    marked = graph.copy()
    marked.add_edges_from(graph.graph.get("missing", ()), na=True)
    return marked


def random_report(seed):
    rng = np.random.default_rng(seed)
    graph, models = random_case(rng)
    references = ["auto", "auto", "adjusted", "fitted"]
    if all(isinstance(model, str) and "posterior" not in model for model in models.values()):
        references.append("refit")
    report = gofreport.check(
        with_missing_pairs(graph),
        models,
        int(rng.choice([9, 19, 39, 39, 59])),
        seed,
        statistics=["default", *([giant, "motifs"] if rng.random() < 0.2 else [])],
        alpha=rng.choice([0.05, 0.05, 0.1]),
        reference=rng.choice(references),
        cv=rng.choice(["latin", "random", "none"], p=[0.5, 0.3, 0.2]),
        calibration_test=rng.random() < 0.1,
        spectral_fit=False,
        jobs=1,
    )
    return graph, report


def value_of(text):
    text = text.replace(",", "").replace("−", "-")
    return 0.0 if text in ("No", "none", "no") else float(text.rstrip("%")) / 100 ** ("%" in text)


def assert_printed(text, value):
    """Equal to half a unit of the last digit shown, and exactly if that is 0."""
    digits, _, power = text.rstrip("%").partition("e")
    unit = 10.0 ** (int(power or 0) - len(digits.partition(".")[2])) / 100 ** ("%" in text)
    assert abs(value_of(text) - float(value)) <= 0.5001 * unit * bool(value_of(text)), (text, value)


def most_possible(name, x, graph, edges):
    nodes, sides = len(graph), Counter(nx.get_node_attributes(graph, "bipartite").values())
    own = sides[0] if "row" in name else sides[1] if "column" in name else nodes
    pairs = sides[0] * sides[1] if sides else math.comb(nodes, 2) * (1 + graph.is_directed())
    if name.endswith(SHARES) or name == "assortativity":
        return 1
    if name.startswith("largest"):
        return nodes - own if sides else nodes - 1
    if name.endswith("degree") or name in ("cores", "giant"):
        return own
    if name == "components":
        return nodes // max(x, 1)
    if name.startswith("mixing") or name == "shared_partners":
        return math.comb(nodes, 2) if sides and name == "shared_partners" else edges or pairs
    return {
        "edges": pairs,
        "mutual_dyads": pairs // 2,
        "geodesics": math.comb(nodes, 2) * (1 + graph.is_directed()),
        "normalised_spectrum": 2 + 1e-9,
        "triangles": math.comb(nodes, 3),
        "triad_census": math.comb(nodes, 3),
    }.get(name, math.inf)


def assert_ranges_are_possible(graph, model):
    keeps_edges = model["reference"] == "conditional" or model["reference"] == "adjusted"
    for name, curve in model["statistics"].items():
        least = {"assortativity": -1, "residual_eigenvalue": -math.inf}.get(name, 0)
        bands = [curve[end] for end in ("lower", "pointwise_lower", "pointwise_upper", "upper")]
        whole_bands = [*bands, *(curve["raw"][end] for end in ("lower", "upper") if curve["raw"])]
        fitted_edges = keeps_edges and model["statistics"]["edges"]["role"] == "fitted"
        edges = graph.number_of_edges() * (fitted_edges and curve["given_fit"])
        for at, x in enumerate(curve["x"]):
            for band in [*bands, curve["mean"]]:
                most = most_possible(name, x, graph, edges)
                assert band[at] is None or least <= band[at] <= most, (name, x)
            if curve["counts"]:
                assert all(isinstance(band[at], int) for band in whole_bands), (name, x)
            if name.endswith("degree_tail") and model["labelled"]:
                nodes = most_possible(name.removesuffix("_tail"), x, graph, edges)
                assert all(round(band[at] * nodes, 6) % 1 == 0 for band in whole_bands), (name, x)
        assert bool(curve["raw"]) == curve["given_fit"]
        if model["reference"] in ("conditional", "fitted"):
            assert curve["given_fit"] == (model["reference"] == "conditional")


def point_told(name, match, model):
    side, way = (match.groupdict().get(key) or "" for key in ("side", "way"))
    curve = model["statistics"][name.format(re.sub("[ -]", "_", side + way))]
    x = match.groupdict().get("x")
    if curve["levels"]:
        return curve, curve["levels"].index([x, match["y"] or x])
    if curve["shape"] == "number":
        return curve, 0
    return curve, [str(each) for each in curve["x"]].index({None: "1", "no": "0"}.get(x, x))


def assert_evidence(text, models, own=None):
    """Every range in the text is parsed, and is that of the point that it names."""
    parsed = 0
    for name, told in TOLD.items():
        for match in re.finditer(rf"(?:^|(?<=\. )){told}{RANGE}", text):
            parsed += 1
            model = models.get(match["who"]) or own
            curve, at = point_told(name, match, model)
            named = set(match.re.groupindex.values())
            seen = next(match[i] for i in range(1, match.re.groups + 1) if i not in named)
            low, high = match["low"], match["high"] or match["low"]
            for printed, field in (seen, "observed"), (low, "lower"), (high, "upper"):
                assert_printed(printed, curve[field][at])
            assert (value_of(low) <= value_of(seen) <= value_of(high)) == (match["verb"] == "holds")
            assert bool(match["given"]) == curve["given_fit"]
            assert match["verb"] != "gives" or not curve["given_fit"]
    assert parsed == len(re.findall(r"; [^;.]*(?:gives|expects|holds) ", text)), text
    return parsed


def leaves(curve):
    points = zip(curve["observed"], curve["lower"], curve["upper"], strict=True)
    return any(low is not None and not low <= seen <= high for seen, low, high in points)


def names_in(text):
    return re.findall(r"\bm\d\b", text)


def assert_card(card, model, models, alpha):
    curves = model["statistics"].values()
    if found := re.match(r"p = ([\d.]+)", card.test):
        assert_printed(found[1], model["p_value"])
        assert card.verdict != ("not rejected" if float(found[1]) <= alpha else "rejected")
    if found := re.search(r"No misfit was found in (\d+)", card.meaning):
        tested = [each for each in curves if each["role"] != "fitted" and each["varies"]]
        assert len(tested) == int(found[1]) and not any(map(leaves, tested))
        assert all(what[1:] in card.meaning for what in model["not_checked"])
    for point in card.points:
        assert assert_evidence(point.evidence, models, model)
        subject, grade = re.fullmatch(
            r"(.+) (?:is|are) (\w+) off\.", point.finding.headline()
        ).groups()
        if curve := next(
            (c for c in curves if c["title"] == subject and c["shape"] == "number"), None
        ):
            small, large = sorted([curve["observed"][0], curve["mean"][0]])
            gap = 1 - small / large
            assert grade == ("far" if gap >= 0.5 else "clearly" if gap >= 0.1 else "slightly")
    if card.prediction:
        assert_prediction(card.prediction, model["prediction"], alpha)


def assert_prediction(text, prediction, alpha):
    assert text.startswith("Held-out" if prediction["held_out"] else "In-sample")
    if "infinite" in text:
        assert prediction["log_loss"] == "inf"
        return
    assert_printed(re.search(rf"log loss is {N}(?:, |\. )", text)[1], prediction["log_loss"])
    gain = 1 - prediction["log_loss"] / prediction["baseline"]["log_loss"]
    if found := re.search(f"{N} (better|worse) than a constant", text):
        assert_printed(found[1], gain if found[2] == "better" else -gain)
    assert "about that of a constant" not in text or abs(gain) < 0.005
    calibration = prediction["calibration"]
    for words, test, small in [
        ("miscalibrated beyond what estimation explains", "model_p_value", True),
        ("is within what estimation explains", "model_p_value", False),
        ("not be taken at face value", "p_value", True),
        ("No overall miscalibration was found", "p_value", False),
    ]:
        if found := re.search(rf"{words} \(p = ([\d.]+)\)", text):
            assert_printed(found[1], calibration[test])
            assert (float(found[1]) <= alpha) == small
    if found := re.search(f"given about {N} are linked {N} of", text):
        assert_printed(found[1], calibration["departure"]["forecast"])
        assert_printed(found[2], calibration["departure"]["frequency"])
    groups = calibration["groups"]
    off = [
        g
        for g in groups
        if g["lower"] is not None and not g["lower"] <= g["frequency"] <= g["upper"]
    ]
    found = re.search(r"off in (\d+) of (\d+) groups", text)
    assert (tuple(map(int, found.groups())) if found else (0, len(groups))) == (
        len(off),
        len(groups),
    )
    if found := re.search(f"is given {N}, and linked {N} of", text):
        assert found[1] != found[2]
        assert any(value_of(found[2]) == pytest.approx(g["frequency"], rel=0.05) for g in off)


def assert_statuses(chart, models, alpha):
    """Each model is placed once, and truly."""
    placed = []
    states = r"(\w+ off|marginal|within|at the edge|fitted|constant|undefined|not tested)"
    titles = " ".join(f"{panel.title} {panel.alt}" for panel in chart.panels)
    told = [(state, [name]) for name, state in re.findall(rf"(m\d) · {states}", titles)]
    told += [
        (s, names_in(who)) for s, who in re.findall(rf"(?i){states}: ([^.]+)\.", chart.finding)
    ]
    for state, names in ((state.capitalize(), names) for state, names in told):
        for name in names:
            placed.append(name)
            curve = models[name]["statistics"].get(chart.name)
            if state == "Not tested":
                assert (
                    curve is None
                    or models[name]["replicates"] + 1 < 1 / alpha
                    or degenerate(models[name])
                )
            elif state in ("Fitted", "Constant", "Undefined"):
                assert curve["role"] == "fitted" if state == "Fitted" else not curve["varies"]
            else:
                assert leaves(curve) == (state == "Marginal" or state.endswith("off"))
                assert state.endswith("off") or (curve["p_value"] <= alpha) == (
                    state == "At the edge"
                )
    assert sorted(placed) == sorted(models), chart.finding


def degenerate(model):
    return any(each["kind"] == "degenerate" for each in model["diagnoses"])


def assert_comparison(text, rows, models):
    verdicts = {name: model["verdict"] for name, model in models.items()}
    kept = re.search(r"Not rejected: ([^.]+)", text)
    assert names_in(kept[1] if kept else "") == [
        k for k, v in verdicts.items() if v == "not rejected"
    ]
    assert ("Every model is rejected" in text) == (set(verdicts.values()) == {"rejected"})
    for criteria, name in re.findall(r"(AIC and BIC both|AIC|BIC) prefers? (m\d)", text):
        for by in re.findall("[ab]ic", criteria.lower()):
            others = [row[by] for row in rows.values() if row[by] and row["name"] != name]
            assert rows[name][by] < min(others) - 1e-3
            assert len(others) == len(rows) - 1 or f"of the {len(others) + 1} that" in text
    for by, who in re.findall(r"([AB]IC) cannot separate ([^.(]+?)(?:, and [AB]|[.(])", text):
        assert np.ptp([rows[name][by.lower()] for name in names_in(who)]) < 0.1
    losses = {k: float(row["log_loss"]) for k, row in rows.items() if row["log_loss"] is not None}
    assert ("Only" in text) == (len(losses) == 1)
    if found := re.search(r"best predictor of held-out pairs[^.]* is (m\d)", text):
        others = [rows[name] for name in losses if name != found[1]]
        assert others and all(row["difference"] > row["standard_error"] for row in others)
    if found := re.search(r"is that of (m\d), but|of (m\d), which has the lowest", text):
        assert losses[found[1] or found[2]] == min(losses.values())
    if found := re.search(
        r"is (m\d): (the simplest|it is) within (one standard|2 nats)[^.]* (m\d)", text
    ):
        row, pairs = rows[found[1]], models[found[1]]["prediction"]["pairs"]
        assert row["difference"] <= (2 / pairs if found[3] == "2 nats" else row["standard_error"])
        if found[2] == "the simplest":
            own, other = (models[found[at]]["criteria"]["parameters"] for at in (1, 4))
            assert own <= other


@pytest.mark.parametrize("seed", range(REPORTS))
def test_every_sentence_is_true_of_the_numbers(seed):
    graph, report = random_report(seed)
    content, summary = report.to_dict(), " ".join(report.summary().split())
    models, alpha = (
        {each["name"]: each for each in content["models"]},
        content["audit"]["settings"]["alpha"],
    )
    assert re.search(rf"{len(graph)} nodes.*, {graph.number_of_edges():,} edges, ", summary)
    missing = len(graph.graph.get("missing", ()))
    assert re.findall(r"([\d,]+) missing pair", summary)[:1] == [f"{missing:,}"] * bool(missing)
    sections = sections_of(report.results)
    before_audit = [each for each in sections if each.title != "Audit"]
    assert not re.findall(r"MCB|DSC|Lanczos|flatter", repr(before_audit))
    for card, model in zip(cards(report.results), models.values(), strict=True):
        assert_ranges_are_possible(graph, model)
        assert_card(card, model, models, alpha)
    structure = next(each for each in sections if each.title == "Structure")
    for chart in (block for block in unwrapped(structure.blocks) if isinstance(block, Chart)):
        assert_evidence(chart.finding, models, models["m0"])
        if len(models) > 1:
            assert_statuses(chart, models, alpha)
            for panel in (panel for panel in chart.panels if panel.title):
                assert_evidence(panel.alt, models, models[names_in(panel.title)[0]])
    if len(models) > 1:
        rows = {row["name"]: row for row in content["comparison"]["standings"]}
        assert_comparison(" ".join(report.summary().split("\n\n")[-1].split()), rows, models)
    everything = {name for model in models.values() for name in model["statistics"]}
    for name, model in models.items():
        said = re.search(rf"For [^.]*{name}[^.]*, we (left out|computed none)", report.methods())
        assert bool(said) == bool(everything - set(model["statistics"]) and model["reference"])
