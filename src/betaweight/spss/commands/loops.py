"""VECTOR, and LOOP with END LOOP and BREAK."""

from betaweight import limits
from betaweight.expressions.functions.formats import Format
from betaweight.expressions.tree import Constant, Node
from betaweight.spss import lists
from betaweight.spss.commands.compute import condition_of, declared, target
from betaweight.spss.expressions import Parser, read_format
from betaweight.spss.program import Counter
from betaweight.spss.session import Session
from betaweight.spss.tokens import Cursor
from betaweight.spss.workspace import fold


def vector(cursor: Cursor, session: Session) -> None:
    """`v = a TO b` names variables that exist, and `v w(4, F2)` makes v1 to v4 and w1 to w4."""
    for _ in cursor.parts(needs_slash=False):
        names = lists.names(cursor)
        if len(names) == 1 and cursor.take("="):
            elements = {names[0]: lists.variables(cursor, session.workspace)}
            lists.one_type(elements[names[0]], cursor)
        else:
            length, form = cursor.bracketed(_length_and_format)
            elements = {
                name: [declared(f"{name}{at + 1}", form, session.workspace) for at in range(length)] for name in names
            }
        session.program.vectors |= {fold(name): [each.key for each in columns] for name, columns in elements.items()}


def _length_and_format(cursor: Cursor) -> tuple[int, Format]:
    form = read_format(cursor) if cursor.at_name else Format()
    cursor.take(",")
    length = cursor.integer(1, limits.SYNTAX_VARIABLES)
    cursor.take(",")
    return length, read_format(cursor) if cursor.at_name else form


def loop(cursor: Cursor, session: Session) -> None:
    """Without an index, SET MXLOOPS bounds the rounds."""
    parser = Parser(cursor, session.workspace, session.program)

    def number() -> Node:
        return parser.convert(parser.expression(), "number")

    counter = Counter(None, Constant(1.0), Constant(float(session.most_loops)), Constant(1.0))
    if cursor.peek(1).word == "=":
        token, index = cursor.peek(), target(lists.new_name(cursor), session.workspace)
        if index.type == "text":
            raise cursor.expected("a numeric variable to count with", token)
        cursor.need("=")
        first = number()
        cursor.need("TO")
        counter = Counter(index, first, number(), number() if cursor.take("BY") else Constant(1.0))
    session.program.loop(cursor.tokens[0], counter)
    if cursor.take("IF"):
        session.program.go_on_if(condition_of(cursor, session))


def end_loop(cursor: Cursor, session: Session) -> None:
    program = session.program
    if not (program.branches and program.branches[-1].loop):
        raise cursor.error("END LOOP expected a LOOP above it, with every DO IF inside it closed.")
    if cursor.take("IF"):
        program.go_on_if(program.call("not", condition_of(cursor, session)))
    program.end_loop()


def break_loop(cursor: Cursor, session: Session) -> None:
    if not any(branch.loop for branch in session.program.branches):
        raise cursor.error("BREAK expected a LOOP above it, but found none.")
    session.program.break_loop()
