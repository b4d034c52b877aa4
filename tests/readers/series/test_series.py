"""The same waves and collections, in each of the forms that people save them in."""

import zipfile
from itertools import permutations
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gofreport import Collection, InputError, Waves, read_network
from gofreport.core.series import present

NAMES = ["ann", "bob", "cy", "dee", "eve", "flo", "gus"]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text.replace(" / ", "\n") + "\n")
    return name


def edges(series):
    return [
        {(each.names[i], each.names[j]) for i, j in zip(*each.edges, strict=True)}
        for each in series
    ]


def nodes(series):
    return [set(np.array(each.names)[present(each)]) for each in series]


def said(series):
    return " ".join(series.reading.assumptions)


def drawn(seed, count=3, directed=True):
    graphs = (nx.gnp_random_graph(7, 0.45, seed + k, directed) for k in range(count))
    return [nx.relabel_nodes(graph, dict(enumerate(NAMES))) for graph in graphs]


def long_frame(graphs, labels):
    rows = [(a, b, x) for x, graph in zip(labels, graphs, strict=True) for a, b in graph.edges]
    return pd.DataFrame(rows, columns=["source", "target", "wave"])


def saved_forms(graphs):
    """Each source, with the keywords that it needs."""
    labels = [f"w{k + 1}" for k in range(len(graphs))]
    stack = np.array([nx.to_numpy_array(graph, NAMES) for graph in graphs])
    matrices = [pd.DataFrame(each.astype(int), NAMES, NAMES) for each in stack]
    long = long_frame(graphs, labels).sample(frac=1, random_state=0)
    wide = pd.DataFrame(permutations(NAMES, 2), columns=["source", "target"])
    Path("folder").mkdir()
    with zipfile.ZipFile("all.zip", "w") as archive, pd.ExcelWriter("all.xlsx") as book:
        for label, graph, matrix in zip(labels, graphs, matrices, strict=True):
            wide[label] = [int(graph.has_edge(*pair)) for pair in permutations(NAMES, 2)]
            nx.write_graphml(graph, f"folder/{label}.graphml")
            archive.writestr(f"{label}.csv", matrix.to_csv())
            matrix.to_excel(book, sheet_name=label)
    long.to_csv("long.csv", index=False)
    long[["wave", "source", "target"]].to_csv("bare.txt", sep="\t", index=False, header=False)
    wide.to_csv("wide.csv", index=False)
    np.save("stack.npy", stack)
    np.savez("stack.npz", **dict(zip(labels, stack, strict=True)))
    np.savetxt("stack.txt", np.vstack(stack), "%d")
    write("labelled.csv", "\n".join(matrix.to_csv() for matrix in matrices))
    write("all.gml", "\n".join(line for graph in graphs for line in nx.generate_gml(graph)))
    header = f"DL N=7 NM={len(graphs)}\nLABELS:\n{','.join(NAMES)}\nDATA:\n"
    write("all.dl", header + Path("stack.txt").read_text())
    write("all.paj", "\n".join(x for g in graphs for x in ("*Network", *nx.generate_pajek(g))))
    named = ["folder", "all.zip", "all.xlsx", "wide.csv", "labelled.csv", "all.gml", "all.dl"]
    named += ["all.paj", sorted(Path("folder").iterdir()), wide, matrices, iter(graphs)]
    unnamed = ["stack.npy", "stack.npz", "stack.txt", stack, np.moveaxis(stack, 0, 2), list(stack)]
    return [
        *((source, {}) for source in named),
        *((source, {"nodes": NAMES}) for source in unnamed),
        *((source, {"split_by": "wave", "nodes": NAMES}) for source in ("long.csv", long)),
        ("bare.txt", {"split_by": 1, "nodes": NAMES}),
        ("wide.csv", {"columns": ["source", "target", *labels]}),
    ]


@pytest.mark.parametrize("kind", [Waves, Collection])
@pytest.mark.parametrize("directed", [True, False])
def test_every_form_gives_the_same_series(kind, directed):
    graphs = drawn(1, directed=directed)
    due = kind(graphs)
    assert [each.edge_count for each in due] == [graph.number_of_edges() for graph in graphs]
    for source, options in saved_forms(graphs):
        assert kind(source, **options).fingerprint == due.fingerprint, source


