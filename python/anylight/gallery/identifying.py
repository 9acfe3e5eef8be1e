"""The calls with which a gallery names faces."""

import os
from collections.abc import Generator, Iterable, Iterator, Sized
from functools import partial
from threading import Event
from typing import Any, Unpack

from anylight._support.threads import map_in_threads
from anylight.faces import Face
from anylight.faces.hints import FaceLocation
from anylight.gallery import queries
from anylight.gallery.cache import GalleryCache
from anylight.gallery.roster import Roster
from anylight.gallery.watching import WatchedPeople
from anylight.images import ImageLike
from anylight.images.batches import checked_batch
from anylight.images.video import VideoSource, open_video
from anylight.recognition import identification
from anylight.recognition.identification import check_query, identify_each
from anylight.recognition.pipeline import Pipeline
from anylight.recognition.results import Identification
from anylight.recognition.thresholds import DEFAULT_FAR, check_far
from anylight.recognition.watching.visitor import Visit
from anylight.recognition.watching.watch import watch


class IdentifyingRoster(Roster):
    """The part of `Gallery` that finds and names faces, and never changes the file."""

    _cache: GalleryCache

    @property
    def pipeline(self) -> Pipeline:
        """The detector, normaliser, matcher and calibration in force."""
        return self._cache.pipeline()

    def faces(self, image: ImageLike, **where: Unpack[FaceLocation]) -> list[Face]:
        """Return the faces in an image, the main one first. Any call takes one as its image.

        The parameters are those of `identify`.
        """
        return self.pipeline.faces(image, thorough=True, color=True, **where)

    def identify(
        self,
        image: ImageLike | Face,
        *,
        top: int = 5,
        far: float = DEFAULT_FAR,
        exhaustive: bool = False,
        **where: Unpack[FaceLocation],
    ) -> Identification:
        """Name the main face in an image.

        Parameters
        ----------
        image
            A path, a file's bytes, an open file, a Pillow image, an array or a `Face`.
        top
            How many candidates to list.
        far
            The chance that a stranger is given any name.
        exhaustive
            Run the full matcher on every reference, with no cheap pass before it.
        **where
            ``cropped``, ``box``, ``eyes``, ``landmarks`` and ``bgr``, as for `find_faces`.
        """
        pipeline, identify = self._querying(top, far, exhaustive)
        return identify(pipeline.main_face(image, **where))

    def identify_all(
        self,
        image: ImageLike | Face,
        *,
        top: int = 5,
        far: float = DEFAULT_FAR,
        exhaustive: bool = False,
        **where: Unpack[FaceLocation],
    ) -> list[Identification]:
        """`identify` every face in an image, the main one first. With none the list is empty."""
        pipeline, identify = self._querying(top, far, exhaustive)
        return list(map(identify, pipeline.faces(image, thorough=True, **where)))

    def identify_many(
        self,
        images: Iterable[ImageLike | Face],
        *,
        top: int = 5,
        far: float = DEFAULT_FAR,
        exhaustive: bool = False,
        **where: Unpack[FaceLocation],
    ) -> list[Identification]:
        """`identify` each image, on all threads. One that cannot be read has status "error"."""
        # A stream may bring an image long after the call, so it looks for changes before each.
        pipeline, identify = self._querying(top, far, exhaustive, isinstance(images, Sized))
        return [result for (result,) in identify_each(pipeline, images, identify, **where)]

    def identify_files(
        self,
        files: Iterable[Any],
        *,
        top: int = 5,
        far: float = DEFAULT_FAR,
        exhaustive: bool = False,
        annotate: str | os.PathLike[str] | None = None,
        overwrite: bool = False,
        **where: Unpack[FaceLocation],
    ) -> Iterator[list[Identification]]:
        """Yield the results for every face of each file, as ``anylight identify`` prints them.

        Parameters
        ----------
        files
            Paths, or samples such as `listed_images` gives. One with no face gives one result with
            the status "no_face", and one that cannot be read the status "error".
        top, far, exhaustive, **where
            As for `identify`.
        annotate
            Draw the boxes and names: into this picture or, for several files, into this folder.
        overwrite
            Let those pictures replace files that are not earlier annotations.
        """
        pipeline, identify = self._querying(top, far, exhaustive, checked=False)
        items = list(checked_batch(files, "identify_all"))
        return queries.identify_files(pipeline, items, identify, where, annotate, overwrite)

    def identify_visit(
        self,
        frames: Iterable[ImageLike | Face],
        *,
        top: int = 5,
        far: float = DEFAULT_FAR,
        exhaustive: bool = False,
        **where: Unpack[FaceLocation],
    ) -> Identification:
        """Decide once over the main faces of one visit's frames: ``far`` then holds for the visit.

        The other parameters are those of `identify`.
        """
        main_face = partial(self._querying(top, far, exhaustive)[0].main_face, turns=False, **where)
        faces = list(map_in_threads(main_face, checked_batch(frames, "identify")))
        decide = partial(identification.identify_visit, top=top, far=far, exhaustive=exhaustive)
        return self._cache.query(lambda pipeline, references: decide(pipeline, faces, references))

    def check_visit(
        self,
        frames: Iterable[Any],
        *,
        top: int = 5,
        far: float = DEFAULT_FAR,
        exhaustive: bool = False,
        **where: Unpack[FaceLocation],
    ) -> queries.VisitCheck:
        """Do what `identify_visit` does, and also find the frames that show a stranger."""
        pipeline, identify = self._querying(top, far, exhaustive)
        decide = partial(self.identify_visit, top=top, far=far, exhaustive=exhaustive)
        batch = checked_batch(frames, "identify_all")
        return queries.check_visit(pipeline, batch, identify, decide, where, far)

    def watch(
        self,
        source: VideoSource,
        *,
        far: float = DEFAULT_FAR,
        save_unknown: str | os.PathLike[str] | None = None,
        annotate: str | os.PathLike[str] | None = None,
        overwrite: bool = False,
        stop: Event | None = None,
        fps: float | None = None,
        bgr: bool = False,
    ) -> Generator[Visit, None, None]:
        """Yield a `Visit` for each person who comes into view, as soon as it is decided.

        Parameters
        ----------
        source
            A video file, a camera's number, a stream's URL, or an iterable of images or of
            ``(seconds, image)`` pairs.
        far
            The chance that a stranger is given any name during a whole visit.
        save_unknown
            A folder for each stranger's best picture.
        annotate
            A video to write, with boxes and names.
        overwrite
            Let ``annotate`` replace a file that anylight did not write.
        stop
            Once this is set, the open visits are reported and the watch ends.
        fps, bgr
            For an iterable: its frames a second (25), and whether arrays are in OpenCV's order.
        """
        check_far(far)
        people = WatchedPeople(self._cache, self)
        video = open_video(source, fps=fps, bgr=bgr)
        return watch(people, video, far, save_unknown, annotate, overwrite=overwrite, stop=stop)

    def load(self) -> None:
        """Read the templates now, and not at the first query. An empty gallery is an error."""
        self._cache.current()

    def _querying(
        self, top: int, far: float, exhaustive: bool, checked: bool = True
    ) -> tuple[Pipeline, queries.Identify]:
        """Make the checks that come before any image is read; return how to find and name faces."""
        check_query(top, far)
        decide = partial(identification.identify, top=top, far=far, exhaustive=exhaustive)

        def identify(face: Face | None) -> Identification:
            return self._cache.query(
                lambda pipeline, references: decide(pipeline, face, references), checked=checked
            )

        return self._cache.current()[0], identify
