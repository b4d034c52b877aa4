import random

import pytest

from gofreport.core.errors import InputError
from gofreport.readers import read_network
from tests.readers.samples import edges

CLEAN = "source,target,weight\nJosé,Zoë,1.5\nZoë,Müller,2\nMüller,Bob,0\nBob,José,0.25\n"
BODY = CLEAN.partition("\n")[2]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        BODY,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " | "),
        CLEAN.replace(",", ";").replace(".", ","),
        "My ties\n" + CLEAN.replace(",", " ").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Ties, by month,\nExported,today\n\n" + CLEAN.replace("\n", ",\n,,,\n"),
        "Ties\n" + BODY,
        "0,1,2\n" + BODY,
        "# source, target, weight\n" + BODY,
        "SOURCE , Target ,Weight\n" + BODY,
        "who,whom,strength\n" + BODY,
        "```csv\n" + CLEAN + "```\n",
        CLEAN + CLEAN,
        CLEAN.replace("Zoë", "Zoe\u0308", 1),
        "\n".join(",".join(line.split(",")[::-1]) for line in CLEAN.splitlines()),
        '"","from","to","weight"\n' + "".join(f"{i},{r}\n" for i, r in enumerate(BODY.split())),
        "id,node1,node2,weight\n" + "".join(f"{i},{r}\n" for i, r in enumerate(BODY.split())),
        "from to weight\n"
        + "".join(f"{i} {r.replace(',', ' ')}\n" for i, r in enumerate(BODY.split())),
        "".join("{} {} {{'weight': {}}}\n".format(*row.split(",")) for row in BODY.split()),
    ],
    ids=lambda text: text[:20],
)
def test_an_edge_list_as_people_save_it(write, text):
    network = read_network(write(text), min_weight=1)
    assert network.names == ("Bob", "José", "Müller", "Zoë")
    assert edges(network) == {("José", "Zoë"), ("Müller", "Zoë")}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(write, encoding):
    assert read_network(write(CLEAN, encoding=encoding)).names == ("Bob", "José", "Müller", "Zoë")


@pytest.mark.parametrize("header", ["", "source,target\n"])
@pytest.mark.parametrize(
    "names",
    [
        ["007", "7", "7.5", "1e3"],
        ["NA", "null", "nan", "None"],
        ["#metoo", "#vote", "%20", "@you"],
        ["Ann Lee", "Bob de Wit", "Cy", "O'Neil"],
        ["start", "end", "from", "node"],
        ["100", "101", "102", "103"],
    ],
)
def test_names_stay_as_written(write, names, header):
    rows = "".join(f"{names[i - 1]},{names[i]}\n" for i in (1, 2, 3, 0))
    network = read_network(write(header + rows))
    assert (network.names, network.edge_count) == (tuple(sorted(names)), 4)


def test_ids_are_names_and_state_no_order(write):
    network = read_network(write("100 101\n101 102\n"))
    assert network.names == ("100", "101", "102")
    assert network.reading.node_order is network.node_set.stated_order is None


def test_loops_and_repeats_are_counted(write):
    network = read_network(write("a,b\nb,a\nb,c\nc,c\n"))
    assert edges(network) == {("a", "b"), ("b", "c")}
    assert (network.reading.repeats_merged, network.reading.loops_dropped) == (1, 1)


@pytest.mark.parametrize(
    ("text", "directed"),
    [
        ("a b\nb c\nc a\n", False),
        ("a b\nb a\nb c\nc b\n", False),
        ("a b\nb a\nb c\nc b\nc d\n", True),
        ("a b 1\nb a 0\nb c 1\nc b 0\n", True),
        (",a,b,c\na,0,1,0\nb,0,0,1\nc,1,0,0\n", True),
    ],
)
def test_an_assumed_direction_is_reported(write, text, directed):
    network = read_network(write(text))
    assert network.directed == directed
    assert any(f"Read as {network.kind}" in note for note in network.reading.assumptions)
    assert read_network(write(text), directed=not directed).directed != directed


