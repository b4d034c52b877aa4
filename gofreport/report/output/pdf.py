"""Typesetting a page as PDF/A-3b with its results attached, and opening such a file."""

import contextlib
import io
import logging
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from gofreport.core.errors import InputError

ATTACHMENT = "gofreport-results.json"

NO_PANGO = """\
A PDF needs the Pango library, which was not found. HTML and JSON work without it. To install it:
  Debian, Ubuntu:  sudo apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0
  macOS:           brew install pango
  Windows:         install MSYS2, and run in it: pacman -S mingw-w64-ucrt-x86_64-pango
  conda:           conda install -c conda-forge pango"""


def typesetter() -> Any:
    try:
        # Without Pango the import prints a banner.
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            import weasyprint
    except OSError:
        raise InputError(NO_PANGO) from None
    return weasyprint


def libraries() -> list[str]:
    """Those on whose versions the layout depends."""
    text = typesetter().text.ffi
    pango = text.pango.pango_version()
    return [
        f"WeasyPrint {typesetter().__version__}",
        f"Pango {pango // 10_000}.{pango // 100 % 100}",
    ]


class Press:
    """Sets a page as often as it takes to make it fit, and prints the last setting."""

    def __init__(self) -> None:
        from gofreport.report.output.fonts import font_faces

        self._weasyprint = weasyprint = typesetter()
        self._fonts = weasyprint.text.fonts.FontConfiguration()
        # Only this stylesheet may read files. The page, which holds users' text, may not.
        faces = weasyprint.CSS(string=font_faces(), font_config=self._fonts)
        self._options = {"stylesheets": [faces], "pdf_variant": "pdf/a-3b", "pdf_tags": True}
        self._page = ""

    def close(self) -> None:
        """WeasyPrint deletes its copies of the fonts only if they are collected before the exit."""
        self._fonts.__del__()

    def set(self, page: str) -> int:
        """Gives the number of pages."""
        if page != self._page:
            fetcher = self._weasyprint.URLFetcher(allowed_protocols={"data"}, fail_on_errors=True)
            with self._faultless():
                source = self._weasyprint.HTML(string=page, url_fetcher=fetcher)
                self._document = source.render(font_config=self._fonts, **self._options)
            self._page = page
        return len(self._document.pages)

    def runs_on(self, page: str, element: str) -> bool:
        """Whether the element of that id reaches past the first sheet."""
        self.set(page)
        return any(element in sheet.anchors for sheet in self._document.pages[1:])

    def printed(self, results: bytes, created: str | None) -> bytes:
        # PDF/A wants a date on an attachment, and WeasyPrint would read the clock for one.
        date = datetime.fromisoformat(created) if created else datetime.fromtimestamp(0, UTC)
        attachment = self._weasyprint.Attachment(
            file_obj=io.BytesIO(results),
            name=ATTACHMENT,
            description="The results from which this report was made",
            created=date,
            modified=date,
            relationship="Source",
        )
        with self._faultless():
            return self._document.write_pdf(attachments=[attachment], **self._options)

    @contextlib.contextmanager
    def _faultless(self) -> Iterator[None]:
        try:
            with _logged("weasyprint", logging.ERROR) as errors:
                yield
        except self._weasyprint.urls.FatalURLFetchingError as error:
            errors.append(str(error))
        if errors:
            # WeasyPrint only logs a figure that it cannot draw, and leaves a gap.
            raise InputError(
                f"The PDF could not be typeset ({errors[0][:120]}). Save it as HTML instead."
            )


@contextlib.contextmanager
def opened(content: bytes) -> Iterator[Any]:
    """A pypdf reader, whose failures on a damaged file become one message."""
    from pypdf import PdfReader

    try:
        with _logged("pypdf", logging.WARNING):
            yield PdfReader(io.BytesIO(content))
    except InputError:
        raise
    except Exception as error:  # pypdf raises built-in errors of every kind as well as its own
        raise InputError(f"This PDF is damaged or locked ({error}). Use another copy.") from None


def attached_results(content: bytes) -> list[bytes]:
    with opened(content) as reader:
        return list(reader.attachments.get(ATTACHMENT, []))


@contextlib.contextmanager
def _logged(library: str, level: int) -> Iterator[list[str]]:
    messages: list[str] = []

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            messages.append(record.getMessage())

    logger, collector = logging.getLogger(library), Collector(level)
    logger.addHandler(collector)
    try:
        yield messages
    finally:
        logger.removeHandler(collector)
