"""The command line. Command modules import the library inside their functions: help stays quick."""

import gc
import io
import os
import sys
import traceback
import warnings
from typing import Any

import typer
from typer.core import TyperGroup

from anylight.cli import (
    calibrate,
    demo,
    download,
    enroll,
    evaluate,
    gallery,
    group,
    identify,
    info,
    landmarks,
    normalize,
    reproduce_kim,
    reproduce_perronnin,
    train,
    verify,
    watch,
)
from anylight.cli.output import say
from anylight.errors import AnylightError
from anylight.text import shortened

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


class _Commands(TyperGroup):
    """Ends every error with one message and status 2. Typer's own 1 would read as "different"."""

    def invoke(self, ctx: Any) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except AnylightError as error:
            message = f"error: {error}"
        except OSError as error:
            cause = f"{os.fsdecode(error.filename)}: {error.strerror}" if error.filename else error
            message = "" if isinstance(error, BrokenPipeError) else f"error: {cause}"
        except Exception as error:
            if hasattr(error, "exit_code"):  # Typer's own exits and usage errors
                raise
            message = traceback.format_exc()  # a fault of ours, or of a user's matcher
        try:
            if message:
                say(shortened(message))
            sys.stdout.flush()
        except OSError:
            os._exit(2)  # nobody is reading, and Python would fail again on its last flush
        sys.exit(2)


app = typer.Typer(
    cls=_Commands,
    help="Face recognition that works in any light.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    demo.demo,
    enroll.check,
    enroll.enroll,
    identify.identify,
    watch.watch,
    group.group,
    verify.verify,
    verify.explain,
    normalize.normalize,
    train.train,
    landmarks.landmarks,
    calibrate.calibrate,
    evaluate.evaluate,
    download.download,
    info.info,
):
    app.command()(command)
app.add_typer(gallery.app, name="gallery")

reproduce = typer.Typer(help="Print a paper's table beside ours.", no_args_is_help=True)
reproduce.command()(reproduce_perronnin.perronnin)
reproduce.command()(reproduce_kim.kim)
app.add_typer(reproduce, name="reproduce")


def main() -> None:
    """Run the command line."""
    # Pillow warns of sizes that are within our own limit, and of EXIF fields that we do not read.
    warnings.filterwarnings("ignore", module="PIL")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # The locale may lack a name's letters.
    # Imports make many lasting objects, which the collector would otherwise scan again and again.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    app(prog_name="anylight")
