"""Prints the results of small checks that between them reach most kernels."""

import json

import networkx as nx
import numpy as np

import gofreport
from gofreport.models.families import label_draws
from gofreport.prediction import reliability
from gofreport.statistics import select

# These reach every step, and take long enough in plain Python.
label_draws.SWEEPS, reliability.FLIPS = 30, 39
cliques, sides = nx.barbell_graph(6, 1), nx.bipartite.random_graph(6, 8, 0.4, 0)
arcs = nx.gnp_random_graph(12, 0.3, 0, directed=True)
checks = [(cliques, "beta"), (arcs, "sbm:k=2"), (sides, "er"), (nx.complete_graph(5), "er")]
options = {"alpha": 0.1, "jobs": 1, "folds": 2, "calibration_test": False, "spectral_fit": False}
reports = [gofreport.check(*each, 9, **options) for each in checks]
# Enough nodes to overflow a byte.
wide = gofreport.as_network(nx.complete_multipartite_graph(1, 1, 300))
chosen = select(wide, ["components", "geodesics", "cores"], np.random.default_rng(0))
curves = [statistic.compute(wide, None).tolist() for statistic in chosen]
print(json.dumps([curves, [report.to_dict()["models"] for report in reports]]))
