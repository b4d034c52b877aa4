"""Whole jobs on published networks, beside the first release and R's ergm::gof."""

import shutil
import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import geometric_mean, median
from time import perf_counter

from benchmarks.inputs import published_file, scratch
from benchmarks.timed_jobs import CHECKOUT, Job, Version, first_release
from validation.study import markdown

ROUNDS, REPEATED_BELOW = 3, 10  # seconds
FITS = {
    "mesa": 'faux.mesa.high ~ edges + nodematch("Grade") + nodematch("Race") + gwesp(0.25, TRUE)',
    "desert": 'faux.desert.high ~ edges + mutual + nodematch("grade") + gwesp(0.1, TRUE)',
}
R_FIT = """
suppressMessages(library(ergm))
data(faux.mesa.high, faux.desert.high)
set.seed(1)
saveRDS(ergm({}, eval.loglik = FALSE), "{}.rds")
write.csv(as.data.frame(faux.mesa.high)[1:2], "mesa.csv", row.names = FALSE)
nodes <- as.data.frame(faux.mesa.high, unit = "vertices")
write.csv(cbind(id = 1:205, nodes[c("Grade", "Race", "Sex")]), "nodes.csv", row.names = FALSE)
"""
R_GOF = """
suppressMessages(library(ergm))
fit <- readRDS("{}.rds")
pdf("gof.pdf")
cat(system.time(plot(gof(fit)))[[3]])
"""


def _r(code: str) -> str:
    if not shutil.which("Rscript"):
        sys.exit("This needs R with ergm.")
    command = ["Rscript", "-e", code.strip().replace("\n", "; ")]
    return subprocess.run(command, cwd=scratch(), capture_output=True, check=True).stdout.decode()


@cache
def _fit(name: str) -> str:
    _r(R_FIT.format(FITS[name], name))
    return f"ergm:{scratch() / name}.rds"


def _export(version: Version) -> Job:
    """Each version exports the report that it made itself."""
    saved = str(scratch() / f"karate-{version.root.name}.json")
    if not Path(saved).exists():
        version.python(Job([], f"gofreport.check(networkx.karate_club_graph()).save({saved!r})"))
    code = f"gofreport.load_report({saved!r}).export('paper')"
    return Job(["render", saved, "--export", "paper"], code)


def _jobs(version: Version) -> dict[str, Job]:
    dolphins, airlines = published_file("soc-dolphins.mtx"), published_file("airlines.graphml")
    gwesp, nodes = _fit("mesa"), str(scratch() / "nodes.csv")
    logit = "logit:match=Grade+Race+Sex,factor=Grade"
    return {
        "First check after installing, 62 nodes": replace(
            Job.check(dolphins), code=None, first_run=True
        ),
        "`inspect`, 62 nodes": Job(["inspect", str(dolphins)]),
        "Default check of 62 nodes, to PDF": Job.check(dolphins, output="fit.pdf"),
        "`logit`, faux.mesa.high": Job.check(scratch() / "mesa.csv", logit, nodes=nodes),
        "An ERGM with gwesp on the same": Job.check(None, gwesp),
        "`beta`, airlines, 99 replicates": Job.check(airlines, "beta", replicates=99),
        "`average` of three models on the same": Job.check(
            airlines, "er", "beta", "dcsbm", "average", replicates=99
        ),
        "`latent`, Cora, folds alone": Job.check(
            published_file("cora.cites"), "latent", statistics="none", calibration_test=False
        ),
        "`graphon`, directed political blogs, 39 replicates": Job.check(
            published_file("polblogs.gml"), "graphon", replicates=39, directed=True
        ),
        "Export of a report on the karate club": _export(version),
    }


def table() -> str:
    versions, rows, ratios = (Version(first_release()), Version(CHECKOUT)), [], []
    jobs = [_jobs(each) for each in versions]
    for name, job in jobs[1].items():
        times: list[list[float]] = [[], []]
        for _ in range(ROUNDS):  # in turn, as the machine's pace drifts
            for version, own, seen in zip(versions, jobs, times, strict=True):
                if not seen or seen[0] < REPEATED_BELOW:
                    seen.append(version.command(own[name]))
        old, new = map(median, times)
        ratios.append(old / new)
        rows.append([name, f"{old:.1f} s", f"{new:.2f} s", f"{old / new:.1f}", "", ""])
        if job.code:
            old, new = (each.python(own[name]) for each, own in zip(versions, jobs, strict=True))
            rows[-1][-2:] = f"{new:.2f} s", f"{old / new:.1f}"
        print(*rows[-1], file=sys.stderr)
    rows.append(["**Geometric mean**", "", "", f"**{geometric_mean(ratios):.1f}**", "", ""])
    return markdown(["Job", "0.1.0", "Command", "Gain", "From Python", "Gain"], rows)


def against_gof() -> str:
    ours, rows = Version(CHECKOUT), []
    for name, formula in FITS.items():
        job, times = Job.check(None, _fit(name), output="fit.html"), []
        for _ in range(ROUNDS):
            started = perf_counter()
            inside = float(_r(R_GOF.format(name)))
            times.append([inside, perf_counter() - started, ours.command(job)])
        inside, whole, own = map(median, zip(*times, strict=True))
        peers = [f"{each:.1f} s ({own / each:.1f})" for each in (whole, inside)]
        rows.append([f"`{formula}`", f"{own:.1f} s", *peers])
    return markdown(["Fit", "gofreport", "`gof` as a script", "`gof` inside R"], rows)
