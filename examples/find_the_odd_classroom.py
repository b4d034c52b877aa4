"""Thirty classrooms follow one rule of friendship, but one has split in two. Which?

Usage: python find_the_odd_classroom.py [FOLDER]
"""

import sys
from pathlib import Path

import networkx as nx
import numpy as np

import gofreport

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
folder.mkdir(parents=True, exist_ok=True)
rng = np.random.default_rng(0)


def classroom(size: int, split: bool) -> nx.Graph:
    """Pupils of one sex are likelier friends, and a split class has two camps besides."""
    sex, camp = rng.choice(["girl", "boy"], size), np.arange(size) % 2
    chances = np.where(sex[:, None] == sex, 0.4, 0.15)
    if split:
        chances *= np.where(camp[:, None] == camp, 2.2, 0.05)
    graph = nx.from_numpy_array(np.triu(rng.random((size, size)) < chances, 1), edge_attr=None)
    nx.set_node_attributes(graph, dict(enumerate(sex)), "sex")
    return graph


rooms = {f"Room {room}": classroom(rng.integers(26, 34), room == 17) for room in range(1, 31)}
report = gofreport.check(gofreport.Collection(rooms), ["er", "logit:match=sex"], replicates=199)
print(report)
for room in report["logit:match=sex"].by_network[:3]:
    print(f"{room.label}: p = {room.p_value}, or {room.adjusted_p_value} allowing for the others")
report.save(folder / "classrooms.html")
