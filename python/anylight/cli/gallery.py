"""``anylight gallery``."""

from collections import Counter
from dataclasses import astuple
from pathlib import Path
from typing import Annotated

import typer

from anylight.cli import options
from anylight.cli.gallery_options import GalleryFile, counted, open_gallery
from anylight.cli.output import Format, print_rows, say
from anylight.errors import InputError

app = typer.Typer(
    help="List, remove or rename people, or change a gallery's pipeline.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@app.command("list")
def list_people(
    gallery: GalleryFile,
    name: Annotated[str | None, typer.Argument(help="List this person's images.")] = None,
    images: Annotated[bool, typer.Option("--images", help="List every image and its id.")] = False,
    format: options.OutputFormat = Format.TABLE,
) -> None:
    """List the people, or their images."""
    from anylight.gallery import Roster

    with Roster(gallery) as roster:
        with roster.database.reading():
            pass  # A mistyped path is an error, not an empty list.
        stored = roster.images(name)
    if images or name is not None:
        print_rows(("id", "name", "source", "enrolled"), map(astuple, stored), format)
    else:
        counts = Counter(image.name for image in stored)
        print_rows(("name", "images"), sorted(counts.items()), format)


@app.command()
def info(gallery: GalleryFile, format: options.OutputFormat = Format.TABLE) -> None:
    """Show the recorded pipeline."""
    from anylight.gallery import Roster
    from anylight.gallery.record import Record

    with Roster(gallery) as roster, roster.database.reading() as connection:
        record = Record.read(connection)
    shown = {
        "method": record.method,
        "normalizer": record.normalizer,
        "detector": record.detector,
        "cropped": bool(record.cropped),
        "own_calibration": record.calibration is not None,
    }
    print_rows(list(shown), [list(shown.values())], format)


@app.command()
def remove(
    gallery: GalleryFile,
    names: Annotated[list[str] | None, typer.Argument(help="The people to erase.")] = None,
    image: Annotated[
        list[int] | None, typer.Option(metavar="ID", help="One image, from list --images.")
    ] = None,
) -> None:
    """Erase people, or single images."""
    from anylight.gallery import Roster

    if bool(names) == bool(image):
        raise InputError("give either names or --image ID, to say what to remove.")
    with Roster(gallery) as roster:
        count = roster.remove(*names) if names else roster.remove_image(*image or ())
    say(f"Erased {counted(count, 'image', 'images')}.")


@app.command()
def rename(
    gallery: GalleryFile,
    old: str,
    new: str,
    merge: Annotated[
        bool, typer.Option("--merge", help="NEW may be enrolled already: they are one person.")
    ] = False,
) -> None:
    """Give a person another name."""
    from anylight.gallery import Roster

    with Roster(gallery) as roster:
        roster.rename(old, new, merge=merge)
    say(f"{old} is now {new}.")


@app.command()
def rebuild(
    gallery: GalleryFile,
    method: options.Method = None,
    model: options.ModelFile = None,
    normalize: options.Normalize = None,
) -> None:
    """Make the templates again from the stored crops.

    An option that is given replaces the recorded one; --normalize none drops the normaliser.
    """
    from anylight.gallery import Roster, enrollment
    from anylight.gallery.record import Options

    asked = Options(options.chosen_method(method, model), options.named_or_imported(normalize))
    with Roster(gallery) as roster:
        dropped = enrollment.rebuild(roster.database, asked)
    say("Rebuilt the templates.")
    if dropped:
        say("The stored calibration does not hold for the new pipeline, and was dropped.")


@app.command()
def set_calibration(
    gallery: GalleryFile,
    file: Annotated[Path | None, typer.Argument(help="A file from anylight calibrate.")] = None,
    shipped: Annotated[
        bool, typer.Option("--shipped", help="Go back to the calibration that anylight ships.")
    ] = False,
    method: options.Method = None,
    normalize: options.Normalize = None,
) -> None:
    """Store the thresholds that identify uses."""
    if shipped == (file is not None):
        raise InputError("give either a calibration file or --shipped.")
    with open_gallery(gallery, method, None, normalize) as opened:
        opened.set_calibration(file)
    say("Stored the calibration." if file else "Dropped the stored calibration.")
