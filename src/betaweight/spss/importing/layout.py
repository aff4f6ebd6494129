"""What DATA LIST and GET DATA say about a file."""

from dataclasses import dataclass, field

from betaweight.expressions.functions.formats import Format
from betaweight.frozen import frozen


@frozen
class Field:
    name: str | None  # None for a column to pass over
    format: Format
    record: int = 0  # these two place it in a fixed layout, counting from 0
    start: int | None = None


@dataclass
class Layout:
    arrangement: str = "FIXED"  # or LIST, with a case on each line, or FREE, with values one after another
    fields: list[Field] = field(default_factory=list)
    records: int = 1
    delimiters: str = ""  # if none, a comma or any run of spaces
    quotes: str = "'\""
    merge_spaces: bool = False
    strips_left: bool = False
    percent_fitting: float | None = None  # of a column's values, for it to be numbers or dates
    skip: int = 0
    most: int | None = None
    code_page: str | None = None
