"""Writing a report whole or not at all, and finding the results inside a saved one."""

import os
import secrets
import shutil
import tempfile
from pathlib import Path
from typing import Literal, TypeAlias, cast, get_args

import numpy as np

from gofreport.core.errors import InputError
from gofreport.report.output import pdf, standby

PathLike: TypeAlias = str | os.PathLike[str]
Suffix: TypeAlias = Literal[".html", ".pdf", ".json"]
ExportFormat: TypeAlias = Literal["pdf", "svg", "png", "csv", "tex"]

EXPORT_FORMATS: tuple[ExportFormat, ...] = get_args(ExportFormat)
MAX_BYTES = 256 * 2**20
MAX_NESTING = 32
RESULTS_OPEN = b'<script type="application/json" id="gofreport-results">'


def suffix_of(path: PathLike) -> Suffix:
    suffix = Path(path).suffix.lower()
    if suffix not in get_args(Suffix):
        raise InputError(
            f"Cannot tell the format of {os.fspath(path)!r}: "
            "the name of a report ends in .html, .pdf or .json."
        )
    return cast(Suffix, suffix)


def check_output(path: PathLike) -> None:
    """Raise `InputError` now if a report could not be saved there later."""
    target = _target(path)
    try:
        if target.is_dir():
            raise InputError(f"{path} is a folder. Give the name of a file, such as fit.html.")
        suffix = suffix_of(path)
        if not target.parent.is_dir():
            raise InputError(
                f"Cannot write {path}: there is no folder {Path(path).parent}. Create it first."
            )
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise InputError(f"Cannot write {path}: it may not be replaced. Choose another name.")
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None
    if suffix == ".pdf" and not standby.has_typesetter():
        pdf.typesetter()


def write_whole(path: PathLike, content: bytes) -> None:
    target = _target(path)
    # Not from `tempfile`, whose files only their owner may read.
    draft = target.with_name(f".gofreport-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def read_report(path: PathLike) -> bytes:
    suffix_of(path)
    source = Path(path).expanduser()
    try:
        if not source.is_file():
            raise InputError(f"There is no file {path}. Check the name and the folder.")
        if source.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES // 2**20} MB, the limit for a report.")
        return source.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def embedded_json(path: PathLike, content: bytes) -> bytes:
    """The results that a saved report of any format carries."""
    suffix = suffix_of(path)
    if suffix == ".json":
        found = [content.removeprefix(b"\xef\xbb\xbf")]
    elif suffix == ".html":
        found = [part.partition(b"</script>")[0] for part in content.split(RESULTS_OPEN, 2)[1:]]
    else:
        found = pdf.attached_results(content)
    if len(found) != 1:
        raise InputError(
            f"{path} holds {'several sets of' if found else 'no'} gofreport results. Use the "
            "file as gofreport wrote it: printing or converting a report drops them."
        )
    if _nesting(found[0]) > MAX_NESTING:
        raise InputError(
            f"The saved results are damaged: they are nested over {MAX_NESTING} deep. "
            "Use another copy."
        )
    return found[0]


def _target(path: PathLike) -> Path:
    """Through any link, so that the link survives the file's replacement."""
    return Path(os.path.realpath(Path(path).expanduser()))


def _nesting(json: bytes) -> int:
    unescaped = json.replace(b"\\\\", b"").replace(b'\\"', b"")
    others = bytes(set(range(256)) - set(b'"[]{}'))
    marks = np.frombuffer(unescaped.translate(bytes.maketrans(b"{}", b"[]"), others), np.uint8)
    quoted = np.logical_xor.accumulate(marks == ord('"'))
    steps = (marks == ord("[")).astype(np.int8) - (marks == ord("]"))
    return int(np.cumsum(steps[~quoted], dtype=np.int32).max(initial=0))
