"""Waves with settings drawn at random."""

import networkx as nx
import numpy as np

from gofreport import as_network
from gofreport.core.series import on_all_nodes

KINDS = "undirected", "directed", "bipartite"


def random_graphs(rng, kind="undirected", count=3, absent=0.1, keep=0.6):
    """Ties persist, and nodes come and go. The even nodes are one side if it is bipartite."""
    size, density = int(rng.integers(40, 60)), rng.uniform(0.1, 0.2)
    nodes = np.arange(size)
    allowed = nodes[:, None] != nodes if kind == "directed" else nodes[:, None] < nodes
    allowed &= (nodes[:, None] % 2 != nodes % 2) | (kind != "bipartite")
    linked, graphs = rng.random((size, size)) < density, []
    for _ in range(count):
        graph = nx.DiGraph() if kind == "directed" else nx.Graph()
        for node in nodes.tolist():
            side = {"bipartite": node % 2} if kind == "bipartite" else {}
            graph.add_node(node, group="xyz"[node % 3], **side)
        graph.add_edges_from(np.argwhere(linked & allowed).tolist())
        graph.remove_nodes_from(nodes[rng.random(size) < absent].tolist())
        graphs.append(graph)
        chances = np.where(linked, keep, density * (1 - keep) / (1 - density))
        linked = rng.random((size, size)) < chances
    return graphs


def random_waves(*arguments, **options):
    return on_all_nodes([as_network(each) for each in random_graphs(*arguments, **options)])
