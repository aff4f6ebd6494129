"""Commands that only give output, and the traces that they would have left for later commands."""

from collections.abc import Iterator, Sequence

from betaweight.spss import command_names
from betaweight.spss.command_splitter import Command
from betaweight.spss.session import Session
from betaweight.spss.tokens import Cursor, Token, abbreviates, error_at, tokenize
from betaweight.spss.workspace import Workspace, fold

# These name saved columns as REGRESSION does, so that its next PRE_1 would be PRE_2.
_NAMED_LIKE_REGRESSION = ("REGRESSION", "UNIANOVA", "GLM", "LOGISTIC REGRESSION", "PLUM", "NOMREG")


def skip(command: Command, session: Session) -> None:
    cursor = command.cursor()
    if command.name in command_names.PROCEDURES:
        leave_traces(command, session)
    for file in outfiles(command, session):
        session.leave_unwritten(file, cursor.place)
    if command.name != "BEGIN GPL":  # part of the GGRAPH above it
        session.skip(cursor, "was skipped, because betaweight does not run it")


def leave_traces(command: Command, session: Session) -> None:
    """A procedure that is not run still ends TEMPORARY, and uses up the names of the columns that it would save."""
    _refuse_new_data(command.cursor(), _all_tokens(command))
    session.pass_cases()
    if session.has_data:
        _reserve_saved_names(command.cursor(), session.permanent)


def outfiles(command: Command, session: Session) -> Iterator[str]:
    tokens = _all_tokens(command)
    for at, token in enumerate(tokens):
        if abbreviates(token.word, "OUTFILE") or (at == 0 and command.name == "SAVE"):
            known = {*session.datasets, *session.files.handles}
            for start, each in enumerate(tokens[at + 1 : at + 5], at + 1):
                if each.kind == "text" or fold(each.typed) in known:
                    yield session.files.named(Cursor(command.name or "", tokens, start))
                    break


def _all_tokens(command: Command) -> list[Token]:
    return [*command.tokens, *tokenize((command.name == "MATRIX" and command.block) or ())]


def _refuse_new_data(cursor: Cursor, tokens: Sequence[Token]) -> None:
    """A procedure can put its results in place of the data, with OUT(*) or OUTFILE=*."""
    for at, token in enumerate(tokens[2:], 2):
        to_active = token.word == "*" and _follows_out([each.word for each in tokens[max(0, at - 4) : at]])
        if to_active or (cursor.command == "PROCESS" and tokens[at - 2].word == "SAVE" and token.word != "0"):
            problem = f"{cursor.command} would replace the data here, so skipping it would give wrong numbers."
            raise error_at(token, f"{problem} Remove that part of the command.")


def _follows_out(words: Sequence[str]) -> bool:
    has_out = any(abbreviates(word, "OUTFILE") or word == "MATRIX" for word in words)
    return has_out and words[-1] in ("(", "=") and "IN" not in words


def _reserve_saved_names(cursor: Cursor, workspace: Workspace) -> None:
    outcomes = _outcomes(cursor, workspace) if cursor.command == "GLM" else 1
    for saved in cursor.ahead("SAVE"):
        workspace.skipped_saves += (cursor.place,)
        depth = 0
        while cursor.command in _NAMED_LIKE_REGRESSION and not saved.at_break:
            token = saved.next()
            depth += (token.word == "(") - (token.word == ")")
            if token.kind == "name" and depth and not workspace.taken(token.typed):
                workspace.unsaved[fold(token.typed)] = cursor.place
            elif token.kind == "name" and not depth and not saved.at("("):
                root = "DFB0" if token.word[:3] == "DFB" else token.word[:3]
                for _ in range(outcomes):
                    workspace.unsaved[fold(f"{root}_{workspace.free_suffix([root])}")] = cursor.place


def _outcomes(cursor: Cursor, workspace: Workspace) -> int:
    """GLM saves a column for each of the outcomes that it lists first."""
    count = 0
    while cursor.at_name and workspace.find(cursor.next().typed):
        count += 1
    return max(count, 1)
