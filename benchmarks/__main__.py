"""python -m benchmarks [PART]...: measures, and rewrites the tables of docs/speed.md."""

from benchmarks import households, many_networks, peers, scaling, shares, weights
from validation.study import run_named

PARTS = {
    "peers": peers.replicate_times,
    "valued": peers.valued_times,
    "reports": peers.report_times,
    "households": households.table,
    "shares": shares.table,
    "cores": scaling.cores,
    "growth": scaling.growth,
    "collection": many_networks.table,
    "weights": weights.costs,
    "weights-memory": weights.memory,
}

if __name__ == "__main__":
    run_named("speed.md", PARTS)