def test_row_order_changes_nothing(write):
    rng = random.Random(0)
    rows = [f"n{rng.randrange(40)} n{rng.randrange(40)} {rng.randrange(3)}\n" for _ in range(40)]
    found = set()
    for _ in range(20):
        rng.shuffle(rows)
        network = read_network(write("".join(rows)), largest_component=True)
        found.add((network.fingerprint, network.reading.assumptions))
    assert len(found) == 1


@pytest.mark.parametrize(
    ("text", "message", "options", "count"),
    [
        ("0 1 1\n1 0 1\n1 1 0\n", "--layout", {"layout": "matrix"}, 3),
        ("1 2 1\n2 3 1\n3 4 1\n", "--layout", {"layout": "edges"}, 3),
        ("2 0 1\n0 3 0\n1 0 0\n0 1 4\n", "--layout", {"layout": "matrix", "bipartite": True}, 6),
        ("u,v\na,b\nb,c\n", "header or an edge", {"columns": "u,v"}, 2),
        ("a,knows,b\nb,likes,c\n", "--columns", {"columns": "1,3"}, 2),
        ("ego,friend1,friend2\n1,2,3\n2,4,3\n", "--columns", {"columns": "ego,friend1"}, 2),
        ("0 1\n1 0\n", "--layout", {"layout": "matrix"}, 1),
        ("a b 1\nb c -1\n", "--min-weight", {"min_weight": 0}, 1),
        ("a b 1\nb c -1\n", "--columns", {"columns": "1,2"}, 2),
        ("from,to,met\na,b,1\nb,c,0\n", "--columns", {"columns": "From,To,Met"}, 1),
        ("Wer,Wen\nAl,Bo\nBo,Cy\nCy,Di\nDi,Al\n", "header or an edge", {"columns": "Wer,Wen"}, 4),
        ("Ed,Flo\nAl,Bo\nBo,Cy\nCy,Di\nDi,Al\n", "header or an edge", {"columns": [1, 2]}, 5),
        ("date,who,whom\nmay,a,b\nmay,b,c\n", "--columns", {"columns": ["who", "whom"]}, 2),
        ("0 1 0 0 1\n1 0 1 0 0\n0 1 0 1 0\n0 0 1 0 0\n", "--bipartite", {"bipartite": True}, 7),
    ],
)
def test_an_ambiguous_table_names_the_option_that_settles_it(write, text, message, options, count):
    with pytest.raises(InputError, match=message):
        read_network(write(text))
    assert read_network(write(text), **options).edge_count == count


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a b\nb c\nAnn Lee c\n", "Line 3 has 3 cells"),
        ("Ann Lee Bo Li\nBo Li Cy Fox\n", "which columns hold the nodes"),
        ("a b c d\nb c\nc d\n", "Line 1 has 4 cells"),
        ("source,target,weight\na,b,0,5\n", "Line 2 has 4 cells"),
        ("source,target\na,b\nc,\n", "Line 3 does not name two nodes"),
        ('source,target\n"a,b\nb,c\n', "quotation marks"),
        ("1,2,about 1\n2,3,1\n3,4,2\n4,1,1\n", "Line 1, from '1' to '2', holds 'about 1'"),
        ("Al Li,b\nb,Al\u00a0Li\n", "look the same"),
        (",a,b,c\na,0,1,0\nb,1,0,1\nd,0,1,0\n", "only one of them: 'c', 'd'"),
        (",a,b,Total\na,0,1,1\nb,1,0,1\nTotal,1,5,2\n", "Remove its totals"),
        ("0,1,0,?!,1\n" + "1,0,0,0,0\n" * 4, "Line 1, column 4, holds"),
    ],
)
def test_a_faulty_table_is_not_misread(write, text, message):
    with pytest.raises(InputError, match=message):
        read_network(write(text))


def test_a_comma_that_could_mark_thousands_matters_only_to_a_least_weight(write):
    path = write("a;b;1,234\nb;c;5\n")
    assert read_network(path).reading.weights_ignored == 2
    with pytest.raises(InputError, match="decimals or thousands"):
        read_network(path, min_weight=2)
    assert edges(read_network(write("a;b;1.234,5\nb;c;5\n"), min_weight=6)) == {("a", "b")}


