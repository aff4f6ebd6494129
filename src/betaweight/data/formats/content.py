"""The bytes of a file, whatever it is packed in."""

import io
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import IO

from betaweight import limits
from betaweight.errors import InputError
from betaweight.files import cannot_read
from betaweight.wording.words import listing

_PACKERS = {b"\x1f\x8b": "gzip", b"BZh91AY": "bz2", b"\xfd7zXZ": "lzma"}
_PACKED_SUFFIXES = (".gz", ".bz2", ".xz", ".zip")


def unreadable(name: str, what: str, error: BaseException) -> InputError:
    detail = str(error).strip().split("\n")[0].rstrip(".")[:200]
    return InputError(
        f"{name} cannot be read as {what} ({detail}). It may be damaged, cut short or protected by a password. "
        "Save or copy it again."
    )


@contextmanager
def failures_as(refusal: Callable[[BaseException], InputError]) -> Iterator[None]:
    """For a library at work on a file, which may be damaged in any way."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except BaseException as error:
        # Each library in Rust has a class of its own for a panic, and that is no Exception.
        if isinstance(error, Exception) or type(error).__name__ == "PanicException":
            raise refusal(error) from error
        raise


class Content:
    """A file on disk, or bytes that came from a pipe."""

    def __init__(self, name: str, data: Path | bytes) -> None:
        self.name, self.data = name, data
        self.paths = [data] if isinstance(data, Path) else []
        self.packer: str | None = None
        self.start = self._start()
        self.size = data.stat().st_size if isinstance(data, Path) else len(data)
        packer = next((packer for magic, packer in _PACKERS.items() if self.start.startswith(magic)), None)
        self.packer = "zip" if name.lower().endswith(".zip") else packer
        if self.packer:
            self.start = self._start()
        plain = Path(name.lower())
        self.suffix = (Path(plain.stem) if plain.suffix in _PACKED_SUFFIXES else plain).suffix

    def _start(self) -> bytes:
        with self.open() as stream:
            return stream.read(1024)

    def hold(self) -> None:
        """Keep the bytes, so that later readings do not need the file."""
        if isinstance(self.data, Path):
            self.data = self.data.read_bytes()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            try:
                raw: IO[bytes] = self.data.open("rb") if isinstance(self.data, Path) else io.BytesIO(self.data)
                stack.enter_context(raw)
            except OSError as error:
                raise cannot_read(self.name, error) from error
            if not self.packer:
                yield raw
                return
            import lzma
            import zipfile
            import zlib

            try:
                yield stack.enter_context(self._unpacked(raw))
            except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
                raise unreadable(self.name, "a compressed file", error) from error

    def _unpacked(self, raw: IO[bytes]) -> IO[bytes]:
        if self.packer != "zip":
            stream: IO[bytes] = import_module(str(self.packer)).open(raw)
            return stream
        import zipfile

        archive = zipfile.ZipFile(raw)
        members = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        if len(members) != 1:
            raise InputError(f"{self.name} holds {listing(members) or 'no file'}. Unpack it, and name the data file.")
        return archive.open(members[0])

    def whole(self) -> Path | bytes:
        """For a library that needs to move about in the file."""
        if not self.packer:
            return self.data
        with self.open() as stream:
            data = b"".join(islice(iter(lambda: stream.read(1 << 20), b""), limits.WORKBOOK_BYTES >> 20))
            if stream.read(1):
                raise InputError(f"{self.name} unpacks to over {limits.WORKBOOK_BYTES / 1e9:g} GB. Unpack it first.")
        self.data, self.packer, self.size = data, None, len(data)
        return data
