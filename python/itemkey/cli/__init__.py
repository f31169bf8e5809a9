"""The command line. Each command imports what it needs when it runs, so that help is instant."""

import sys

from cyclopts import App

from .replicate import replicate

app = App("itemkey", help="Build tests from data, and say honestly how well they will work.")
app.command(replicate)


def main() -> None:
    try:
        app()
    except (ValueError, OSError, ModuleNotFoundError) as error:
        sys.exit(f"itemkey: {error}")
