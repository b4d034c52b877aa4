"""Weights come through every format as they were written."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

from gofreport import InputError, read_network
from gofreport.readers.questions import Question


def weights(network):
    ends = ("".join(network.names[i] for i in pair) for pair in zip(*network.edges, strict=True))
    return dict(zip(ends, network.edge_weights.tolist(), strict=True))


def as_matrix(save):
    return lambda graph, path: save(path, nx.to_numpy_array(graph))


WRITERS = {
    "a.gml": nx.write_gml,
    "a.graphml": nx.write_graphml,
    "a.gexf": nx.write_gexf,
    "a.net": nx.write_pajek,
    "a.edges": nx.write_edgelist,
    "a.txt": nx.write_weighted_edgelist,
    "a.json": lambda graph, path: path.write_text(
        json.dumps({"directed": graph.is_directed(), "edges": [*graph.edges(data="weight")]})
    ),
    "a.csv": lambda graph, path: nx.to_pandas_edgelist(graph).to_csv(path, index=False),
    "b.csv": lambda graph, path: nx.to_pandas_adjacency(graph).to_csv(path),
    "a.npy": as_matrix(np.save),
    "a.mtx": as_matrix(lambda path, matrix: io.mmwrite(path, sparse.coo_array(matrix))),
    "a.dl": as_matrix(lambda to, x: np.savetxt(to, x, header="dl n=10\ndata:", comments="")),
}


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("name", WRITERS)
def test_every_format_keeps_signed_and_fractional_weights(name, directed, tmp_path):
    rng = np.random.default_rng([len(name), directed])
    graph = nx.relabel_nodes(nx.gnp_random_graph(10, 0.6, rng, directed), "n{}".format)
    for *_, data in graph.edges(data=True):
        data["weight"] = float(rng.normal(2, 3))
    WRITERS[name](graph, tmp_path / name)
    network = read_network(tmp_path / name, nodes=None, weighted=True)
    order = np.argsort([int(each.lstrip("n")) for each in network.nodes])
    assert network.directed == directed
    assert np.allclose(network.to_numpy()[np.ix_(order, order)], nx.to_numpy_array(graph))
    assert network.reading.weights_ignored == 0


@pytest.mark.parametrize(
    ("rows", "options", "kind", "expected"),
    [
        ("a,b,2 a,b,3 b,c,1", {}, "undirected", {"ab": 5, "bc": 1}),
        ("a,b,2 b,a,2 b,c,4 c,b,4", {}, "undirected", {"ab": 2, "bc": 4}),
        ("a,b,2 b,a,2 b,c,1 b,c,3", {}, "undirected", {"ab": 2, "bc": 4}),
        ("a,b,2 b,a,2 b,c,4 c,b,5", {}, "directed", {"ab": 2, "ba": 2, "bc": 4, "cb": 5}),
        ("a,b,2 b,a,2 b,c,4 c,b,5", {"directed": False}, "undirected", {"ab": 4, "bc": 9}),
        ("a,b,2 b,c,0 c,d,-3 a,d,2 a,d,-2", {}, "undirected", {"ab": 2, "cd": -3}),
        ("a,b,2 a,b,2 b,c,3 a,a,7", {"min_weight": 4}, "undirected", {"ab": 4}),
        ("a,b,2 b,c,3 d,e,8", {"largest_component": True}, "undirected", {"ab": 2, "bc": 3}),
        ("a,x,2 a,x,1 b,x,5", {"bipartite": True}, "bipartite", {"ax": 3, "bx": 5}),
        ("a,b,5 b,a,5 b,c,7", {"weight": "none"}, "undirected", {"ab": 2, "bc": 1}),
        ('a,b,"1,234" b,c,"1,234,567"', {}, "undirected", {"ab": 1234, "bc": 1234567}),
        ('a,b,1.234 b,c,"2.000,5"', {}, "undirected", {"ab": 1234, "bc": 2000.5}),
    ],
)
def test_rows_become_one_weight_a_pair(write, rows, options, kind, expected):
    path = write("\n".join(["source,target,weight", *rows.split()]))
    network = read_network(path, weighted=True, **options)
    assert (network.kind, weights(network)) == (kind, expected)


def test_a_list_of_contacts_gives_counts(write):
    path = write("time,source,target\n20,a,b\n40,b,a\n40,b,c\n60,a,b\n")
    assert weights(read_network(path, weighted=True)) == {"ab": 3, "bc": 1}
    contacts = nx.MultiGraph(["ab", "ba", "bc", "ab"])
    assert weights(read_network(contacts, weighted=True)) == {"ab": 3, "bc": 1}


def test_unknown_weights_are_missing_pairs(write):
    frame = pd.DataFrame({"source": [*"abc"], "target": [*"bcd"], "weight": [2, None, 3]})
    coded = write("source,target,weight\na,b,2\nb,c,99\nb,c,1\nc,d,3\n")
    for source, missing in [
        (frame, None),
        (nx.from_pandas_edgelist(frame, edge_attr=True), None),
        (coded, 99),
    ]:
        network = read_network(source, weighted=True, missing=missing)
        assert (weights(network), network.missing_count) == ({"ab": 2, "cd": 3}, 1)


def test_an_undirected_source_read_as_directed_has_each_weight_both_ways():
    graph = nx.Graph([("a", "b", {"weight": 3})])
    assert weights(read_network(graph, directed=True, weighted=True)) == {"ab": 3, "ba": 3}


def test_the_user_chooses_among_columns_or_attributes():
    frame = pd.DataFrame({"source": [*"ab"], "target": [*"bc"], "km": [5, 6], "seats": [70, 80]})
    for source in (frame, nx.from_pandas_edgelist(frame, edge_attr=True)):
        with pytest.raises(Question, match=r"(?s)--weight km.*--weight seats"):
            read_network(source, weighted=True)
        assert weights(read_network(source, weight="seats")) == {"ab": 70, "bc": 80}
        assert read_network(source, weight="km", min_weight=6, weighted=False).edge_count == 1
        with pytest.raises(InputError, match=r"'seat'. Choose from .*'seats'"):
            read_network(source, weight="seat")
    assert weights(read_network(frame.drop(columns="km"), weighted=True)) == {"ab": 70, "bc": 80}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a b\nb c\n", "It has no weights"),
        ("a b\nb a\nb c\nc b\n", "It has no weights"),
        (",a,b\na,0,1\nb,1,0\n", "It has no weights"),
        ("source,target,weight\na,b,2\nb,c,inf\n", "'b' to 'c' is infinite. Correct it"),
        ("source,target,weight\na,b,2\nb,c,many\nc,d,1\n", "'b' to 'c', holds 'many'"),
        ('source,target,weight\na,b,2\nb,c,"1,234"\n', "decimals or thousands"),
        (",a,b\na,0,1.200\nb,3,0\n", "point could mark decimals or thousands"),
        ("*Vertices 2\n*Edges\n1 2 many\n", "'1' to '2' is 'many'"),
        (
            'graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 weight "x" ] ]',
            "'2' is 'x'",
        ),
    ],
)
def test_weights_that_cannot_be_had_are_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        read_network(write(text), weighted=True)


def test_a_network_gives_up_its_weights_and_gets_them_back_unless_it_was_changed():
    graph = nx.les_miserables_graph()
    ties, full = read_network(graph), read_network(graph, weighted=True)
    assert read_network(full) is full
    assert read_network(full, weighted=False).fingerprint == ties.fingerprint
    assert read_network(ties, weighted=True).fingerprint == full.fingerprint
    with pytest.raises(InputError, match="no weights"):
        read_network(ties.with_edges(*np.array(ties.edges)[:, :9]), weighted=True)


def test_weights_that_chose_the_edges_were_not_ignored():
    graph = nx.les_miserables_graph()
    assert read_network(graph).reading.weights_ignored == 157
    assert read_network(graph, min_weight=2).reading.weights_ignored == 0


def test_the_weights_are_no_covariate_of_themselves(write):
    path = write("source,target,flow,km\na,b,2,7\na,c,3,8\nb,c,4,9\n")
    assert list(read_network(path, weight="flow", pairs=path).node_set.pair_tables) == ["km"]


def test_a_misspelt_keyword_is_named():
    with pytest.raises(InputError, match="Did you mean 'weighted'"):
        read_network(nx.path_graph(3), weigthed=True)
