import base64
import csv
import io
import shutil
import subprocess

import matplotlib
import networkx as nx
import numpy as np
import pytest
from PIL import Image

from gofreport.core.errors import InputError
from gofreport.report import Report, draw_networks
from gofreport.report.kept import Kept
from gofreport.report.latex import as_latex, latex
from gofreport.report.tables import as_csv, table
from gofreport.results import Cell

PICTURES = "pdf", "svg", "png"


def test_an_export_holds_figures_tables_and_methods(make, tmp_path):
    results = make.results(make.model(statistics={"../a b": make.triangles()}))
    report = Report(results, Kept(jobs=1))
    paths = report.export(tmp_path / "out")
    assert sorted(paths) == sorted(path for path in tmp_path.rglob("*") if path.is_file())
    assert {path.name for path in paths} == {
        *(f"figure-{name}.{kind}" for name in ("main", "main-column") for kind in PICTURES),
        *("figure-main-caption.txt", "figure-main-column-caption.txt"),
        *("table-statistics.csv", "table-statistics.tex", "curves.csv"),
        *("methods.txt", "methods.tex", "references.bib"),
    }
    more = Report(results, Kept(jobs=2)).export(tmp_path / "all", everything=True)
    assert {path.name for path in more} - {path.name for path in paths} == {
        *(f"figure-a-b.{kind}" for kind in PICTURES),
        *("table-a-b.csv", "table-a-b.tex"),
    }
    with (tmp_path / "out/curves.csv").open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert (row["Observed"], row["Joint upper"], row["Outside"]) == ("45", "23", "above")
    assert r"\cite{myllymaki2017}" in (tmp_path / "out/methods.tex").read_text("utf-8")
    assert all((tmp_path / "all" / path.name).read_bytes() == path.read_bytes() for path in paths)


def test_an_unknown_format_is_refused(make, tmp_path):
    with pytest.raises(InputError, match="Choose from"):
        Report(make.results()).export(tmp_path, "jpeg")


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1"])
def test_a_formula_stays_text_and_a_number_stays_a_number(name):
    rows = [[name, Cell(value=-0.5, standard_error=0.1)]]
    read = list(csv.reader(io.StringIO(as_csv(table("t", "T", [name, "v"], rows)))))
    assert read == [[f"'{name}", "v", "v: standard error"], [f"'{name}", "-0.5", "0.1"]]


def test_latex_specials_stay_text():
    text = as_latex(table("t", "T", ["a"], [[r"[\input{x} $5 & 10% #_^~"]]))
    assert (
        r"{[}\textbackslash{}input\{x\} \$5 \& 10\% \#\_\textasciicircum{}\textasciitilde{} \\"
    ) in text


def test_latex_keeps_hyphens_and_sets_the_signs_that_reports_use():
    assert latex("--seed ?` J⁻") == r"-{}-seed ?\textasciigrave{} J\textsuperscript{$-$}"


@pytest.mark.parametrize(("rows", "kind"), [(5, "table"), (90, "longtable")])
def test_a_long_latex_table_breaks_across_pages(rows, kind):
    text = as_latex(table("t", "T", ["a b"], [["row"]] * rows))
    assert f"\\begin{{{kind}}}" in text
    assert text.count("row \\\\") == rows


def test_figures_show_names_as_typed_and_leave_matplotlib_alone(make):
    names = ["cost $$", "_null", r"$\bad{$"]
    report = Report(make.results(*(make.model(n, prediction=make.prediction()) for n in names)))
    with matplotlib.rc_context({"font.size": 40}):
        before = dict(matplotlib.rcParams)
        figure = report.figures()["roc"]
        figure.savefig(io.BytesIO(), format="png")
        assert dict(matplotlib.rcParams) == before
    labels = figure.axes[0].texts
    assert set(names) <= {label.get_text() for label in labels}
    assert {label.get_fontsize() for label in labels} == {7}


@pytest.mark.filterwarnings("error")
def test_a_figure_borrows_a_font_for_letters_that_its_own_lacks(make):
    # This one is in the STIX fonts that come with matplotlib.
    models = make.model("\N{MATHEMATICAL BOLD FRAKTUR CAPITAL A}"), make.model("b")
    figure = Report(make.results(*models)).figures()["triangles"]
    figure.savefig(io.BytesIO(), format="png")
    assert max(len(label.get_fontfamily()) for label in figure.axes[0].texts) == 2


def test_the_panels_of_a_figure_share_their_axes(make):
    def model(name, top):
        return make.model(name, statistics={"c": make.curve([1, 2], [0, 0], [top, top])})

    one, other = Report(make.results(model("a", 3), model("b", 90))).figures()["c"].axes
    assert (one.get_xlim(), one.get_ylim()) == (other.get_xlim(), other.get_ylim())
    assert one.get_ylim()[1] >= 90


def test_a_drawing_depends_on_its_seed_alone():
    tails, heads = np.array(nx.karate_club_graph().edges).T
    panels = [("Observed $", 36, tails, heads), ("Empty", 3, tails[:0], heads[:0])]
    drawing = draw_networks(panels, 1)
    assert drawing == draw_networks(panels, 1) != draw_networks(panels, 2)
    assert np.asarray(Image.open(io.BytesIO(base64.b64decode(drawing))).convert("L")).min() < 60


@pytest.mark.parametrize("rows", [3, 60])
def test_latex_tables_fit_the_text_width(tmp_path, rows):
    if not shutil.which("pdflatex"):
        pytest.skip("LaTeX is not installed")
    name, loss = "logit:match=department+office,absdiff=age", Cell(value=-0.12, standard_error=0.03)
    body = [[name, "Research and development → Sales", *[loss] * 9]] * rows
    text = as_latex(table("t", "T", ["Model", "Group", *[name] * 9], body))
    start = r"\documentclass{article}\usepackage{booktabs,graphicx,longtable}\begin{document}"
    (tmp_path / "t.tex").write_text(start + text + r"\end{document}", "utf-8")
    run = subprocess.run(["pdflatex", "-halt-on-error", "t"], cwd=tmp_path, capture_output=True)
    assert (run.returncode, b"Overfull" in run.stdout) == (0, False)
    assert text.count(r"$\pm$") == 9 * rows
