"""One network of five nodes and six edges, as many programs and people would save it."""

import re
import shlex

import openpyxl
import pytest

from gofreport.core.errors import InputError
from gofreport.readers import read_network
from gofreport.readers.questions import Question

PAIRS = [(1, 2), (2, 3), (3, 4), (4, 1), (1, 3), (5, 1)]
NAMES = ["", "ann", "bob", "cy", "dee", "eve"]


def rows(line):
    """`a` and `b` are names, `A` and `B` numbers, `k` counts the rows, and `w` is a weight."""
    return "".join(
        line.format(a=NAMES[i], b=NAMES[j], A=i, B=j, k=k, w=w) + "\n"
        for k, ((i, j), w) in enumerate(zip(PAIRS, [2, 1, 7, 3, 1, 4], strict=True), 1)
    )


def pairs_of(network):
    numbers = [NAMES.index(n) if n in NAMES else int(n) % 100 for n in network.names]
    return {frozenset((numbers[i], numbers[j])) for i, j in zip(*network.edges, strict=True)}


MATRIX = "ann,0,1,1,1,1{}\nbob,1,0,1,0,0{}\ncy,1,1,0,1,0{}\ndee,1,0,1,0,0{}\neve,1,0,0,0,0{}\n"
TOP = ",ann,bob,cy,dee,eve"
PLAIN = {
    "psql": " giver | taker \n-------+-------\n" + rows(" {a} | {b}") + "(6 rows)\n",
    "mysql": "+---+---+\n| u | v |\n+---+---+\n" + rows("| {A} | {B} |") + "6 rows in set (0 s)\n",
    "printed frame": "  source target\n" + rows("{k} {a} {b}") + "\n[6 rows x 2 columns]\n",
    "spss": "RespID;NomID;Welle\n" + rows("{A}.00;{B}.00;1.00"),
    "arrows": rows("{a} -> {b}"),
    "neo4j": ":START_ID,since,:END_ID,:TYPE\n" + rows("{a},201{w},{b},KNOWS"),
    "mail log": "Datum,Betreff,Von,An\n" + rows("0{k}.03.2020 10:00,re {w} x,{a},{b}"),
    "python list": str([(NAMES[i], NAMES[j]) for i, j in PAIRS]),
    "dimacs": "c sample\np edge 5 6\n" + rows("e {A} {B}"),
    "sizes first": "5 6\n" + rows("{A} {B}"),
    "savetxt": rows("{A}.000000e+00 {B}.000000e+00"),
    "contacts": rows("{k}20\t10{A}\t10{B}\tMED\tNUR"),
    "other names": "#No\tGene A\tGene B\tSymbol A\tSymbol B\n"
    + rows("10{k}3\t70{A}\t70{B}\t{a}\t{b}"),
    "years": "who,whom,from,to\n" + rows("{a},{b},200{k},200{w}"),
    "total": "from,to,calls\n" + rows("{a},{b},{w}") + "Summe,,18\n",
    "titles": "Exported\nProject: friends, wave 1\n\nChooser,Chosen\n" + rows("{a},{b}"),
    "end mark": rows("{A} {B}") + "END\n",
    "second header": "Q1,Q2\nYour number,Your friend\n" + rows("{A},{B}"),
    "words for a tie": "from;to;link\n" + rows("{a};{b};VRAI") + "eve;bob;FAUX\n",
    "colons": "ann: bob, cy\nbob: cy\ncy: dee\ndee: ann\neve: ann\n",
    "write_adjlist": "#g.py\n# GMT Sat\n# \nann bob dee cy eve\nbob cy\ncy dee\ndee\neve\n",
    "form": "Time,Name,Class,Friend 1,Friend 2\n1/2/20,ann,7A,bob,cy\n1/2/20,bob,7A,cy,\n"
    "1/2/20,cy,7B,dee,NA\n1/2/20,dee,7B,ann,\n1/2/20,eve,7A,ann,\n",
    "ticks": "Name;ann;bob;cy;dee;eve\nann;-;✓;✓;;\n"
    "bob;;-;✓;;\ncy;;;-;✓;\ndee;✓;;;-;\neve;✓;;;;-\n",
    "row sums": f"{TOP},Grad\n" + MATRIX.format(",4", ",2", ",3", ",2", ",1"),
    "means": f"{TOP}\n" + MATRIX.format(*[""] * 5) + "Mittel,0.8,0.4,0.6,0.4,0.2\n",
}
DOUBTFUL = {
    "row numbers": "Nr,Kind,Freund\n" + rows("{k},{A},{B}"),
    "weight first": "x,y,z\n" + rows("{w},{A},{B}"),
    "labels": "u,v,y,split\n" + rows("{A},{B},1.0,train") + "5,2,0.0,test\n",
    "signs": "u,v,y\n" + rows("{A},{B},1") + "5,2,-1\n",
    "flag beside a weight": "from,to,weight,ok\n" + rows("{a},{b},{w},ja") + "eve,bob,3,nein\n",
    "nobody": "ego,alter\n" + rows("{a},{b}") + "bob,none\n",
    "code for nobody": "ego,alter\n" + rows("{A},{B}") + "2,-99\n",
    "lists in cells": "ann\tbob,cy\nbob\tcy\ncy\tdee\ndee\tann\neve\tann\n",
    "filled places": "id,sex,m1,m2\n1,1,2,3\n2,2,3,99\n3,1,4,99\n4,2,1,99\n5,1,1,99\n",
    "sideways": "1 2 3 4 1 5\n2 3 4 1 3 1\n",
    "header": "chooser,chosen\n" + rows("{a},{b}"),
    "pandas' header": "0,1\n" + rows("{A},{B}"),
    "codes": "0 1 1 1 1\n1 0 1 9 0\n1 1 0 1 0\n1 9 1 0 0\n1 0 0 0 0\n",
    "pivot": "Sum of n,Column Labels,,,,\nRow Labels,ann,bob,cy,dee,Grand Total\nann,,1,1,,2\n"
    "bob,,,1,,1\ncy,,,,1,1\ndee,1,,,,1\neve,1,,,,1\nGrand Total,2,1,2,1,6\n",
}


