"""Recognise a file by its content, since suffixes such as .net, .dat and .txt mean many things."""

import io
import re
from pathlib import Path

from gofreport.core.errors import InputError
from gofreport.core.limits import MAX_CELLS, check_limit
from gofreport.readers.formats.gml import read_gml
from gofreport.readers.formats.graph_xml import read_xml
from gofreport.readers.formats.line_formats import is_sif, read_sif, read_tgf
from gofreport.readers.formats.node_link import read_json
from gofreport.readers.formats.numeric_files import read_matrix_market, read_numpy
from gofreport.readers.formats.pajek import read_pajek
from gofreport.readers.formats.r_objects import Columns, read_r
from gofreport.readers.formats.ucinet import read_ucinet
from gofreport.readers.matrix import Matrix
from gofreport.readers.questions import Relation
from gofreport.readers.raw_graph import Hints, RawGraph
from gofreport.readers.tables.table import Table, column_table, text_table
from gofreport.readers.tables.workbook import workbook_table
from gofreport.readers.unpack import (
    FilePath,
    damaged,
    decode,
    file_bytes,
    unpacked,
    zip_members,
    zip_reader,
)

Content = RawGraph | Matrix | Table
_PACKED = (".gz", ".bz2", ".xz")
_HEAD = 20_000
_EXPORT = "Export the network as GraphML or as a CSV edge list."
_REFUSED = {
    rb"\x80[\x02-\x05]": f"This is a pickle, which could run code and is never read. {_EXPORT}",
    rb"(RDA\d\n)?A\n[23]\n\d{6}\n": "This R file is ASCII. Save it with ascii = FALSE.",
    rb"\xd0\xcf\x11\xe0": "This is an old or encrypted Excel file. Save it as .xlsx or CSV.",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|\x1f\x8b|(?s:.{257})ustar": "Unpack this archive first.",
    rb"\s*+(strict )?(di)?graph\b[^\n{]{0,80}\s*+\{": f"Graphviz files are not read. {_EXPORT}",
    rb"#.*\n# GMT.*\n#.*\n(.+ 0\r?\n)*+.+ \d+\r?\n.+ \{": "An adjacency list of several lines a "
    f"node is not read. {_EXPORT}",
    rb"(?i)nodedef>|\*node data|%PDF": f"This format is not read. {_EXPORT}",
}
_TEXT_FORMATS = (
    (r"\A\s*+%+matrixmarket", lambda text, _: read_matrix_market(text)),
    (r"^[ \t]*+\*vertices\b", read_pajek),
    (r"\A\s*+dl\b[\s,]++(n[rcm]?[\s=,]++\d|format\b)", read_ucinet),
    (r"(^|[\"\d] )[ \t]*+graph\s*+\[", read_gml),
)
_JSON = re.compile(r'\s*+(\{\s*+"|\[\s*+[\[{])')
_NOTES = re.compile(
    r"(?i)(^|/)(\.|readme|licen[cs]e|citation|meta\.)[^/]*$|\.(md|rst|pdf|html?|docx?|png|jpg|r|py)$"
)
_SENTENCE = re.compile(rb"( [a-z]+){4}[ \w]*+[.:]\s")


def read_file(path: FilePath, sheet: str, hints: Hints) -> Content:
    """`sheet` matches the name of the sheet or member to take, where there are several."""
    data, relation = file_bytes(path), hints.relation
    members = zip_members(data)
    if not members or _is_one_file(members):
        return _read(data, _suffix(str(path)), sheet, hints)
    names = _data_members(data, members, sheet, relation)
    member = zip_reader(data)
    content = relation.take(
        [Path(name).name for name in names],
        "files",
        lambda i: _read(unpacked(member(names[i])), _suffix(names[i]), sheet, hints),
    )
    if len(members) > 1 and len(names) == 1 and not relation.taken:
        content.assumptions.append(f"Of the archive's files, {Path(names[0]).name!r} was read.")
    return content


def _suffix(name: str) -> str:
    return "".join([s for s in Path(name.lower()).suffixes if s not in _PACKED][-1:])


