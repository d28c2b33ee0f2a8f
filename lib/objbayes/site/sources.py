"""The book's sources, which the wheel carries, and copying them out for a reader."""

from pathlib import Path

#: What a book is made of. ``pyproject.toml`` puts the same into the wheel.
PARTS = ("_config.yml", "_toc.yml", "chapters", "docs/api.md", "docs/explorers.md")


def book_root() -> Path:
    """Return the folder that holds the book: inside the installed package, or the checkout."""
    package = Path(__file__).resolve().parents[1]
    packaged = package / "_book"
    return packaged if packaged.is_dir() else package.parents[1]


def copy_book(target: Path) -> tuple[list[Path], list[Path]]:
    """Write out the sources. Return the files written, and those kept because they differ."""
    root = book_root()
    sources = [path for part in PARTS for path in [root / part, *sorted((root / part).rglob("*"))]]
    written, kept = [], []
    for source in filter(Path.is_file, sources):
        relative = source.relative_to(root)
        if any(name.startswith((".", "__pycache__")) for name in relative.parts):
            continue
        copy, content = target / relative, source.read_bytes()
        copy.parent.mkdir(parents=True, exist_ok=True)
        try:
            with copy.open("xb") as file:
                file.write(content)
            written.append(copy)
        except FileExistsError:
            if not copy.is_file() or copy.read_bytes() != content:
                kept.append(copy)
    return written, kept