@pytest.mark.parametrize("name", PLAIN)
def test_evidence_decides(write, name):
    network = read_network(write(PLAIN[name]))
    assert (network.size, pairs_of(network)) == (5, set(map(frozenset, PAIRS)))


@pytest.mark.parametrize("name", DOUBTFUL)
def test_the_printed_options_give_the_printed_counts_and_one_is_right(write, name):
    path = write(DOUBTFUL[name])
    with pytest.raises(Question, match="The first rows are") as asked:
        read_network(path)
    printed = re.findall(r"\n    (--.*)\n.* (\d+) nodes, (\d+) edges", str(asked.value))
    right = 0
    for flags, nodes, edges in printed:
        network = read_network(path, **keywords(flags))
        assert (network.size, network.edge_count) == (int(nodes), int(edges))
        right += (nodes, edges) == ("5", "6") and pairs_of(network) == set(map(frozenset, PAIRS))
    assert right


def keywords(flags):
    switches = {"--directed": ("directed", True), "--undirected": ("directed", False)}
    switches |= {"--bipartite": ("bipartite", True), "--no-bipartite": ("bipartite", False)}
    switches["--weighted"] = "weighted", True
    words = iter(shlex.split(flags))
    found = dict(switches.get(word) or (word[2:].replace("-", "_"), next(words)) for word in words)
    return found | {key: float(found[key]) for key in found.keys() & {"min_weight"}}


def test_the_columns_used_and_unused_are_stated(write):
    notes = read_network(write("t,i,j,room\n" + rows("{k}00,{A},{B},r{w}"))).reading.assumptions
    assert notes[0] == (
        "Each row is an edge from column 'i' to column 'j'. "
        "Not used for edges: columns 't' and 'room'."
    )


def test_spellings_of_a_number_are_one_node_but_codes_stay_apart(write):
    network = read_network(write("from,to\n1,2.0\n2,1e+05\n100000,007\n7,1.0\n"))
    assert (network.names, network.edge_count) == (("007", "1", "100000", "2", "7"), 4)
    assert read_network(write("1.0,1.1\n1.1,1.10\n")).names == ("1.0", "1.1", "1.10")
    with pytest.raises(InputError, match="lost its last digits"):
        read_network(write("from,to\n1.23457E+11,5\n"))


