"""A temporary folder, and the binaries that take turns in it."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def workspace() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="cpb-bench.") as folder:
        yield Path(folder)


def emptied(directory: Path) -> Path:
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    return directory


def binaries() -> dict[str, str]:
    named = {"cpb": os.environ["CPB_BIN"]}
    if baseline := os.environ.get("CPB_BASELINE"):
        named["baseline"] = baseline
    return named


def toolsets(work: Path) -> dict[str, Path]:
    """For each contender, a folder with cp, cpb, opm and copy-content."""
    folders = {}
    for name, binary in binaries().items():
        folders[name] = folder = emptied(work / name)
        shutil.copy(binary, folder / "cpb")
        for role in ("cp", "opm", "copy-content"):
            (folder / role).symlink_to("cpb")
    if peer := os.environ.get("CPB_PEER"):
        folders["Go"] = Path(peer).resolve()
    return folders
