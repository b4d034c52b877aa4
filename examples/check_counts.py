"""Check models of counts: how often do two characters of Les Misérables share a chapter?

Usage: python check_counts.py [FOLDER]
"""

import sys
from pathlib import Path

import networkx as nx

import gofreport

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
folder.mkdir(parents=True, exist_ok=True)

# Each edge's "weight" is its count. Each model allows for one more thing than the last.
models = {
    "Busy characters": "beta:weights=poisson",
    "With varied counts": "beta:weights=negbin",
    "With circles too": "dcsbm:weights=negbin",
}
report = gofreport.check(nx.les_miserables_graph(), models, replicates=199)
print(report)
report.save(folder / "counts.html")
report.plot("weights", model="Busy characters").figure.savefig(folder / "rootogram.pdf")
