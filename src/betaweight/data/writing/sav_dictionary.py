"""The parts of an SPSS file's dictionary that pyreadstat does not write.

They are the weight, and from an original file: write formats, alignment, roles, attributes, variable sets and multiple
response sets.
"""

import io
import re
import shutil
import struct
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO

import pyreadstat

from betaweight.data.formats.content import Content
from betaweight.data.formats.sav_layout import EXTENSION, WEIGHT_AT, Dictionary, Entry
from betaweight.frozen import frozen

_PLAIN_TEXT = (5, 17, 18)  # variable sets, and the attributes of the file and of its variables, which include roles
_RESPONSE_SETS = (7, 19)


@frozen
class Original:
    """The SPSS file that the data came from."""

    label: str
    documents: list[str]
    value_labels: Mapping[str, Mapping[float | str, str]]
    names: list[str]
    encoding: str
    dictionary: Dictionary

    @staticmethod
    def of(path: Path | None) -> "Original | None":
        content = Content(path.name, path) if path and path.is_file() else None
        if content is None or not content.start.startswith((b"$FL2", b"$FL3")):
            return None
        with content.open() as stream:
            dictionary = Dictionary(stream)
        try:
            meta = pyreadstat.read_sav(io.BytesIO(dictionary.raw), metadataonly=True, output_format="dict")[1]
        except (pyreadstat.ReadstatError, UnicodeError):  # its text is not in the encoding that it names
            return None
        described = meta.file_label or "", meta.notes, meta.variable_value_labels, meta.column_names
        return Original(*described, meta.file_encoding or "cp1252", dictionary)


def amend(path: Path, weight: str | None, original: Original | None) -> None:
    """Add to the file that pyreadstat has just written."""
    if not (weight or original):
        return
    first = path.with_name(f"{path.name}.first")
    path.replace(first)
    try:
        with first.open("rb") as written, path.open("wb") as file:
            dictionary = Dictionary(written)
            variables, raw, added = dictionary.variables("utf-8"), dictionary.raw, b""
            if weight:
                struct.pack_into("=i", raw, WEIGHT_AT, variables[weight].record)
            if original:
                _copy_display(original, dictionary)
                added = b"".join(_extensions(original, variables))
            file.write(raw[:-8] + added + raw[-8:])
            if raw.startswith(b"$FL3"):
                _copy_zipped(written, file, len(added))
            else:
                shutil.copyfileobj(written, file)
    finally:
        first.unlink()


def _copy_display(original: Original, new: Dictionary) -> None:
    old = original.dictionary
    before, after = old.variables(original.encoding), new.variables("utf-8")
    for name in before.keys() & after.keys() & set(original.names):
        if before[name].formats[0] == after[name].formats[0]:
            struct.pack_into("=2i", new.raw, after[name].formats_at, *before[name].formats)
        if (source := old.alignment_at(before[name])) and (target := new.alignment_at(after[name])):
            struct.pack_into("=i", new.raw, target, *struct.unpack_from(old.order + "i", old.raw, source))


def _extensions(original: Original, variables: Mapping[str, Entry]) -> Iterator[bytes]:
    """They name variables, so they hold only if none was dropped or renamed."""
    if not variables.keys() >= set(original.names):
        return
    old = original.dictionary.variables(original.encoding)
    short_names = {old[name].short_name.lower(): variables[name].short_name.lower() for name in old.keys() & variables}
    for subtype in sorted((*_PLAIN_TEXT, *_RESPONSE_SETS)):
        if data := original.dictionary.extension(subtype):
            if subtype in _RESPONSE_SETS:
                data = b"".join(_response_sets(data, original.encoding, short_names))
            else:
                data = _as_utf8(data, original.encoding)
            yield struct.pack("=4i", EXTENSION, subtype, 1, len(data)) + data


def _as_utf8(text: bytes, encoding: str) -> bytes:
    return text.decode(encoding, "replace").encode()


def _response_sets(data: bytes, encoding: str, short_names: Mapping[bytes, bytes]) -> Iterator[bytes]:
    """A set is `$name=D`, a value and a label that each follow their length, and its variables. C has no value."""
    while start := re.match(rb"\s*([^=]+)=(C |D|E 11? )", data):
        data, texts = data[start.end() :], list[bytes]()
        while len(texts) < (1 if start[2] == b"C " else 2) and (length := re.match(rb" ?(\d+) ", data)):
            end = length.end() + int(length[1])
            text, data = _as_utf8(data[length.end() : end], encoding), data[end:]
            texts.append(b"%d %b" % (len(text), text))
        members, _, data = data.partition(b"\n")
        names = [short_names.get(name.lower(), name) for name in members.split()]
        yield _as_utf8(start[1], encoding) + b"=" + start[2] + b" ".join([*texts, *names]) + b"\n"


def _copy_zipped(written: IO[bytes], file: IO[bytes], shift: int) -> None:
    """The cases of a .zsav lie between a header and a trailer that give places in the file, which have moved."""
    header, trailer, size = struct.unpack("=3q", written.read(24))
    file.write(struct.pack("=3q", header + shift, trailer + shift, size))
    file.write(written.read(trailer - header))  # with the fixed start of the trailer
    for plain, zipped, sizes in struct.iter_unpack("=2q8s", written.read()):
        file.write(struct.pack("=2q8s", plain + shift, zipped + shift, sizes))
