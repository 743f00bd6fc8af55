"""An archive of several files as a source: it is unpacked, and read as a folder."""

import contextlib
import lzma
import os
import shutil
import tarfile
import tempfile
import weakref
import zipfile
import zlib
from pathlib import Path

from tprog.data.read.text import MAX_BYTES, packed_files
from tprog.support.errors import TprogError

# A zip archive raises RuntimeError for a password or an unknown compression.
_FAULTS = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError)


class Scratch:
    """Where archives are unpacked. It is removed along with this object."""

    def __init__(self) -> None:
        self._folders: list[str] = []

    def unpack(self, path: Path) -> Path:
        """A folder of the same name if `path` is such an archive, and otherwise `path`."""
        try:
            with contextlib.ExitStack() as stack:
                if not path.is_file():  # a pipe can be read only once
                    return path
                # Before Python 3.11.4, nothing keeps a tar archive's files inside the folder.
                if hasattr(tarfile, "data_filter") and tarfile.is_tarfile(path):
                    tar = stack.enter_context(tarfile.open(path))
                    folder = self._folder(path, sum(each.size for each in tar))
                    tar.extractall(folder, filter="data")
                elif zipfile.is_zipfile(path):
                    zipped = stack.enter_context(zipfile.ZipFile(path))
                    if len(packed_files(zipped)) < 2:
                        return path
                    folder = self._folder(path, sum(each.file_size for each in zipped.infolist()))
                    zipped.extractall(folder)
                else:
                    return path
        except (*_FAULTS, OSError) as error:
            raise TprogError(
                f"Cannot unpack {path} ({error}). Is it damaged or cut short?"
            ) from error
        return folder

    def _folder(self, archive: Path, size: int) -> Path:
        if size > MAX_BYTES:
            raise TprogError(
                f"{archive} unpacks to more than {MAX_BYTES >> 20:,} MB. Unpack it yourself, and "
                "name the files or their folder."
            )
        self._folders.append(tempfile.mkdtemp(prefix="tprog-"))
        weakref.finalize(self, shutil.rmtree, self._folders[-1], ignore_errors=True)
        (folder := Path(self._folders[-1], archive.name)).mkdir()
        return folder

    def hide(self, message: str) -> str:
        """The message with "data.zip/train.csv" in place of a temporary path."""
        for folder in self._folders:
            message = message.replace(folder + os.sep, "")
        return message