@given(st.lists(st.sets(st.sampled_from(NAMES[2:])), min_size=2, max_size=4), st.integers(0, 999))
def test_only_pairs_of_present_nodes_are_observed(leavers, seed):
    graphs = drawn(seed, len(leavers))
    for graph, gone in zip(graphs, leavers, strict=True):
        graph.remove_nodes_from(gone)
    waves = Waves(graphs)
    assert nodes(waves) == [set(graph) for graph in graphs]
    assert edges(waves) == [set(graph.edges) for graph in graphs]
    assert [each.pair_count for each in waves] == [len(g) * (len(g) - 1) for g in graphs]
    assert Waves(list(waves)).fingerprint == waves.fingerprint


def test_a_symmetric_wave_among_directed_ones_is_directed():
    lists = [write("a.csv", "from,to / a,b / b,a"), write("b.csv", "from,to / a,b / b,c / c,b")]
    assert [each.edge_count for each in Waves(lists)] == [2, 3]
    matrices = [np.array([[0, 1, 0], [back, 0, 0], [0, 0, 0]]) for back in (1, 0)]
    assert [(x.kind, x.edge_count) for x in Waves(matrices)] == [("directed", 2), ("directed", 1)]


LEAVING = "source,target,wave / a,b,1 / b,c,1 / c,d,1 / a,b,2 / a,c,2 / a,e,3 / b,c,3"


def test_a_node_without_ties_is_an_isolate_unless_it_is_said_to_be_absent():
    path = write("ties.csv", LEAVING)
    waves = Waves(path, split_by="wave")
    assert nodes(waves) == [set("abcde")] * 3
    assert "an isolate there, not absent. Cases: 4." in said(waves)
    assert nodes(Waves(path, split_by="wave", untied="absent")) == [
        *map(set, ["abcd", "abc", "abce"])
    ]


def test_a_node_table_says_who_is_in_each_wave_and_what_changed():
    rows = {
        1: "a,no / b,no / c,yes / d,no",
        2: "a,yes / b,no / c,yes / d,no",
        3: "a,yes / b,no / c,no / e,no",
    }
    lines = [f"{wave},{row}" for wave, text in rows.items() for row in text.split(" / ")]
    tables = [write(f"nodes/n{wave}.csv", f"id,smokes / {text}") for wave, text in rows.items()]
    one = write("all.csv", " / ".join(["Wave,id,smokes", *lines]))
    for table in (one, tables, "nodes", dict(zip("123", tables, strict=True))):
        waves = Waves(write("ties.csv", LEAVING), split_by="wave", nodes=table)
        assert nodes(waves) == [*map(set, ["abcd", "abcd", "abce"])]
        assert [each.attributes["smokes"][:3] for each in waves] == [
            ("no", "no", "yes"), ("yes", "no", "yes"), ("yes", "no", "no"),
        ]  # fmt: skip
        assert list(waves[0].attributes) == ["smokes"]
    with pytest.raises(InputError, match="Network 3: The node table lacks 'e'"):
        Waves("ties.csv", split_by="wave", nodes=[tables[0]] * 3)


def test_a_list_of_all_pairs_leaves_out_only_the_absent():
    path = write(
        "t.csv", "from,to,wave,tie / a,b,1,1 / a,c,1,0 / b,c,1,0 / a,b,2,0 / a,d,2,1 / b,d,2,0"
    )
    assert nodes(Waves(path, split_by="wave")) == [set("abc"), set("abd")]


def test_rsienas_codes_are_missing_pairs():
    first = write("w1.dat", "0 1 0 10 / 1 0 11 10 / NA 0 0 10 / 10 10 10 0")
    second = write("w2.dat", "0 1 0 1 / 0 0 1 0 / 0 0 0 0 / 1 0 0 0")
    waves = Waves([first, second])
    assert nodes(waves) == [set("123"), set("1234")]
    assert [(each.edge_count, each.pair_count) for each in waves] == [(2, 4), (4, 12)]
    assert Waves([first, second], missing=[10])[0].edge_count == 3
    with pytest.raises(InputError, match="far from the others: 9, 10, 11"):
        Waves([first, write("w3.dat", "0 1 0 9 / 0 0 1 0 / 0 0 0 0 / 1 0 0 0")])


def test_the_sides_of_bipartite_waves_may_share_names():
    path = write("t.csv", "person,club,year / 1,1,2001 / 2,1,2001 / 1,2,2002 / 3,1,2002")
    waves = Waves(path, split_by="year", bipartite=True)
    assert [each.to_numpy().tolist() for each in waves] == [
        [[1, 0], [1, 0], [0, 0]], [[0, 1], [0, 0], [1, 0]],
    ]  # fmt: skip


