"""APPLY DICTIONARY, which the menus call Copy Data Properties."""

from collections.abc import Collection
from functools import partial

from betaweight.data.source import Variable
from betaweight.spss import lists
from betaweight.spss.commands.get import opened
from betaweight.spss.reading import Reader, present, read_subcommands, settings
from betaweight.spss.session import Session
from betaweight.spss.tokens import Cursor
from betaweight.spss.workspace import Column, Workspace

# The fields that each keyword copies. The other keywords are about what betaweight does not keep.
_FIELDS = {
    "VARLABEL": ("label",),
    "VALLABELS": ("value_labels",),
    "MISSING": ("missing_values", "missing_ranges"),
    "FORMATS": ("format", "kind"),
    "LEVEL": ("measure", "nominal"),
    "WIDTH": ("width",),
}
_OTHERS = ("ALIGNMENT", "ATTRIBUTES", "ROLE", "WEIGHT", "DOCUMENTS", "FILELABEL", "MRSETS", "VARSETS", "ALL")
_INFO = settings(**dict.fromkeys((*_FIELDS, *_OTHERS), lambda cursor: cursor.keyword("REPLACE", "MERGE")))


def apply_dictionary(cursor: Cursor, session: Session) -> None:
    workspace = other = session.workspace
    cursor.take("/")
    cursor.keyword("FROM")
    cursor.take("=")
    if not cursor.take("*"):
        session.files.given_are_active()
        other = opened(session.files.named(cursor), None, session)
    readers: dict[str, Reader] = {
        "SOURCE": settings(VARIABLES=partial(lists.variables, workspace=other)),
        "TARGET": settings(VARIABLES=partial(lists.names, workspace=workspace)),
        "NEWVARS": present,
        **dict.fromkeys(("VARINFO", "FILEINFO"), _INFO),
    }
    asked = read_subcommands(cursor, readers)
    sources, names = (asked.get(word, {}).get("VARIABLES", []) for word in ("SOURCE", "TARGET"))
    if sources[1:] and names:
        raise cursor.error("With TARGET, SOURCE takes one variable. Type a command for each.")
    pairs = [(sources[0] if sources else other.require(name), name) for name in names]
    info = asked.get("VARINFO", {"ALL": None})
    for source, name in pairs or [(each, each.name) for each in sources or other.all()]:
        if "NEWVARS" in asked and not workspace.find(name):
            workspace.add(Variable(name, source.variable.kind), width=source.width)
        if target := workspace.require(name) if names else workspace.find(name):
            _copy(source, target, _FIELDS if "ALL" in info else info, info.get("VALLABELS") == "MERGE", workspace)
    if other.weight and asked.get("FILEINFO", {"ALL": None}).keys() & {"WEIGHT", "ALL"}:
        weight = workspace.find(other.columns[other.weight].name)
        workspace.weight = weight.key if weight and weight.type == "number" else workspace.weight


def _copy(source: Column, target: Column, words: Collection[str], merges: bool, workspace: Workspace) -> None:
    """What the source lacks stays as it is. Between a number and a string, only the label is copied."""
    for word in (each for each in words if each in _FIELDS and (source.type == target.type or each == "VARLABEL")):
        values = {name: getattr(source.variable, name) for name in _FIELDS[word]}
        if word == "VALLABELS" and merges:
            values["value_labels"] = {**source.variable.value_labels, **target.variable.value_labels}
        if any(value for name, value in values.items() if name != "kind") and (word, target.type) != (
            "FORMATS",
            "text",
        ):
            workspace.change(target, **values)
