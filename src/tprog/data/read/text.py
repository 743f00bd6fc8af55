"""From a file or a pipe to lines of text."""

import codecs
import contextlib
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path, PurePath
from typing import IO, Any

import chardet
from chardet.registry import lookup_encoding
from xopen import xopen

from tprog.data.read.table import Report, Request
from tprog.support.errors import TprogError

MAX_BYTES = 1 << 30
_BLOCK = 1 << 16
_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
# With every code page to choose from, chardet takes Western text for rare ones.
_LEGACY = [
    *(f"cp{page}" for page in (866, 874, 932, 949, *range(1250, 1258))),
    *("iso8859-2", "iso8859-5", "koi8-r", "mac-roman", "euc_jis_2004", "gb18030", "big5hkscs"),
]
_NOT_BZIP2 = re.compile(rb"BZh(?![1-9](1AY&SY|\x17rE8P))")  # xopen looks at three bytes only
_LINE_END = re.compile(r"\r\r\n|\r\n?|\n")


@contextlib.contextmanager
def open_file(source: Path | IO[bytes], name: str | None = None) -> Iterator[Any]:
    """The unpacked bytes of a compressed file, or of the only file in a zip archive."""
    name = name or str(source)
    try:
        with contextlib.ExitStack() as stack:
            file: Any = source
            if isinstance(source, Path):
                # Without its name, which is often wrong, xopen goes by the file's content.
                file = io.FileIO(stack.enter_context(source.open("rb")).fileno(), closefd=False)
            file = file if hasattr(file, "peek") else io.BufferedReader(file)
            stream = file if _NOT_BZIP2.match(file.peek(10)) else xopen(file, "rb", threads=0)
            is_zip = hasattr(stream, "peek") and stream.peek(4).startswith(b"PK\x03\x04")
            yield _only_member(io.BytesIO(stream.read()), name) if is_zip else stream
    except (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise TprogError(f"{name} is damaged or cut short ({error}). Copy it again.") from error
    except OSError as error:
        raise TprogError(f"Cannot read {name}: {error.strerror or error}.") from error


def packed_files(archive: zipfile.ZipFile) -> list[str]:
    """The files in an archive, less hidden ones. A workbook is no archive, and has none."""
    members = [m for m in archive.namelist() if not re.search(r"(^|/)(\.|__MACOSX|$)", m)]
    return [] if {"[Content_Types].xml", "mimetype"} & set(members) else members


def _only_member(file: io.BytesIO, name: str) -> IO[bytes]:
    archive = zipfile.ZipFile(file)
    if len(members := packed_files(archive)) <= 1:
        with contextlib.suppress(RuntimeError):  # a password, or an unknown compression
            return archive.open(members[0]) if members else io.BytesIO(file.getvalue())
    raise TprogError(f"{name} is an archive of several files, or a locked one. Unpack it first.")


def plain_name(name: str) -> str:
    """A file's name without the ending that its compression added."""
    return re.sub(r"(?i)(?<=.)\.(gz|gzip|bz2|xz|zst|zip)$", "", name)


class Source:
    """What a format is given: an open file and the user's options, but no program's labels.

    `start` is the first `window` bytes, or without a window whatever a pipe has ready. `waiting`
    is true when the last line that has arrived so far has been given out.
    """

    def __init__(self, stream: Any, name: str, request: Request, window: int | None) -> None:
        self.report = Report(name)
        self.ending = PurePath(plain_name(name)).suffix.lower()
        self.options = request.options
        self.saved = request.saved
        self.labelled = request.labelled
        self.alone = request.alone
        self.waiting = False
        self._blocks = iter(lambda: stream.read1(_BLOCK), b"")
        self.start = next(self._blocks, b"")
        self.is_whole = False
        if window is not None:
            self.read_to(window)

    def read_to(self, window: int) -> None:
        content = io.BytesIO()
        content.write(self.start)
        while content.tell() <= window and (block := next(self._blocks, b"")):
            content.write(block)
        self.start = content.getvalue()
        self.is_whole = len(self.start) <= window
        vars(self).pop("head", None)  # it may have grown
        if len(self.start) > MAX_BYTES:
            raise TprogError(
                f"{self.report.name} holds more than {MAX_BYTES >> 20:,} MB, the most that tprog "
                "reads from one file. Use a sample of it."
            )

    @cached_property
    def encoding(self) -> str:
        if given := self.options.encoding:
            try:
                b"a".decode(given, "ignore")  # refuses codecs that do not give text
            except (LookupError, UnicodeError) as error:
                hint = "Try utf-8, utf-16, cp1252 or latin-1."
                raise TprogError(f"--encoding {given!r} is unknown. {hint}") from error
            return given
        if self.start.isascii() and not self.is_whole:
            return "utf-8"  # the rest of a stream cannot be seen
        saved = str(lookup_encoding(self.saved.encoding or "ascii") or "ascii")
        found = chardet.detect(
            # With a capital first, chardet takes "BMW" or "MZ" for the mark of a binary file.
            self.start[:1].lower() + self.start[1:],
            max_bytes=len(self.start) + 1,
            include_encodings=_UNICODE + (_LEGACY if saved in _UNICODE else [saved]),
            compat_names=False,
        )["encoding"]
        if found is None:
            raise TprogError(
                f"{self.report.name} is not a text file or a workbook. Save it as CSV or JSON "
                "Lines. If it is text, name its --encoding."
            )
        if found not in _UNICODE:
            self._refuse_if_garbled()
        return found

    def _refuse_if_garbled(self) -> None:
        """A few stray bytes make UTF-8 pass for a code page, which would garble every accent."""
        sound = self.start.decode(errors="ignore")
        stray = len(self.start) - len(sound.encode())
        if 0 < stray <= len(sound.encode()) - len(sound):
            before = re.split("[\udc80-\udcff]", self.start.decode(errors="surrogateescape"))[0]
            message = "this is not UTF-8, as most of the file is. Mend it, or name the --encoding."
            raise self.report.error(before.count("\n") + 1, message)

    def sample(self, size: int | None = None) -> str:
        """The start, for recognising a format, which a faulty byte should not hinder."""
        return self.start[:size].decode(self.encoding, "replace").lstrip("\ufeff")

    @cached_property
    def head(self) -> list[str]:
        """The first whole lines."""
        *lines, last = _LINE_END.split(self.sample(_BLOCK))
        return [*lines, last] if last and (len(self.start) <= _BLOCK or not lines) else lines

    def decoded(self) -> Iterator[str]:
        """All the text, in pieces, as it arrives."""
        line = 1
        try:
            for text in codecs.iterdecode(chain([self.start], self._blocks), self.encoding):
                line += text.count("\n")
                yield text
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object.count(b"\n", 0, error.start)
            message = f"this is not {self.encoding} text. Name the right --encoding."
            raise self.report.error(line, message) from error

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number. U+0085, U+2028 and form feeds do not end one."""
        number = 0
        rest = ""
        for piece in self.decoded():
            text = rest + piece if number else (rest + piece).lstrip("\ufeff")
            end = len(text.rstrip("\r"))  # a line feed may be on its way
            *ready, rest = _LINE_END.split(text[:end]) if "\r" in text else text.split("\n")
            rest += text[end:]
            self.waiting = False
            yield from enumerate(ready[:-1], number + 1)
            self.waiting = True
            number += len(ready)
            yield from enumerate(ready[-1:], number)
        if text := rest.removesuffix("\x1a"):  # the end of a file from DOS
            yield number + 1, text.rstrip("\r")


def whole_source(path: Path, request: Request) -> Source:
    with open_file(path) as stream:
        return Source(stream, str(path), request, MAX_BYTES)