def test_na_is_a_name_among_country_codes_and_a_gap_elsewhere(write):
    nodes = write("iso,region,bloc\nZA,EU,south\nNA,NA,NA\nBW,AS,None\n")
    trade = write("from,to\nZA,NA\nZA,BW\n")
    assert read_network(trade).names == ("BW", "NA", "ZA")
    assert read_network(trade, nodes).attributes == {
        "bloc": ("None", "", "south"),
        "region": ("AS", "NA", "EU"),
    }


def test_codes_are_missing_pairs_or_weights_as_the_user_says(write):
    path = write("0 1 0 10\n1 0 11 10\n0 9 0 10\n10 10 10 0\n")
    with pytest.raises(Question, match="--missing 9,10\n"):
        read_network(path)
    coded, weighted = read_network(path, missing=[9, 10]), read_network(path, missing=[])
    assert (coded.edge_count, coded.missing_count) == (3, 7)
    assert (weighted.kind, weighted.edge_count, weighted.missing_count) == ("undirected", 5, 0)


def test_a_relation_keeps_one_kind_of_row_and_every_node(write):
    path = write("from,to,kind\na,b,kin\nb,c,work\nc,d,kin\nd,e,work\na,c,work\n")
    assert read_network(path).edge_count == 5
    kin = read_network(path, relation="kin")
    assert (kin.size, kin.edge_count, read_network(path, relation=2).edge_count) == (5, 2, 3)
    with pytest.raises(InputError, match="just one network"):
        read_network(write("a b\nb c\n"), relation="kin")


def test_two_sets_that_are_both_numbered_from_one(write):
    path = write("reader,book\n1,1\n1,2\n2,1\n3,2\n")
    with pytest.raises(Question, match="one set of nodes, or two"):
        read_network(path)
    assert read_network(path, bipartite=True).size == 5
    assert read_network(path, bipartite=False).size == 3


def test_row_numbers_do_not_win_the_join(write):
    ties = write(rows("{A},{B}"))
    body = "1,3,chess\n2,5,chess\n3,1,drama\n4,2,drama\n5,4,drama\n"
    clubs = ("drama", "drama", "chess", "drama", "chess")
    for header in (",Nummer,club\n", "X,student,club\n"):
        assert read_network(ties, write(header + body)).attributes["club"] == clubs
    nodes = write("id,Nummer,club\n" + body)
    with pytest.raises(Question, match="--node-column Nummer"):
        read_network(ties, nodes)
    assert read_network(ties, nodes, node_column="Nummer").attributes["club"] == clubs


@pytest.mark.parametrize(
    ("above", "below"),
    [("Your name,Your group,Your age\n", ""), ("", "\nMittel,,2.83\nAs of May\n")],
)
def test_notes_in_a_node_table_are_no_nodes_but_isolates_are(write, above, below):
    body = "ann,a,1\nbob,a,2\ncy,b,3\ndee,b,4\neve,b,5\nfay,,2\n"
    network = read_network(write(rows("{a},{b}")), write(f"id,g,age\n{above}{body}{below}"))
    assert network.names == (*NAMES[1:], "fay")


def test_a_survey_keeps_its_other_columns_and_refuses_a_slip_in_a_name(write):
    assert read_network(write(PLAIN["form"])).attributes["Class"] == ("7A", "7A", "7B", "7B", "7A")
    with pytest.raises(InputError, match="'Bob' has no row, but 'bob' has"):
        read_network(write(PLAIN["form"].replace("7A,bob", "7A,Bob")))


def test_a_column_beside_a_matrix_is_no_node(write):
    path = write(f"{TOP},age\n" + MATRIX.format(",14", ",12", ",13", ",12", ",11"))
    with pytest.raises(InputError, match="'age' labels only"):
        read_network(path, directed=True)


def test_a_formula_without_a_value_is_no_blank(tmp_path):
    book = openpyxl.Workbook()
    for row in [["from", "to", "weight"], ["a", "b", 1], ["b", "c", "=1-1"]]:
        book.active.append(row)
    book.save(tmp_path / "ties.xlsx")
    with pytest.raises(InputError, match="C3 holds a formula"):
        read_network(tmp_path / "ties.xlsx")
