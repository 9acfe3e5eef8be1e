"""Name the people who come to a camera, with one decision for each visit.

    python examples/camera_loop.py staff.gallery 0           # the first camera
    python examples/camera_loop.py staff.gallery door.mp4    # a video file

``far`` is the chance that one decision names a stranger. Deciding on every frame would give a
stranger thirty tries a second, so this loop decides once, and then waits until the face has gone.
"""

import argparse
from collections.abc import Iterable, Iterator
from itertools import chain, repeat

import cv2
import numpy as np

import anylight
from anylight.faces import Face
from anylight.text import for_terminal

# Usable frames that a decision waits for: more is surer, fewer is quicker.
FRAMES_TO_DECIDE = 10
# Frames without a face that end a visit: more rides out missed detections, fewer parts a queue.
FRAMES_TO_LEAVE = 30


def frames_of(capture: cv2.VideoCapture) -> Iterator[np.ndarray]:
    """Yield frames until the source ends."""
    while (read := capture.read())[0]:
        yield read[1]


def visits(gallery: anylight.Gallery, frames: Iterable[np.ndarray]) -> Iterator[list[Face]]:
    """Yield each visit's faces once: when there are enough, or else when the person leaves."""
    faces: list[Face] = []
    absent = 0
    sightings = (gallery.faces(frame, cropped=False, bgr=True) for frame in frames)
    for found in chain(sightings, repeat([], FRAMES_TO_LEAVE)):
        absent = 0 if found else absent + 1
        if found and found[0].usable and len(faces) < FRAMES_TO_DECIDE:
            faces.append(found[0])
            if len(faces) == FRAMES_TO_DECIDE:
                yield faces
        elif absent == FRAMES_TO_LEAVE:
            if 0 < len(faces) < FRAMES_TO_DECIDE:
                yield faces
            faces = []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("gallery", help="a file from anylight enroll")
    parser.add_argument("source", help="a camera's number, or a video file")
    parser.add_argument("--far", type=float, default=0.001, help="for one visit")
    options = parser.parse_args()
    capture = cv2.VideoCapture(
        int(options.source) if options.source.isdecimal() else options.source
    )
    try:
        if not capture.isOpened():
            parser.exit(2, f"error: cannot open {options.source}.\n")
        with anylight.Gallery(options.gallery) as gallery:
            gallery.load()
            for faces in visits(gallery, frames_of(capture)):
                result = gallery.identify_visit(faces, far=options.far)
                print(for_terminal(f"{result.status} {result.name or ''}".strip()), flush=True)
    except anylight.AnylightError as error:
        parser.exit(2, f"error: {error}\n")
    finally:
        capture.release()


if __name__ == "__main__":
    main()
