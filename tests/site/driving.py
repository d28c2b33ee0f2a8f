"""Start Chromium and JupyterLab, for the tests and the benchmark."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[2]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OBJBAYES = Path(sys.executable).with_name("objbayes")


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"]
        )
        yield browser
        browser.close()


@contextmanager
def jupyterlab(book):
    """Run ``objbayes lab`` on a book, apart from the user's settings, and yield its address."""
    with tempfile.TemporaryDirectory() as home:
        folders = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
        with Path(home, "log").open("w") as log:
            server = subprocess.Popen(
                [OBJBAYES, "lab", book, "--no-browser", "--allow-root", "--ip=127.0.0.1"],
                env={**os.environ, **dict.fromkeys(folders, home)},
                stdout=log,
                stderr=log,
            )
        try:
            # The server writes this file once it has a port, and then the page that opens it.
            while not list(Path(home).glob("jpserver-*-open.html")):
                if server.poll() is not None:
                    raise RuntimeError(Path(home, "log").read_text())
                time.sleep(0.1)
            info = json.loads(next(Path(home).glob("jpserver-*.json")).read_text())
            while "is running at" not in Path(home, "log").read_text() and server.poll() is None:
                time.sleep(0.1)
            yield f"{info['url']}lab?token={info['token']}"
        finally:
            server.terminate()
            server.wait()


def run_in_lab(page, address, *names):
    """Double-click down a path from ``chapters``, and run the notebook that opens."""
    page.set_default_timeout(120_000)
    page.goto(address)
    for name in names:
        page.locator(".jp-DirListing-item", has_text=name).dblclick()
    page.wait_for_selector(".jp-Notebook-ExecutionIndicator[data-status=idle]")
    # JupyterLab evaluates the numbers in a cell's prose only once it has drawn that cell.
    page.wait_for_selector(".jp-Cell")
    page.wait_for_function(
        """[...document.querySelectorAll(".jp-MarkdownCell")]
            .every((cell) => cell.querySelector(".myst :is(p, h1, h2, aside, details)"))"""
    )
    # A run in the first moments after the kernel connects can leave the widgets undrawn.
    page.wait_for_timeout(3000)
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator(".lm-Menu [data-command='runmenu:run-all']").click()
