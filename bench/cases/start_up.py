"""What a new process pays before any work."""

from collections.abc import Iterator

from harness import Case, python


def cases() -> Iterator[Case]:
    numpy = {"import numpy alone": python("-c", "import numpy")}
    yield Case("import numpy, anylight", lambda: (python("-c", "import numpy, anylight"), numpy))
    gallery = python("-c", "from anylight import Gallery")
    yield Case("from anylight import Gallery", lambda: (gallery, numpy))
    yield Case("anylight --help", lambda: (python("-m", "anylight", "--help"), {}), limit=0.3)
