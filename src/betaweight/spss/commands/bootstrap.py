"""BOOTSTRAP, which applies to the next procedure only."""

from collections import ChainMap

from betaweight import limits
from betaweight.spss import lists
from betaweight.spss.reading import one_of, read_subcommands, settings, whole
from betaweight.spss.session import Bootstrap, Session
from betaweight.spss.tokens import Cursor


def bootstrap(cursor: Cursor, session: Session) -> None:
    def keys(cursor: Cursor) -> list[str]:
        return [column.key for column in lists.before_option(cursor, session.workspace)]

    def method(cursor: Cursor) -> str:
        word = cursor.need_keyword("SIMPLE", "STRATIFIED", "RESIDUAL", "WILD")
        cursor.each_bracketed(lambda cursor: cursor.take("=") or cursor.name())
        return word

    read = settings(
        METHOD=method,
        TARGET=keys,
        INPUT=keys,
        CILEVEL=Cursor.level,
        CITYPE=one_of("PERCENTILE", "BCA"),
        NSAMPLES=whole(100, limits.RESAMPLES),
        USERMISSING=one_of("EXCLUDE", "INCLUDE"),
    )
    parts = read_subcommands(cursor, dict.fromkeys(("SAMPLING", "VARIABLES", "CRITERIA", "MISSING"), read))
    asked = ChainMap(*parts.values())
    if not (is_simple := asked.get("METHOD", "SIMPLE") == "SIMPLE"):
        message = (
            f"{cursor.place} gave no intervals, because betaweight has no {asked['METHOD']} bootstrap. Cases that "
            "lack one of its variables are left out, as in SPSS. To resample whole cases, use METHOD=SIMPLE."
        )
        session.notify("command_skipped", "warning", message, "BOOTSTRAP")
    session.bootstrap = Bootstrap(
        cursor.line,
        resamples=asked.get("NSAMPLES", 1000) if is_simple else None,
        level=asked.get("CILEVEL", 0.95),
        percentile=is_simple and asked.get("CITYPE") != "BCA",
        complete=(*asked.get("TARGET", ()), *asked.get("INPUT", ())),
        include_user_missing=asked.get("USERMISSING") == "INCLUDE",
    )


def skip_bootstrap(cursor: Cursor, session: Session) -> None:
    """Before any other procedure, BOOTSTRAP only decides which cases are used."""
    if session.bootstrap:
        message = (
            f"BOOTSTRAP on line {session.bootstrap.line} gave no intervals for {cursor.command}, because betaweight "
            "resamples only REGRESSION. Cases that lack one of its variables are left out, as in SPSS."
        )
        session.notify("command_skipped", "warning", message, "BOOTSTRAP")
