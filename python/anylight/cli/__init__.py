"""The command line. Command modules import the library inside their functions: help stays quick."""

import os
import sys

import typer

from anylight.cli import info
from anylight.cli.output import say
from anylight.errors import AnylightError

app = typer.Typer(
    help="Face recognition that works in any light.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(info.info)


@app.callback()
def _group() -> None:
    """Face recognition that works in any light."""


def main() -> None:
    """Run the command line; an error is one message and exit status 2."""
    try:
        app(prog_name="anylight")
    except AnylightError as error:
        say(f"error: {error}")
        sys.exit(2)
    except OSError as error:
        cause = f"{os.fsdecode(error.filename)}: {error.strerror}" if error.filename else error
        say(f"error: {cause}")
        sys.exit(2)
