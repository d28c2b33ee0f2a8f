import json
import re
import shutil
from pathlib import Path

import nbformat
import pytest

from objbayes.cli import main
from objbayes.course.published import PUBLISHED, require_current
from objbayes.course.sources import read_set

RELEASED = Path("_build/coursework/release/ps0-coins.ipynb")
OFFERED = PUBLISHED / RELEASED.name


@pytest.fixture
def book(tmp_path, sample_path, monkeypatch):
    """A checkout with one set, released. Returns the source."""
    (tmp_path / PUBLISHED).parent.mkdir(parents=True)
    shutil.copytree(sample_path.parent, tmp_path / "coursework")
    monkeypatch.chdir(tmp_path)
    assert main(["course", "release"]) == 0
    return Path("coursework", sample_path.name)


def change(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), "utf-8")


def test_one_source_gives_both_versions(book):
    nbformat.validate(nbformat.read(RELEASED, 4))
    assert RELEASED.read_bytes() == OFFERED.read_bytes()
    assert "SECRET" not in RELEASED.read_text("utf-8")
    assert "All heads is a share of one." in RELEASED.read_text("utf-8")
    assert main(["course", "solutions", "ps0"]) == 0
    solutions = Path("_build/coursework/solutions/ps0-coins-solutions.ipynb").read_text("utf-8")
    assert re.findall(r"SECRET_\w+", solutions) == re.findall(r"SECRET_\w+", book.read_text())


def test_a_release_is_reproducible_under_any_line_ending(book):
    before = OFFERED.read_bytes()
    book.write_bytes(b"\xef\xbb\xbf" + book.read_bytes().replace(b"\n", b"\r\n"))
    assert main(["course", "release"]) == 0
    assert OFFERED.read_bytes() == before


def test_a_stale_notebook_is_never_published(book):
    require_current(Path())
    change(book, "Is the coin fair?", "Is it fair?")
    with pytest.raises(ValueError, match="make coursework"):
        require_current(Path())
    assert main(["course", "release"]) == 0
    require_current(Path())
    book.rename(book.with_name("ps9-coins.md"))
    with pytest.raises(ValueError, match="has no source"):
        require_current(Path())


def test_a_book_without_the_sources_offers_what_it_has(book):
    shutil.rmtree("coursework")
    require_current(Path())
    assert main(["course", "release"]) == 1
    assert OFFERED.exists()


@pytest.mark.parametrize("path", [RELEASED, OFFERED])
def test_a_readers_work_is_never_overwritten(book, path, capsys):
    change(path, "YOUR ANSWER HERE", "My answer")
    assert main(["course", "release"]) == 1
    assert "worked in" in capsys.readouterr().err
    assert "My answer" in path.read_text("utf-8")


def test_a_readers_work_is_never_published(book):
    change(OFFERED, "YOUR ANSWER HERE", "My answer")
    with pytest.raises(ValueError, match="may hold answers"):
        require_current(Path())


def test_opening_and_saving_a_notebook_is_not_work(book):
    notebook = json.loads(RELEASED.read_bytes())
    notebook["metadata"]["language_info"] = {"name": "python"}
    RELEASED.write_text(json.dumps(notebook))
    assert main(["course", "release"]) == 0


def test_private_sets_stay_off_the_website(book):
    Path("exam").mkdir()
    shutil.copy(book, "exam/exam1.md")
    assert main(["course", "release", "--sources", "exam"]) == 0
    assert RELEASED.with_name("exam1.ipynb").exists()
    assert list(PUBLISHED.iterdir()) == [OFFERED]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("BEGIN HIDDEN TESTS", "BEGIN HIDDEN TEST", "only pairs of"),
        ("BEGIN HIDDEN TESTS", "Begin hidden tests", "only pairs of"),
        ("BEGIN HIDDEN TESTS", "BEGN HIDDEN TESTS", "only pairs of"),
        ("    ### END SOLUTION\n", "", "only pairs of"),
        (":answer: 1a", ":anwser: 1a", "unknown option 'anwser'"),
        (":answer: 1a\n", "", "no markers"),
        (":points: 2\n", "", "needs points"),
        (":test: 1b", ":test: 1a", "no other marks share"),
        (":test: 1b", ":test: 1 b", "letters and digits"),
        ('+++ {"written": "1c", "points": 4}', "", "no markers"),
        ('{"written": "1c",', "{written: 1c,", "cannot be read"),
        ("\n+++\n\nThat", "\nThat", "must end with its rubric"),
        ("SECRET_ANSWER\n", "SECRET_ANSWER\n\n```{code-cell}\n1\n```\n", "no markers"),
        ("tosses = 3, 8", "tosses = 3, (8", "not valid Python"),
    ],
)
def test_a_slip_in_a_source_is_refused(book, old, new, message):
    change(book, old, new)
    with pytest.raises(ValueError, match=message):
        read_set(book)