def _is_one_file(members: list[str]) -> bool:
    """Workbooks and .npz files are zip archives too."""
    return "xl/workbook.xml" in members or all(name.endswith(".npy") for name in members)


def _data_members(data: bytes, members: list[str], sheet: str, relation: Relation) -> list[str]:
    if "mimetype" in members or any(name.endswith("/data.pkl") for name in members):
        raise InputError(f"OpenDocument and PyTorch files are not read. {_EXPORT}")
    names = [name for name in members if not _NOTES.search(name)] or members
    if len(names) > 1:
        member = zip_reader(data)
        heads = {name: member(name, 2000) for name in names}
        prose = [n for n in names if n.lower().endswith(".txt") and _is_prose(heads[n])]
        names = [name for name in names if name not in prose] or names
    if not relation.is_open:
        names = [name for name in names if re.search(sheet, Path(name).name.lower())] or names
    return names


def _is_prose(head: bytes) -> bool:
    text = b" ".join(line for line in head.splitlines() if not line.startswith((b"#", b"%")))
    return bool(_SENTENCE.search(text + b" "))


def _read(data: bytes, suffix: str, sheet: str, hints: Hints) -> Content:
    members, relation = zip_members(data), hints.relation
    if "xl/workbook.xml" in members:
        return _filled(workbook_table(data, sheet, relation))
    if data.startswith(b"\x93NUMPY") or (members and _is_one_file(members)):
        return read_numpy(data, relation)
    if members:
        raise InputError("This archive holds another. Unpack it first.")
    if data.startswith(b"PAR1") and data.endswith(b"PAR1"):
        return _parquet(data)
    if re.match(rb"(RDX\d\n)?X\n\0\0", data):
        return _as_content("R data frame", read_r(data, relation))
    for signature, message in _REFUSED.items():
        if re.match(signature, data[:_HEAD]):
            raise InputError(message)
    # XML declares its own encoding. Dropping zero bytes lets UTF-16 be recognised too.
    if re.match(
        rb"[^\0-\x7f]{0,3}\s*+<(\?xml|!|graphml|gexf|html)", data[:400].replace(b"\0", b"")
    ):
        return read_xml(data, relation)
    return _read_text(decode(data), suffix, hints)


def _read_text(text: str, suffix: str, hints: Hints) -> Content:
    head, relation = text[:_HEAD].replace("\r", "\n"), hints.relation
    if _JSON.match(head):
        return _as_content("JSON", read_json(text, relation))
    for signature, reader in _TEXT_FORMATS:
        if re.search(signature, head, re.IGNORECASE | re.MULTILINE):
            return reader(text, relation)
    if not (hints.columns or hints.layout or any(hints.lines)):  # which speak of a table
        if is_sif(text, suffix):
            return read_sif(text, relation)
        if raw := read_tgf(text):
            return raw
    table = _filled(text_table(text))
    table.suffix = suffix
    is_regular = len(table.rows) > 1 and len(set(map(len, table.rows[:_HEAD]))) == 1
    if suffix in (".gml", ".graphml", ".gexf", ".npy", ".npz") and not is_regular:
        raise InputError(f"This is neither a {suffix} file nor a table. {_EXPORT}")
    return table


def _as_content(format: str, found: RawGraph | Matrix | Columns) -> Content:
    return column_table(format, found) if isinstance(found, list) else found


def _parquet(data: bytes) -> Table:
    try:
        from pyarrow import parquet
    except ImportError:
        raise InputError("Reading Parquet needs pyarrow: run `pip install pyarrow`.") from None
    with damaged("Parquet file"):
        file = parquet.ParquetFile(io.BytesIO(data))
        check_limit(file.metadata.num_rows * file.metadata.num_columns, MAX_CELLS, "cells")
        columns = file.read().to_pydict()
        # pandas stores its index last.
        index = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
        labels = [(n, columns.pop(n)) for n in index if isinstance(n, str)]
    labels = [("" if name.startswith("__index") else name, cells) for name, cells in labels]
    return column_table("Parquet", [*labels, *columns.items()])


def _filled(table: Table) -> Table:
    if not table.rows:
        raise InputError(
            "The file has no rows. For a network without edges, write the header source,target."
        )
    return table
