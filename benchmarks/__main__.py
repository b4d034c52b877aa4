"""python -m benchmarks [PART]...: measures, and rewrites the tables of docs/speed.md."""

from benchmarks import (
    cluster,
    features,
    households,
    jobs,
    many_networks,
    peers,
    scaling,
    shares,
    weights,
)
from validation.study import run_named

PARTS = {
    "jobs": jobs.table,
    "gof": jobs.against_gof,
    "features": features.table,
    "peers": peers.replicate_times,
    "valued": peers.valued_times,
    "reports": peers.report_times,
    "households": households.table,
    "shares": shares.table,
    "cores": scaling.cores,
    "growth": scaling.growth,
    "cluster": cluster.table,
    "collection": many_networks.table,
    "weights": weights.costs,
    "weights-memory": weights.memory,
}

if __name__ == "__main__":
    run_named("speed.md", PARTS)
