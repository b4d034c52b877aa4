import base64
import builtins
import errno
import io
import os
import re
import subprocess
import sys

import pytest
from pypdf import PdfReader, PdfWriter
from pypdf.annotations import FreeText
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from gofreport.core.errors import InputError
from gofreport.report import Report, check_output, load_report, visible_changes
from gofreport.report.output import files, page, pdf
from gofreport.results import to_json


@pytest.fixture(scope="module")
def report(make):
    return Report(make.results(make.model("</script><!-- $x$", p_value=1 / 300)))


@pytest.fixture(scope="module")
def html(report):
    return report.render(".html")


@pytest.fixture(scope="module")
def typeset(report, pango):
    return report.render(".pdf")


def printed_page(results):
    pages = page._Pages(results)
    return pages.html(pages.fullest, pages.sections, 0)


def typeset_with(shown, results):
    press = pdf.Press()
    press.set(shown)
    return press.printed(to_json(results), None)


def written(folder, name, content):
    (folder / name).write_bytes(content)
    return folder / name


@pytest.mark.parametrize("name", ["a.json", "a.HTML", "a.Pdf"])
def test_a_saved_report_renders_to_the_same_bytes(report, tmp_path, name, request):
    if name == "a.Pdf":
        request.getfixturevalue("pango")
    report.save(tmp_path / name)
    assert load_report(tmp_path / name).results == report.results
    assert not visible_changes(tmp_path / name).changes


def test_another_process_at_another_time_writes_the_same_pdf(report, typeset, tmp_path):
    report.save(tmp_path / "a.json")
    code = "from gofreport.report import *; load_report('a.json').save('a.pdf')"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert (tmp_path / "a.pdf").read_bytes() == typeset
    assert PdfReader(io.BytesIO(typeset)).metadata.creation_date is None


def test_text_and_html_load_only_the_libraries_that_they_need(report, tmp_path):
    report.save(tmp_path / "a.json")
    code = (
        "import sys, gofreport; report = gofreport.load_report('a.json'); str(report);"
        "print(*sys.modules); report.save('a.html'); print(*sys.modules)"
    )
    listed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    for_text, for_html = (set(line.split()) for line in listed.splitlines())
    assert not {"matplotlib", "jinja2"} & for_text
    assert not {"matplotlib.figure", "weasyprint", "pypdf", "numba", "scipy", "networkx"} & for_html


@pytest.mark.parametrize(
    ("name", "cause"),
    [("a.docx", "ends in .html"), ("no/a.html", "no folder"), ("", "is a folder")],
)
def test_a_bad_output_is_refused_early(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        check_output(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_without_pango_the_message_says_what_to_install(tmp_path, monkeypatch, capsys):
    real = builtins.__import__

    def without_pango(name, *rest):
        if name == "weasyprint":
            print("banner")
            raise OSError("cannot load library")
        return real(name, *rest)

    monkeypatch.setattr(builtins, "__import__", without_pango)
    check_output(tmp_path / "a.html")
    with pytest.raises(
        InputError, match=r"(?s)apt install.*brew install.*Windows.*pacman.*conda install"
    ):
        check_output(tmp_path / "a.pdf")
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_old_file(report, tmp_path, monkeypatch, fault):
    def fail(_):
        raise fault

    path = written(tmp_path, "a.json", b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(fault)):
        report.save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_a_figure_that_cannot_be_drawn_fails_the_pdf(report, tmp_path, monkeypatch, pango):
    monkeypatch.setattr(page, "in_report_font", lambda picture: ("<svg", []))
    with pytest.raises(InputError, match="could not be typeset"):
        report.save(tmp_path / "a.pdf")
    assert not list(tmp_path.iterdir())


def test_permissions_and_links_are_those_of_an_ordinary_write(report, tmp_path):
    plain = written(tmp_path, "plain.json", b"")
    report.save(tmp_path / "new.json")
    assert (tmp_path / "new.json").stat().st_mode == plain.stat().st_mode
    plain.chmod(0o600)
    (tmp_path / "link.json").symlink_to(plain)
    report.save(tmp_path / "link.json")
    assert (plain.stat().st_mode & 0o777, plain.read_bytes()) == (0o600, report.render(".json"))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", b'{"format": 3}', "Upgrade"),
        ("a.json", b'{"format": 1, "network"', "damaged"),
        ("a.json", b'[0,"]",' * 5000, "nested"),
        ("a.json", b"", "damaged"),
        ("a.html", b"<p>Hello", "no gofreport results"),
        ("a.pdf", b"%PDF-1.7 and no more", "damaged"),
    ],
    ids=["newer", "cut", "deep", "empty", "foreign", "broken"],
)
def test_an_unusable_file_gets_a_clear_error(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause):
        load_report(written(tmp_path, name, content))


