"""The command line."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from betaweight.errors import InputError
from betaweight.wording.voices import COMMAND_LINE


def main() -> NoReturn:
    # Importing the libraries makes many objects and no garbage, and looking for it costs a tenth of a short run.
    gc.set_threshold(300_000)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a code page of Windows lacks most letters that a name can have
        sys.stdout.reconfigure(errors="backslashreplace")
    status = execute(sys.argv[1:])
    gc.freeze()
    sys.exit(status)


def execute(arguments: Sequence[str]) -> int:
    """Returns the exit status: 0 on success, warnings or not, and 2 on bad input."""
    from betaweight.cli import commands
    from betaweight.cli.parser import parse
    from betaweight.cli.progress_bar import progress_shown

    try:
        options = parse(arguments)
        with progress_shown():
            getattr(commands, options.pop("command"))(**options)
        sys.stdout.flush()
    except InputError as error:
        return _fail(error.message.worded(COMMAND_LINE), 2)
    except MemoryError:
        return _fail("There is not enough memory. Use fewer variables, or save the data as Parquet to stream it.", 2)
    except KeyboardInterrupt:
        return _fail("Stopped.", 130)
    except BrokenPipeError:  # as after `| head`; Python would complain again when it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _fail(message: str, status: int) -> int:
    """A message can quote a cell of the data, which must not be able to steer the terminal."""
    shown = "".join(character if character.isprintable() or character == "\n" else " " for character in message)
    print(f"betaweight: {shown}", file=sys.stderr)
    return status