def test_weights_are_added_up_within_each_wave_alone():
    path = write("t.csv", "from,to,day / a,b,1 / b,a,1 / a,b,2 / a,b,2 / b,c,2")
    waves = Waves(path, split_by="day", weighted=True, directed=False)
    assert [each.edge_weights.tolist() for each in waves] == [[2], [2, 1]]


HOMES = "home,from,to / h10,1,2 / h2,1,2 / h2,2,3 / h1,1,3 / h1,2,NA"


def test_members_keep_their_own_nodes():
    homes = Collection(write("t.csv", HOMES), split_by="home", missing=["NA"])
    assert homes.labels == ("h1", "h2", "h10")
    assert nodes(homes) == [set("123"), set("123"), set("12")]
    people = [
        f"{home},{i},{i * age}"
        for home, age in (("h1", 1), ("h2", 2), ("h3", 3), ("h10", 4))
        for i in (1, 2, 3)
    ]
    table = write("people.csv", " / ".join(["home,person,age", *people]))
    homes = Collection("t.csv", split_by="home", missing=["NA"], nodes=table)
    assert [(x.size, x.edge_count, x.attributes["age"][0]) for x in homes] == [
        (3, 1, "1"), (3, 2, "2"), (3, 0, "3"), (3, 1, "4"),
    ]  # fmt: skip


def test_one_node_table_serves_members_that_share_no_node():
    files = [write("a.csv", "from,to / a,b / b,c"), write("b.csv", "from,to / x,y")]
    table = write("n.csv", "id,sex / a,f / b,m / c,f / x,m / y,m / z,f")
    found = Collection(files, nodes=table)
    assert [each.attributes["sex"] for each in found] == [("f", "m", "f"), ("m", "m")]
    assert "in no network were left out: 1" in said(found)


def test_nominations_are_split_too():
    rows = "wave,ego,friend1,friend2 / 1,a,b,c / 1,b,a, / 1,c,, / 2,a,b, / 2,b,c,a / 2,c,a,"
    waves = Waves(write("t.csv", rows), split_by="wave", layout="adjacency", directed=True)
    assert edges(waves) == [{*map(tuple, x.split())} for x in ("ab ac ba", "ab bc ba ca")]


def test_pair_covariates_may_change_between_waves():
    rows = [
        f"{a},{b},{wave},{wave * 10 + k}"
        for wave in (1, 2)
        for k, (a, b) in enumerate(["ab", "ac", "bc"])
    ]
    pairs = write("p.csv", " / ".join(["source,target,wave,km", *rows]))
    waves = Waves([nx.path_graph("abc")] * 2, pairs=pairs)
    assert [each.node_set.pair_tables["km"][1, 2] for each in waves] == [12, 22]


def test_tu_dataset_is_read_from_any_of_its_forms():
    files = {
        "A": "1, 2 / 2, 1 / 4, 5 / 5, 4 / 5, 6 / 6, 5",
        "graph_indicator": "1 / 1 / 1 / 2 / 2 / 2",
    }
    files |= {"node_labels": "0 / 0 / 1 / 2 / 0 / 0", "graph_labels": "1 / -1"}
    paths = [write(f"X/X_{end}.txt", text) for end, text in files.items()]
    with zipfile.ZipFile("X.zip", "w") as archive:
        for path in paths:
            archive.write(path)
    for source in (paths[0], paths[1::-1], paths, "X", "X.zip"):
        found = Collection(source)
        assert edges(found) == [{("1", "2")}, {("4", "5"), ("5", "6")}]
        assert [each.attributes["node_label"] for each in found] == [tuple("001"), tuple("200")]
    with pytest.raises(InputError, match=r"holds several networks.*--collection"):
        read_network(paths[0])
    assert read_network(paths[0], layout="edges").edge_count == 3
    write(paths[0], "3, 4")
    with pytest.raises(InputError, match="from 3 to 4 joins two graphs"):
        Collection("X")


def test_files_keep_their_order_unless_a_shell_scrambled_it():
    paths = {k: write(f"w/w{k}.csv", f"from,to / a,b / a,n{k}") for k in (1, 2, 10)}
    assert Waves([paths[10], paths[1], paths[2]]).labels == ("w10", "w1", "w2")
    assert Waves(sorted(paths.values())).labels == Waves("w").labels == ("w1", "w2", "w10")


