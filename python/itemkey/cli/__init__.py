"""The command line. Each command imports what it needs when it runs, so that help is instant."""

import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

from cyclopts import App, CycloptsError, Group, Parameter

from .describe import describe
from .equate import equate
from .plan import plan
from .replicate import replicate
from .scales import scales
from .score import score
from .select import select
from .shorten import shorten
from .simulate import simulate
from .terminal import complain, tolerate_any_text
from .validate import validate
from .weigh import weigh

app = App(
    "itemkey",
    help="Build tests from data, and say honestly how well they will work.",
    default_parameter=Parameter(negative=()),
    group_arguments=Group("Files", sort_key=-1),
    result_action="return_value",
    exit_on_error=False,
    print_error=False,
)
COMMANDS = (
    describe,
    select,
    weigh,
    validate,
    scales,
    shorten,
    equate,
    score,
    plan,
    simulate,
    replicate,
)
for command in COMMANDS:
    app.command(command)

# Exit statuses. One that a signal causes is 128 and the signal's number, as in a shell.
REFUSED = 1
MISTYPED = 2
SIGNALLED = 128
PIPE_CLOSED = SIGNALLED + 13  # Windows has no signal.SIGPIPE.


def main(arguments: Sequence[str] | None = None) -> None:
    tolerate_any_text()
    try:
        with warnings.catch_warnings(), _exiting_on_termination():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = lambda message, *_, **__: complain(message, "warning: ")
            app(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes again as it exits, and would report the closed pipe then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(PIPE_CLOSED)
    except KeyboardInterrupt:
        sys.exit(SIGNALLED + signal.SIGINT)
    except CycloptsError as error:
        _fail(error, MISTYPED)
    except MemoryError:
        _fail("there is not enough memory for these data")
    except (ValueError, OSError, ModuleNotFoundError) as error:
        _fail(error)


@contextmanager
def _exiting_on_termination() -> Iterator[None]:
    """So that half-written files are removed, which being killed outright would not do."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(SIGNALLED + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def _fail(error: object, status: int = REFUSED) -> NoReturn:
    complain(error)
    sys.exit(status)