@pytest.mark.parametrize(
    "text",
    [",a,b,c,d\na,0,1,0,0\nb,1,0,1,0\nc,0,1,0,NA\nd,0,0,,0\n", "a,b,1\nb,c,1\nc,d,NA\n"],
)
def test_unknown_pairs_are_missing(write, text):
    network = read_network(write(text))
    assert (network.kind, network.edge_count, network.pair_count) == ("undirected", 2, 5)


def test_column_labels_that_r_rewrote(write):
    network = read_network(write('"","X1","Ann.Lee"\n"1",0,1\n"Ann Lee",1,0\n'))
    assert (network.kind, edges(network)) == ("undirected", {("1", "Ann Lee")})


@pytest.mark.parametrize(
    "table",
    [
        "id\nf\ne\nd\nc\nb\na\n",
        "f\ne\nd\nc\nb\na\n",
        "Pupils\n\nAge;Pupil\n1;f\n2;e\n3;d\n4;c\n5;b\n6;a\n",
        '"name" "x"\n' + "".join(f'"{i}" "{name}" 0\n' for i, name in enumerate("fedcba", 1)),
        "f,red\ne,red\nd,blue\nc,blue\nb,red\na,red\n",
    ],
)
def test_a_node_table_adds_isolates_and_an_order(write, table):
    network = read_network(write("a,b\nb,c\nd,e\n"), write(table))
    assert (network.nodes, network.reading.node_order) == (list("fedcba"), "the node table")
    assert edges(network) == {("a", "b"), ("b", "c"), ("d", "e")}


def test_a_column_of_names_with_spaces(write):
    network = read_network(write("Ann Lee,Bo Li\n"), write("name\nAnn Lee\nBo Li\nCy de Wit\n"))
    assert network.names == ("Ann Lee", "Bo Li", "Cy de Wit")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("id\na\nb\n", "lacks 'c'"),
        ("id,name\na,Li, Al\nb,Li, Bo\nc,Li, Cy\n", "3 cells where 2"),
        ("id name\na Al Li\nb Bo Li\nc Cy Li\n", "3 cells where 2"),
        ("id\na\nb\nc\nb\n", "twice: 'b'"),
        ("id,n\na,1\nb,1\nc,1\ntotal,7\n", "total or a note"),
    ],
)
def test_a_node_table_that_does_not_match(write, table, message):
    with pytest.raises(InputError, match=message):
        read_network(write("a,b\nb,c\n"), write(table))


def test_a_node_table_names_an_unlabelled_matrix(write):
    matrix = write("0 1 0 0\n1 0 0 0\n0 0 0 0\n0 0 0 0\n")
    assert edges(read_network(matrix, write("name\nz\ny\nx\nw\n"))) == {("y", "z")}
    assert edges(read_network(matrix, write("id,x\n3,a\n2,b\n1,c\n0,d\n"))) == {("0", "1")}


def test_bipartite_edge_lists(write):
    shared = read_network(write("1 1\n1 2\n2 2\n"), bipartite=True)
    assert (shared.names, shared.edge_count) == (("1", "2", "1", "2"), 3)
    mixed, table = write("a,x\ny,a\nb,y\n"), write("id,mode\na,1\nb,1\nx,2\ny,2\nz,2\n")
    network = read_network(mixed, table, bipartite=True)
    assert (network.names, network.rows, network.pair_count) == (tuple("abxyz"), 2, 6)
    with pytest.raises(InputError, match="Both columns name"):
        read_network(mixed, bipartite=True)
    with pytest.raises(InputError, match="side of 'z' is unknown"):
        read_network(write("a,x\nb,y\n"), list("abxyz"), bipartite=True)


def test_the_reading_names_no_node_and_no_folder(write, tmp_path):
    path = write("Secret1,Secret2,1\nSecret2,secret2,\nSecret3,Secret4,NA\n", "ties.csv")
    reading = read_network(path, largest_component=True).reading
    assert reading.source == "ties.csv"
    assert "ecret" not in repr(reading)
    assert str(tmp_path) not in repr(reading)
