import errno
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from anylight._support.files import check_replaceable, open_input, replacing, write_atomically
from anylight._support.open_galleries import register_gallery
from anylight.errors import ImageError, InputError
from anylight.images import find_images, load_image, save_image

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX locks and pipes")


@pytest.fixture
def database(tmp_path):
    with closing(sqlite3.connect(tmp_path / "staff.png")) as connection:
        connection.execute("create table people (name)")
    return tmp_path / "staff.png"


def is_locked(path):
    code = "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=0).execute('begin immediate')"
    return (
        b"locked" in subprocess.run([sys.executable, "-c", code, path], capture_output=True).stderr
    )


@posix_only
def test_no_reader_or_writer_drops_the_locks_of_an_open_gallery(database):
    opened_before = open_input(database)
    unregister = register_gallery(database)
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("insert into people values ('Ada')")
        opened_before.close()
        del opened_before
        os.link(database, database.with_name("other name"))
        assert find_images(database.parent) == []
        for name in ("staff.png", "other name", "staff.png-journal"):
            with pytest.raises(ImageError, match="is an open gallery"):
                load_image(database.with_name(name))
        with pytest.raises(InputError):
            save_image(database, database)
        assert is_locked(database)
        database.read_bytes()  # what this guards against
        assert not is_locked(database)
    unregister()
    with open_input(database) as file:
        assert file.read(6) == b"SQLite"


def test_a_gallery_and_its_journal_are_never_replaced(database):
    journal = database.with_name("staff.png-journal")
    journal.write_bytes(b"pages")
    for path in (database, journal):
        with pytest.raises(InputError, match="never replaced"):
            check_replaceable(path, lambda path: True, "ours", overwrite=True)
        with pytest.raises(InputError, match="never replaced"):
            write_atomically(path, b"")


@posix_only
def test_a_pipe_is_not_replaced_by_a_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="pipe"):
        write_atomically(tmp_path / "pipe", b"")


def test_a_failed_write_leaves_the_old_file_and_names_it(tmp_path):
    (tmp_path / "old").write_text("whole")
    with pytest.raises(OSError, match=r"No space.*old"), replacing(tmp_path / "old") as file:
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["whole"]
