"""python -m benchmarks [PART]...: measures, and rewrites the tables of docs/speed.md."""

import sys

from benchmarks import peers, scaling
from validation.study import publish

PARTS = {
    "peers": peers.replicate_times,
    "reports": peers.report_times,
    "shares": scaling.shares,
    "cores": scaling.cores,
    "growth": scaling.growth,
}

if __name__ == "__main__":
    chosen = sys.argv[1:] or list(PARTS)
    if not set(chosen) <= set(PARTS):
        sys.exit(f"Choose from: {', '.join(PARTS)}.")
    for name in chosen:
        publish("speed.md", name, PARTS[name]())
