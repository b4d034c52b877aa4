"""One small network, a-b, b-c, c-d and the isolate e, in each format with a parser of our own."""

GML = """Creator "x" # a comment
graph [ directed 0
 node [ id 1 label "a" age 1 graphics [ x 1 ] ] node [ id 2 label "b" age 2.0 ]
 node [ id 3 label "c" age 2.5 ] node [ id 4 label "d" ] node [ id 5 label "e" age 1 ]
 edge [ source 1 target 2 ] edge [ source 2 target 3 value 2 ] edge [ source 3 target 4 ]
 edge [ source 1 target 5 weight 0 ] ]
"""
GRAPHML = """<?xml version="1.0"?><graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="k" for="node" attr.name="age" attr.type="double"/>
<key id="w" for="edge" attr.name="weight">
<default>1</default></key><graph edgedefault="undirected">
<node id="a"><data key="k">1.0</data></node><node id="b"><data key="k">2</data></node>
<node id="c"><data key="k">2.5</data></node><node id="d"/><node id="e"><data key="k">1</data></node>
<edge source="a" target="b"/><edge source="b" target="c"/><edge source="d" target="c"/>
<edge source="a" target="e"><data key="w">0</data></edge></graph></graphml>
"""
GEXF = """<gexf><graph defaultedgetype="undirected"><attributes class="node">
<attribute id="0" title="age"/></attributes><nodes>
<node id="0" label="a"><attvalues><attvalue for="0" value="1"/></attvalues></node>
<node id="1" label="b"/><node id="2" label="c"/><node id="3" label="d"/><node id="4" label="e"/>
</nodes><edges><edge source="0" target="1"/><edge source="1" target="2" weight="2"/>
<edge source="2" target="3"/></edges></graph></gexf>
"""
PAJEK = '*Network x\n*Vertices 5\n1 "a" 0.1 0.2\n2 b\n3 "c"\n4 "d"\n5 "e"\n'
ROWS = "0 1 0 0 0\n1 0 1 0 0\n0 1 0 1 0\n0 0 1 0 0\n0 0 0 0 0\n"
LABELLED_ROWS = "".join(f"{n} {row}\n" for n, row in zip("abcde", ROWS.splitlines(), strict=True))
LABELS = "labels:\na,b,c,d,e\n"

NAMED = {
    "gml": GML,
    "graphml": GRAPHML,
    "gexf": GEXF,
    "pajek edges": PAJEK + "*Arcs\n*Edges\n1 2\n2 3 2 c Blue\n3 4 1\n",
    "pajek list": PAJEK + "*Edgeslist\n2 1 3\n3 4\n",
    "pajek matrix": PAJEK + "*Matrix\n" + ROWS,
    "dl full": f"DL n=5\n{LABELS}data:\n{ROWS}",
    "dl embedded": f"dl N = 5\nlabels embedded\ndata:\na b c d e\n{LABELLED_ROWS}",
    "dl half": f"dl n=5 format=lowerhalf diagonal=absent\n{LABELS}data:\n1\n0 1\n0 0 1\n0 0 0 0\n",
    "dl edges": f"dl n=5 format=edgelist1\n{LABELS}data:\n1 2\n2 1\n2 3 2\n3 2\n3 4\n4 3\n",
    "dl nodes": "dl n=5 format=nodelist1\nlabels embedded\ndata:\na b\nb a c\nc b d\nd c\ne\n",
    "csv matrix": ",a,b,c,d,e\n" + LABELLED_ROWS.replace(" ", ","),
    "corner label": "name;a;b;c;d;e\n" + LABELLED_ROWS.replace(" ", ";"),
    "r table": '"a" "b" "c" "d" "e"\n' + LABELLED_ROWS,
    "column labels": "a b c d e\n" + ROWS,
    "row labels": LABELLED_ROWS,
    "shuffled columns": ",e,d,c,b,a\na,0,0,0,1,0\nb,0,0,1,0,1\n"
    "c,0,1,0,1,0\nd,0,0,1,0,0\ne,0,0,0,0,0",
    "blanks": ",a,b,c,d,e\na,,1,,,\nb,1,,1,,\nc,,1,,1,\nd,,,1,,\ne,,,,,\n",
    "triangle": ",a,b,c,d,e\na,x\nb,1,x\nc,0,1,x\nd,0,0,1,x\ne,0,0,0,0,x\n",
    "two headers": "Who,,Whom,,,\n,a,b,c,d,e\n" + LABELLED_ROWS.replace(" ", ","),
    "zero weight": 'Source,Target,Type,Weight\na,b,Undirected,1\n"b",c,Undirected,2\n'
    "c,d,Undirected,1\na,e,Undirected,0\n",
}
NUMBERED = {
    "matrix": ROWS,
    "commas and spaces": ROWS.replace(" ", ", "),
    "savetxt": ROWS.replace("0", "0.0e+00").replace("1", "1.0e+00"),
    "triangle": "0\n1,0\n0,1,0\n0,0,1,0\n0,0,0,0,0\n",
    "r defaults": '"V1" "V2" "V3" "V4" "V5"\n' + ROWS,
    "labels": ",1,2,3,4,5\n"
    + "".join(f"{i},{row.replace(' ', ',')}\n" for i, row in enumerate(ROWS.splitlines(), 1)),
    "konect": "% sym unweighted\n% 3 5 5\n1 2\n2 3\n3 4\n",
    "market": "%MatrixMarket matrix coordinate pattern symmetric\n% x\n5 5 3\n2 1\n3 2\n4 3\n",
    "market array": "%%MatrixMarket matrix array real general\n5 5\n" + ROWS.replace(" ", "\n"),
    "pajek": "*vertices 5\n*edges\n1 2\n2 3\n3 4\n",
}


def edges(network):
    return {(network.names[i], network.names[j]) for i, j in zip(*network.edges, strict=True)}
