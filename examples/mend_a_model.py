"""Mend a model of Zachary's karate club, one finding at a time.

Usage: python mend_a_model.py [FOLDER]
"""

import sys
from pathlib import Path

import networkx as nx

import gofreport

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
folder.mkdir(parents=True, exist_ok=True)
club = nx.karate_club_graph()

report = gofreport.check(
    club,
    {
        # Every pair is alike. The report finds two hubs that this cannot explain.
        "Equal chances": "er",
        # Each member gets an effect. The degrees are right now, but the factions keep apart.
        "Sociability": "beta",
        # Add the factions. What is left is for the report to say.
        "Sociability and faction": "dcsbm:by=club",
    },
).titled("Three models of Zachary's karate club")
print(report)

for name in ("karate.html", "karate.pdf"):
    try:
        report.save(folder / name)
        print("Wrote", folder / name)
    except gofreport.InputError as error:  # as when Pango, which the PDF needs, is missing
        print(error, file=sys.stderr)