def test_an_oversized_file_is_refused(report, tmp_path, monkeypatch):
    report.save(tmp_path / "a.json")
    monkeypatch.setattr(files, "MAX_BYTES", 100)
    with pytest.raises(InputError, match="the limit"):
        load_report(tmp_path / "a.json")


def recoloured(html):
    svg = re.search(rb"svg\+xml;base64,([^\"]*)", html)[1]
    return html.replace(svg, base64.b64encode(base64.b64decode(svg).replace(b"#c43d12", b"#fff")))


@pytest.mark.parametrize(
    ("edit", "change"),
    [
        (lambda html: html.replace(b"<strong>rejected", b"<strong>not rejected"), "not rejected"),
        (lambda html: html.replace(b"45 triangles", b"25 triangles"), "25 triangles"),
        (lambda html: html.replace(b"</style>", b"li{display:none}</style>"), "display:none"),
        (lambda html: html.replace(b"<li>", b"<li hidden>"), "hidden"),
        (lambda html: html + b"<script>1</script>", "<script>"),
        (recoloured, "Panel 1 "),
    ],
)
def test_edited_html_is_caught(html, tmp_path, edit, change):
    (found,), excuse = visible_changes(written(tmp_path, "a.html", edit(html)))
    assert (change in found, excuse) == (True, None)


def test_other_line_ends_and_another_maker_are_no_change(html, tmp_path):
    page = html.replace(b"\n", b"\r\n").replace(b"with matplotlib ", b"with matplotlib 0.")
    assert visible_changes(written(tmp_path, "a.html", page)) == ([], None)


def test_a_machine_without_fonts_draws_the_same_pages(report, tmp_path, pango):
    report.save(tmp_path / "a.json")
    (tmp_path / "fonts.conf").write_text("<fontconfig></fontconfig>")
    code = "from gofreport.report import *; load_report('a.json').save('a.pdf')"
    bare = os.environ | {"FONTCONFIG_FILE": str(tmp_path / "fonts.conf")}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=bare, check=True)
    assert not visible_changes(tmp_path / "a.pdf").changes


@pytest.mark.parametrize(("name", "maker"), [("網", "Pango "), ("a", "Pango 0.")])
def test_other_fonts_or_libraries_excuse_a_difference_without_hiding_it(
    make, tmp_path, pango, name, maker
):
    results = Report(make.results(make.failed(name))).results
    shown = printed_page(results).replace("Pango ", maker)
    moved = typeset_with(shown.replace("<h1 ", "<br><h1 "), results)
    changes, excuse = visible_changes(written(tmp_path, "a.pdf", moved))
    assert ("Page 1" in changes[0], "gofreport render" in excuse) == (True, True)


def test_a_pdf_that_shows_other_results_is_caught(make, tmp_path, pango):
    true = Report(make.results()).results
    false = make.results(
        make.model(statistics=true.models[0].statistics | {"triangles": make.triangles(44)})
    )
    shown = printed_page(Report(false).results)
    forged = written(tmp_path, "a.pdf", typeset_with(shown, true))
    changes, excuse = visible_changes(forged)
    assert ("44 triangles" in changes[0], excuse) == (True, None)


def covered(writer):
    """The verdict goes under a white box, and one line of text moves a little."""
    stream, content = DecodedStreamObject(), writer.pages[0].get_contents().get_data()
    moved = re.sub(rb"(\d) Tm", rb"\g<1>1 Tm", content, count=1)
    stream.set_data(b"q " + moved + b"\nQ 1 1 1 rg 0 600 600 150 re f")
    writer.pages[0].replace_contents(stream)


@pytest.mark.parametrize(
    ("edit", "change"),
    [
        (lambda writer: None, None),
        (covered, "Page 1 has the right text"),
        (lambda writer: writer.add_annotation(0, FreeText(text="x", rect=(0, 0, 9, 9))), "annot"),
        (lambda writer: writer.add_outline_item(title="not rejected", page_number=0), "bookmarks"),
        (lambda writer: writer.add_metadata({"/Title": "It fits"}), "title"),
        (
            lambda writer: writer.root_object.update({NameObject("/AA"): DictionaryObject()}),
            "scripts",
        ),
        (lambda writer: writer.add_blank_page(), "pages"),
    ],
)
def test_a_pdf_saved_again_is_unchanged_unless_it_was_edited(
    typeset, tmp_path, monkeypatch, edit, change
):
    monkeypatch.setattr(page, "as_pdf", lambda results: typeset)  # what these results give
    writer = PdfWriter(clone_from=io.BytesIO(typeset))
    edit(writer)
    writer.write(tmp_path / "a.pdf")
    changes, excuse = visible_changes(tmp_path / "a.pdf")
    assert ([change in each for each in changes], excuse) == ([True] * bool(change), None)
