"""The ``objbayes`` command."""

import argparse
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from objbayes.course.command import register
from objbayes.site.lab import open_lab
from objbayes.site.preview import preview
from objbayes.site.sources import copy_book


def _copy(arguments: argparse.Namespace) -> int:
    written, kept = copy_book(arguments.folder)
    print(f"Wrote {len(written)} files to {arguments.folder}.")
    for path in kept:
        print(f"Kept {path}, which differs from the book's. To get the book's, move yours away.")
    return 0


def _preview(arguments: argparse.Namespace) -> int:
    pages, clean = preview(arguments.pages, arguments.out)
    print(*(page for page in pages if page.exists()), sep="\n")
    return 0 if clean else 1


def _parser() -> argparse.ArgumentParser:
    """Return the parser. Each command sets ``run``, which returns the exit status."""
    parser = argparse.ArgumentParser(prog="objbayes", description="Objective Bayes, Executed.")
    parser.add_argument("--version", action="version", version=version("objbayes"))
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    command = commands.add_parser("copy", help="write out the book's sources; never overwrites")
    command.add_argument("folder", type=Path, metavar="DIR")
    command.set_defaults(run=_copy)

    command = commands.add_parser("lab", help="open a book's chapters as notebooks in JupyterLab")
    command.add_argument("folder", type=Path, nargs="?", default=Path(), metavar="DIR")
    command.add_argument("options", nargs=argparse.REMAINDER, help="passed to jupyter lab")
    command.set_defaults(run=lambda arguments: open_lab(arguments.folder, arguments.options))

    command = commands.add_parser("preview", help="build some pages only, and show their warnings")
    command.add_argument("pages", type=Path, nargs="+", metavar="PAGE")
    command.add_argument("--out", type=Path, metavar="DIR", help="default: _build/preview")
    command.set_defaults(run=_preview)

    register(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    arguments = _parser().parse_args(argv)
    try:
        return arguments.run(arguments) or 0
    except (ValueError, OSError) as error:
        print(f"objbayes: {error}", file=sys.stderr)
    except ModuleNotFoundError as error:
        print(f"objbayes: {error}. Install the package's book and course extras.", file=sys.stderr)
    return 1
