import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from driving import CHROMIUM, ROOT, chromium


def _missing(reason):
    """A test that cannot run is skipped on a reader's machine, and fails in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        _missing("chromium is not on PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Open an address. The page's ``faults`` gathers its errors and its outside requests."""
    contexts = []

    def open_page(address, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.set_default_timeout(30_000)
        page.faults = faults = []
        home = "file:" if address.startswith("file:") else "/".join(address.split("/")[:3]) + "/"

        def refuse(route):
            faults.append(f"outside request: {route.request.url}")
            route.abort()

        page.route(lambda url: not url.startswith(home), refuse)
        page.on("pageerror", lambda error: faults.append(f"script error: {error}"))
        page.on("console", lambda m: m.type == "error" and faults.append(f"{m.text} {m.location}"))
        page.goto(address)
        if options.get("java_script_enabled", True):
            page.evaluate("async () => { await window.MathJax?.startup?.promise }")
        return page

    yield open_page
    for context in contexts:
        context.close()


@pytest.fixture(scope="session")
def site():
    """The real book, as ``make book`` left it."""
    html = ROOT / "_build" / "html"
    if not (html / "index.html").exists():
        _missing("the book is not built: run 'make book'")
    return html


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def hosted_site(site):
    """The book's address on a static host, where it lies under a sub-path."""
    handler = partial(_QuietHandler, directory=site.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{site.name}"
        server.shutdown()


@pytest.fixture(scope="session")
def new_sample(tmp_path_factory):
    """Return a fresh copy of a small book that has every feature and the real configuration."""

    def copy():
        book = tmp_path_factory.mktemp("sample") / "bøk på prøve"
        shutil.copytree(Path(__file__).with_name("sample"), book)
        for name in ["_config.yml", "chapters/jupytext.toml", "chapters/appendix/bibliography.md"]:
            (book / name).parent.mkdir(exist_ok=True)
            shutil.copy(ROOT / name, book / name)
        return book

    return copy
