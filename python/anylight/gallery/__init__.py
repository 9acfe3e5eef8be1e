"""The enrolled people: in memory, or as one SQLite file."""

from anylight.gallery.enrollment import Enrollment, EnrollmentError
from anylight.gallery.gallery import Gallery
from anylight.gallery.roster import EnrolledImage, Roster

__all__ = ["EnrolledImage", "Enrollment", "EnrollmentError", "Gallery", "Roster"]