def test_numbered_columns_are_waves_in_the_order_of_their_numbers():
    path = write("t.csv", "from,to,t10,t2,t1 / a,b,1,1,1 / a,c,1,1,0 / b,c,1,0,0")
    assert [each.edge_count for each in Waves(path)] == [1, 2, 3]


def test_labels_that_name_nodes_become_numbers():
    stars = {ego: nx.star_graph([ego, f"{ego}1", f"{ego}2"]) for ego in ("ann", "bob")}
    files = [write(f"{ego}_net.csv", f"from,to / {ego},x / {ego},y") for ego in stars]
    for found in (Collection(stars), Collection(files)):
        assert found.labels == ("1", "2") and found.given_labels[0].startswith("ann")
        assert "ann" not in repr(found.reading)
    assert Collection(dict(zip(["7a", "7b"], stars.values(), strict=True))).labels == ("7a", "7b")


def test_what_was_assumed_does_not_grow_with_the_members():
    graphs = [nx.disjoint_union(nx.path_graph(3 + k), nx.path_graph(2)) for k in range(40)]
    kept = sum(range(3, 43))
    assert Collection(graphs, largest_component=True).reading.assumptions == (
        f"Only the largest connected component was kept: {kept} of {kept + 80} nodes.",
    )


PATH = nx.path_graph("abc")


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ([PATH, PATH], {}, "need --waves, .* or --collection"),
        (".", {}, "is a folder. Several networks need"),
        ("t.csv", {"split_by": "wave"}, "need --waves"),
        ("two.npz", {}, "(?s)holds 2 arrays.*all together, give --waves"),
        ([PATH, PATH], {"waves": True, "collection": True}, "not both"),
        ([PATH], {"waves": True}, "just one network"),
        ([], {"waves": True}, "at least two networks"),
        ([PATH, nx.path_graph("xyz")], {"waves": True}, "'1' has no node in common"),
        ([PATH, PATH, nx.path_graph("xyz")], {"waves": True}, "'3' has no node in common"),
        ([np.eye(3, k=1), np.eye(4, k=1)], {"waves": True}, "cannot be matched"),
        ([PATH, nx.DiGraph(PATH)], {"collection": True}, "'1' is undirected and '2' is directed"),
        ([PATH, np.eye(4, k=1)], {"collection": True}, "'2' is directed"),
        ([np.ones((2, 4)), PATH], {"collection": True}, "'1' is bipartite and '2' is undirected"),
        ([PATH, 7], {"collection": True}, "Network 2: This int is not a network"),
        ("t.csv", {"waves": True}, "(?s)what tells the networks apart.*--split-by wave"),
        ("t.csv", {"waves": True, "split_by": "year"}, "no column 'year'"),
        ("t.csv", {"waves": True, "split_by": "wave", "bin": 9}, "shorter --bin"),
        ("t.csv", {"waves": True, "bin": 2}, "needs --split-by"),
        ("gap.csv", {"waves": True, "split_by": "wave"}, "Line 9 has no value"),
        (["t.csv", "t.csv"], {"waves": True, "split_by": "wave"}, "for one table"),
        ([PATH, PATH], {"waves": True, "largest_component": True}, "depend on its ties"),
        ([PATH] * 501, {"waves": True}, "more than 500 waves"),
        (iter(lambda: PATH, None), {"collection": True}, "more than 10,000 networks"),
    ],
)
def test_bad_input_gets_a_clear_message(source, options, message):
    write("t.csv", LEAVING)
    write("gap.csv", LEAVING + " / a,c, / a,d,3")
    np.savez("two.npz", np.eye(3, k=1), np.eye(3, k=2))
    with pytest.raises(InputError, match=message):
        read_network(source, **options)


def test_the_published_series(networks):
    s50 = Waves(networks / "s50-waves.csv")
    assert (s50.size, [each.edge_count for each in s50]) == (50, [113, 116, 122])
    mutag = Collection(networks / "MUTAG_A.txt")
    assert (len(mutag), mutag.size, sum(each.edge_count for each in mutag)) == (188, 3371, 3721)
    path = networks / "detailed_list_of_contacts_Hospital.dat_.gz"
    rows = pd.read_csv(path, sep="\t", header=None)
    days = [
        {frozenset(map(str, x)) for x in zip(day[1], day[2], strict=True)}
        for _, day in rows.groupby(rows[0] // 86_400)
    ]
    ward = Waves(path, split_by=1, bin="1d")
    assert [{*map(frozenset, day)} for day in edges(ward)] == days
