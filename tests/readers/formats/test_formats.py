import gzip
import io
import pickle
import zipfile

import igraph
import networkx as nx
import numpy as np
import openpyxl
import pytest
from scipy import io as scipy_io
from scipy import sparse

from gofreport.core.errors import InputError
from gofreport.readers import as_network, attribute, read_network
from tests.readers.samples import GML, GRAPHML, NAMED, NUMBERED, PAJEK, edges


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("format", NAMED)
def test_every_format_gives_the_same_network(write, format, ending):
    network = read_network(write(NAMED[format].replace("\n", ending)))
    assert (network.kind, network.names) == ("undirected", tuple("abcde"))
    assert edges(network) == {("a", "b"), ("b", "c"), ("c", "d")}
    assert network.missing_count == 0
    assert "label" not in network.attributes


@pytest.mark.parametrize("format", NUMBERED)
def test_unlabelled_nodes_count_from_one(write, format):
    network = read_network(write(NUMBERED[format]))
    assert (network.kind, network.nodes) == ("undirected", list("12345"))
    assert edges(network) == {("1", "2"), ("2", "3"), ("3", "4")}
    assert network.reading.repeats_merged == network.missing_count == 0


def test_attributes_do_not_depend_on_the_format(write):
    table = write("ID;Age\na;1,0\nb;2\nc;2,50\nd;NA\ne;1\n")
    for network in (
        read_network(write(GML)),
        read_network(write(GRAPHML)),
        read_network(write("a b\nb c\nc d\n"), table),
    ):
        assert attribute(network, "age") == ("1", "2", "2.5", "", "1")
    with pytest.raises(InputError, match="Choose from 'Age'"):
        attribute(network, "height")


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("writer", [nx.write_gml, nx.write_graphml, nx.write_gexf, nx.write_pajek])
def test_files_that_networkx_writes(tmp_path, writer, directed):
    graph = nx.gnp_random_graph(20, 0.1, seed=1, directed=directed)
    graph = nx.relabel_nodes(graph, lambda i: f"Zoë & <{i}>")
    nx.set_node_attributes(graph, {node: "xy"[i % 2] for i, node in enumerate(graph)}, "group")
    writer(graph, tmp_path / "graph")
    network, original = read_network(tmp_path / "graph"), as_network(graph)
    assert network.fingerprint == original.fingerprint
    assert network.nodes == list(graph)
    assert network.attributes == original.attributes


@pytest.mark.parametrize("format", ["gml", "graphml", "ncol"])
def test_files_that_igraph_writes(tmp_path, format):
    graph = igraph.Graph.Formula("ann-bob, bob-cy, cy-dee")
    graph.es["weight"] = [1, 2, 3]
    graph.write(str(tmp_path / "graph"), format)
    assert edges(read_network(tmp_path / "graph")) == {("ann", "bob"), ("bob", "cy"), ("cy", "dee")}


def test_numeric_files_keep_rows_as_senders(tmp_path):
    matrix = np.random.default_rng(0).random((6, 6)) < 0.3
    np.fill_diagonal(matrix, False)
    np.save(tmp_path / "a.npy", matrix)
    np.savez_compressed(tmp_path / "b.npz", matrix)
    sparse.save_npz(tmp_path / "c.npz", sparse.csc_array(matrix))
    scipy_io.mmwrite(tmp_path / "d.mtx", sparse.coo_array(matrix.astype(float)))
    scipy_io.mmwrite(tmp_path / "e.mtx", matrix.astype(float))
    for path in tmp_path.iterdir():
        assert np.array_equal(read_network(path).to_numpy(), matrix)


def test_packed_files_and_lying_suffixes(write):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("x.gml", GML)
    for content in (gzip.compress(GML.encode()), archive.getvalue(), GRAPHML.encode("utf-16")):
        assert read_network(write(content, "network.csv")).edge_count == 3


def test_workbook_with_edges_and_nodes_on_two_sheets(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    for title, rows in {
        "Nodes": [["id", "class"], [1, 7.0], [2, 8], ["007", 7], [4, None]],
        "Edges": [["Survey"], [], [None, "From", "To"], [None, 1.0, 2], [None, 2, "007"]],
    }.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path := tmp_path / "survey.xlsx")
    network = read_network(path, nodes=path)
    assert edges(network) == {("1", "2"), ("007", "2")}
    assert network.attributes == {"class": ("7", "7", "8", "")}
    book["Edges"].title = "Wave 1"
    book.save(path)
    with pytest.raises(InputError, match="--relation 'Wave 1'"):
        read_network(path)
    assert edges(read_network(path, relation="wave 1")) == edges(network)


def test_mixed_directions_become_arcs_both_ways(write):
    network = read_network(write(PAJEK + "*Arcs\n1 2\n*Edges\n2 3\n"))
    assert edges(network) == {("a", "b"), ("b", "c"), ("c", "b")}


@pytest.mark.parametrize(
    "text",
    [
        "*Vertices 5 2\n1 a\n2 b\n3 x\n4 y\n5 z\n*Edges\n1 3\n4 1\n2 4\n",
        "*Vertices 5 2\n1 a\n2 b\n3 x\n4 y\n5 z\n*Matrix\n1 1 0\n0 1 0\n",
        "dl nr=2, nc=3\nrow labels:\na b\ncolumn labels:\nx y z\ndata:\n1 1 0\n0 1 0\n",
        "dl nr=2 nc=3 format=edgelist2\nrow labels:\na b\ncol labels:\nx y z\ndata:\n1 1\n1 2\n2 2",
        ",x,y,z\na,1,1,0\nb,0,1,0\n",
        ",x,y,z\na,2,5,0\nb,0,1,0\n",
        "person,x,y,z\na,1,1,0\nb,0,1,0\n",
    ],
)
def test_two_mode_files(write, text):
    network = read_network(write(text))
    assert (network.names, network.rows) == (tuple("abxyz"), 2)
    assert edges(network) == {("a", "x"), ("a", "y"), ("b", "y")}


def test_repeated_labels_leave_the_ids_as_names(write):
    network = read_network(write(GML.replace('"b"', '"a"')))
    assert network.names == tuple("12345")
    assert network.attributes["label"] == tuple("aacde")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (pickle.dumps([1]), "pickle"),
        (GML[:-4], "ends in the middle"),
        (GML.replace("target 4", "target 9"), "does not declare: '9'"),
        (GML + GML, "2 graphs"),
        (GRAPHML[:-20], "XML is damaged"),
        (PAJEK + "*Edges\n0 1\n", "from 1 to 5"),
        ("dl n=2 nm=2\ndata:\n0 1 1 0 0 1 1 0", "2 matrices"),
        ("dl n=3\ndata:\n0 1 1 0", "calls for 9"),
        (NUMBERED["market"][:-4], "declares 3 entries"),
        ('{"nodes": []}', "JSON"),
        (gzip.compress(GML.encode())[:-9], "gzip file is damaged"),
        ("", "no rows"),
    ],
    ids=lambda value: value if len(value) < 25 and isinstance(value, str) else "",
)
def test_unreadable_files_name_the_cause(write, content, message):
    with pytest.raises(InputError, match=message):
        read_network(write(content))


def test_arrays_of_objects_are_not_unpickled(tmp_path):
    np.save(tmp_path / "a.npy", np.array([[0, 1], [1, 0]], object))
    with pytest.raises(InputError, match="allow_pickle"):
        read_network(tmp_path / "a.npy")


def test_absent_file_and_folder(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv: There is no such file"):
        read_network(tmp_path / "gone.csv")
    with pytest.raises(InputError, match="is a folder"):
        read_network(tmp_path)
