"""Start JupyterLab so that a double click opens a chapter as a notebook."""

from collections.abc import Sequence
from pathlib import Path


def open_lab(folder: Path, options: Sequence[str] = ()) -> None:
    """Run JupyterLab in a book's folder. The user's own settings are left as they are."""
    from jupyterlab.labapp import LabApp

    if not (folder / "chapters").is_dir():
        raise ValueError(f"{folder.resolve()} has no chapters: write them with 'objbayes copy DIR'")
    # Among them is windowing "none": prose that is not yet drawn would miss its {eval} values.
    settings = Path(__file__).with_name("lab_settings")
    LabApp.launch_instance(
        [
            f"--ServerApp.root_dir={folder.resolve()}",
            f"--LabApp.app_settings_dir={settings}",
            "--FileContentsManager.preferred_dir=chapters",
            *options,
        ]
    )
