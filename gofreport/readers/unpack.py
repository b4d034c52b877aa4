"""A file's bytes and text, within the stated limits."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import IO, Any

import numpy as np

from gofreport.core.errors import InputError
from gofreport.core.limits import MAX_FILE_BYTES, MAX_LINES, check_limit
from gofreport.readers.questions import Question

FilePath = str | PathLike[str]
_CHUNK = 1 << 20
# Hidden files, lock files and backups, and the notes and scripts that sit beside results.
_NOT_DATA = re.compile(
    r"^[.~#]|~$|^(thumbs\.db|desktop\.ini|icon\r)$|^(readme|licen[cs]e)\b"
    r"|\.(md|r|rmd|py|ipynb|sh|log|bak|tmp|pdf|html|png)$",
    re.IGNORECASE,
)
_PACKED: dict[bytes, tuple[str, Callable[..., Any]]] = {
    rb"\x1f\x8b": ("gzip", gzip.open),
    rb"BZh\d1AY": ("bzip2", bz2.open),
    rb"\xfd7zXZ": ("xz", lzma.open),
}


@contextmanager
def about(path: FilePath) -> Iterator[None]:
    """Say which file a message is about."""
    try:
        yield
    except Question as question:
        question.problem, question.args = f"{path}: {question.problem}", (f"{path}: {question}",)
        raise
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


@contextmanager
def damaged(what: str) -> Iterator[None]:
    """Around a library's reader, which may raise anything at a damaged file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"This is not a readable {what} ({error}). Save it again.") from None


def data_files(folder: FilePath, what: str) -> list[Path]:
    """In natural order. `what` is a plural, such as "replicates"."""
    try:
        entries = list(Path(folder).expanduser().iterdir())
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}. Name a folder of {what}.") from None
    files = [path for path in entries if path.is_file() and not _NOT_DATA.search(path.name)]
    if not files:
        raise InputError(f"{folder} holds no {what}. Put one network a file in it.")
    return sorted(files, key=lambda path: natural_key(path.name))


def data_folders(folder: FilePath) -> list[Path]:
    """Its subfolders, in natural order."""
    inner = (path for path in Path(folder).glob("*/") if not _NOT_DATA.search(path.name))
    return sorted(inner, key=lambda path: natural_key(path.name))


def natural_key(name: str) -> tuple[list[str | int], str]:
    """By which rep2 comes before rep10."""
    parts = re.split(r"(\d{1,100})", name.casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], name


def file_bytes(path: FilePath) -> bytes:
    """The content, unpacked if it is compressed."""
    try:
        file = Path(path).expanduser()
        _check_size(file.stat().st_size)
        with file.open("rb") as stream:
            data = b"".join(_chunks(stream))
    except FileNotFoundError:
        raise InputError("There is no such file. Check the path.") from None
    except OSError as error:
        raise InputError(f"It cannot be read: {error.strerror}. Name a readable file.") from None
    return unpacked(data)


def unpacked(data: bytes) -> bytes:
    for signature, (name, unpack) in _PACKED.items():
        if not re.match(signature, data):
            continue
        try:
            # A first pass keeps nothing, so a file that unpacks without end takes no memory.
            lines = 0
            for chunk in _chunks(unpack(io.BytesIO(data))):
                lines += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))
                check_limit(lines, MAX_LINES, "lines")
            return bytes(unpack(io.BytesIO(data)).read())
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise InputError(f"The {name} file is damaged ({error}). Copy it again.") from None
    return data


def zip_reader(data: bytes) -> Callable[..., bytes]:
    """Gives a member's content by its name, or its first so many bytes."""
    archive = zipfile.ZipFile(io.BytesIO(data))

    def member(name: str, size: int | None = None) -> bytes:
        with damaged("zip archive"), archive.open(name) as stream:
            return stream.read(size) if size else b"".join(_chunks(stream))

    return member


def zip_members(data: bytes) -> list[str]:
    """The files in a zip archive, which .xlsx and .npz files are. Empty for anything else."""
    if not data.startswith(b"PK\x03\x04"):
        return []
    with damaged("zip archive"):
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
    # zipfile stops at the declared size, provided that it is read in pieces and deflated.
    _check_size(sum(member.file_size for member in members))
    if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
        raise InputError("The archive uses an unusual compression. Unpack it first.")
    return [m.filename for m in members if not m.is_dir() and "__MACOSX" not in m.filename]


def decode(data: bytes) -> str:
    import chardet

    encoding = chardet.detect(data, max_bytes=len(data) + 1, prefer_superset=True)["encoding"]
    try:
        return data.decode(encoding or "")
    except (LookupError, UnicodeError):
        raise InputError(
            "This is neither text nor a format that gofreport reads. Save it as UTF-8 CSV."
        ) from None


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, this ends a line only at CR and LF."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    check_limit(text.count("\n"), MAX_LINES, "lines")
    return text.split("\n")


def _chunks(stream: IO[bytes]) -> Iterator[bytes]:
    size = 0
    while chunk := stream.read(_CHUNK):
        size += len(chunk)
        _check_size(size)
        yield chunk


def _check_size(size: int) -> None:
    check_limit(size, MAX_FILE_BYTES, "bytes in the file, once unpacked")
