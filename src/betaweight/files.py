"""Writing a file whole or not at all, and never over an input, another output or a read-only file."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from unicodedata import normalize

from betaweight.errors import InputError

_LOCKS_FILES = os.name == "nt"
_NO_ROOM = ("ENOSPC", "EDQUOT", "EFBIG")


def check_outputs(paths: Iterable[str | Path], inputs: Iterable[Path] = ()) -> None:
    """Refuse what is sure to fail or to lose a file. Call it with all the outputs of a job, before any work."""
    inputs, earlier = list(inputs), dict[str, str | Path]()
    for path in paths:
        with _explained(path):
            target = _target(path)
            _check_target(path, target, inputs)
        # Windows and macOS ignore case, as do their drives on any system, and macOS ignores how an accent is encoded.
        key = normalize("NFC", str(target)).casefold()
        if key in earlier:
            both = (
                f"Two outputs are named {path}" if earlier[key] == path else f"{earlier[key]} and {path} are one file"
            )
            raise InputError(f"{both}, so one would replace the other. Give each output a name of its own.")
        earlier[key] = path


def cannot_read(name: str | Path, error: OSError) -> InputError:
    return _held_open(name, error) or InputError(f"Cannot open {name}: {error.strerror}. Check its name and folder.")


def _held_open(name: str | Path, error: OSError) -> InputError | None:
    """Windows keeps other programs off a file that is open, and reports that as a lack of permission."""
    if not (_LOCKS_FILES and isinstance(error, PermissionError)):
        return None
    return InputError(
        f"{name} is open in another program, such as Excel, Word or SPSS. Close it there, and try again. "
        "If it is not, you lack permission to use it."
    )


@contextmanager
def replacing(path: str | Path, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a scratch path to write to. It takes the place of `path` only if the block ends without an error."""
    check_outputs([path], inputs)
    target = _target(path)
    scratch = target.with_name(f".{os.urandom(6).hex()}{Path(path).suffix}")
    try:
        with _explained(path):
            yield scratch
            if target.is_file():
                shutil.copymode(target, scratch)
            scratch.replace(target)
    finally:
        with suppress(OSError):
            scratch.unlink()


def _target(path: str | Path) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111 (Path's own raises on ~typo)


def _check_target(path: str | Path, target: Path, inputs: Iterable[Path]) -> None:
    if target.exists() and any(source.exists() and target.samefile(source) for source in inputs):
        raise InputError(f"{path} is an input of this analysis, and inputs are never written to. Choose another name.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: the folder {target.parent} does not exist. Create it first.")
    if not os.access(target.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: the folder {target.parent} is read-only. Choose another place.")
    if not target.exists():
        return
    if not target.is_file():
        raise InputError(f"Cannot write {path}: it is a folder or a device, not a file. Choose another name.")
    # Renaming over a file needs no permission on it, and an administrator has access to every file.
    if not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
        raise InputError(f"Cannot write {path}: the file is read-only. Choose another name, or allow writing to it.")
    if _LOCKS_FILES:
        target.open("r+b").close()


@contextmanager
def _explained(path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if (held := _held_open(path, error)) and _target(path).is_file():
            raise held from error
        if errno.errorcode.get(error.errno or 0) in _NO_ROOM:
            remedy = "Free some space"
        else:  # a library may not say why
            remedy = "Close it if it is open" if error.errno else "Check that the disk has room"
        cause = error.strerror or str(error).partition("\n")[0]
        raise InputError(f"Cannot write {path}: {cause.rstrip('.')}. {remedy}, or choose another place.") from error
