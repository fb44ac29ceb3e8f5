"""The benchmark behind bench/catalog, which documents it."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from measure import Contender, Cost, Step, in_turns
from workspace import binaries, emptied, workspace

Blob = dict[str, Any]

OPM = Path(os.environ["CPB_OLM"]).resolve() / "opm"
ROUNDS = 3


def blobs_in(text: str) -> Iterator[Blob]:
    decoder, start = json.JSONDecoder(), 0
    while (start := text.find("{", start)) >= 0:
        blob, start = decoder.raw_decode(text, start)
        yield blob


def renamed(blob: Blob, suffix: str) -> Blob:
    """The same blob in another package, which requires what that package's own copies offer."""
    key = "name" if blob["schema"] == "olm.package" else "package"
    properties = []
    for old in blob.get("properties", []):
        if old["type"] in ("olm.package", "olm.package.required"):
            name = old["value"]["packageName"] + suffix
            old = old | {"value": old["value"] | {"packageName": name}}
        properties.append(old)
    return blob | {key: blob.get(key, "") + suffix, "properties": properties}


def long_channel(length: int) -> Iterator[Blob]:
    versions = [f"1.{minor}.0" for minor in range(length)]
    entries = [
        {"name": f"a.v{new}", "replaces": f"a.v{old}", "skipRange": f">={old} <{new}"}
        for old, new in zip(["0.1.0", *versions], versions, strict=False)
    ]
    yield {"schema": "olm.package", "name": "a", "defaultChannel": "stable"}
    yield {
        "schema": "olm.channel",
        "package": "a",
        "name": "stable",
        "entries": entries,
    }
    for version in versions:
        value = {"packageName": "a", "version": version}
        yield {
            "schema": "olm.bundle",
            "package": "a",
            "name": f"a.v{version}",
            "image": f"example.com/a:{version}",
            "properties": [{"type": "olm.package", "value": value}],
        }


def write(folder: Path, blobs: Iterator[Blob]) -> Path:
    with (emptied(folder) / "catalog.json").open("w") as file:
        for blob in blobs:
            print(json.dumps(blob, indent=4, ensure_ascii=False), file=file)
    return folder


def check(binary: str, folder: Path) -> list[Step]:
    # A valid catalog may still strand a version.
    return [Step([binary, "check", folder], folder, exit_codes=(0, 1))]


def validate(folder: Path) -> list[Step]:
    return [Step([OPM, "validate", folder], folder)]


def compare(title: str, folder: Path, other_name: str, other: Contender) -> None:
    contenders: dict[str, Contender] = {
        name: partial(check, binary, folder) for name, binary in binaries().items()
    }
    costs = in_turns(contenders | {other_name: other}, ROUNDS)
    size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    print(f"\n{title}, {size / 1e6:.0f} MB\n{'':20}{Cost.HEADER}")
    for name, cost in costs.items():
        print(f"{name:20}{cost}")
    print(f"{'  times cpb':20}{costs[other_name].times(costs['cpb'])}", flush=True)


def compare_tenfold(title: str, folder: Path, tenfold: Path) -> None:
    ours = partial(check, binaries()["cpb"], tenfold)
    compare(title, folder, "cpb, ten times", ours)


def measure(work: Path, folder: Path) -> None:
    compare(folder.name, folder, "opm", partial(validate, folder))
    # The folder's name may tell the release that it is checked for.
    rendered = emptied(emptied(work / "json") / folder.name)
    text = subprocess.check_output([OPM, "render", folder], text=True)
    (rendered / "catalog.json").write_text(text)
    compare(f"{folder.name} as JSON", rendered, "opm", partial(validate, rendered))
    suffixes = ["", *(f"-{copy}" for copy in range(9))]
    copies = (renamed(blob, suffix) for suffix in suffixes for blob in blobs_in(text))
    tenfold = write(emptied(work / "tenfold") / folder.name, copies)
    compare_tenfold(f"{folder.name} as JSON", rendered, tenfold)


if __name__ == "__main__":
    with workspace() as work:
        for catalog in sys.argv[1:]:
            measure(work, Path(catalog).resolve())
        short = write(work / "short", long_channel(2_000))
        compare_tenfold(
            "one channel", short, write(work / "long", long_channel(20_000))
        )
