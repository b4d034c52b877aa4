"""Three waves of friendships, in which friends of friends tend to meet.

Usage: python check_waves.py [FOLDER]
"""

import sys
from pathlib import Path

import networkx as nx
import numpy as np

import gofreport


def friends_of_friends(previous, rng):
    """A year on, most ties remain, and each shared friend makes a new one likelier."""
    later = nx.create_empty_copy(previous)
    later.add_edges_from(edge for edge in previous.edges if rng.random() < 0.65)
    later.add_edges_from(
        (one, other)
        for one, other in nx.non_edges(previous)
        if rng.random() < 0.01 + 0.07 * len(previous[one].keys() & previous[other].keys())
    )
    return later


folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
folder.mkdir(parents=True, exist_ok=True)
rng, years = np.random.default_rng(0), [nx.gnm_random_graph(60, 120, seed=0)]
for leaver in (7, 31):
    years.append(friends_of_friends(years[-1], rng))
    years[-1].remove_node(leaver)

report = gofreport.check(
    gofreport.Waves(years),
    {
        # Each year is drawn afresh, so far too few ties last.
        "No memory": "er",
        # One rate for keeping a tie and one for forming it. New ties close too few triangles.
        "Two rates": "memory:er",
        # Your own model is a function from one wave to the next.
        "Friends of friends": friends_of_friends,
    },
    replicates=199,
).titled("Three years of friendships")
print(report)
report.save(folder / "waves.html")
print("Wrote", folder / "waves.html")
