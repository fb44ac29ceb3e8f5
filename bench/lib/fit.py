"""The benchmark behind bench/fit, which documents it."""

import shutil
import sys
from functools import partial
from pathlib import Path

from measure import Contender, Cost, Step, in_turns
from workspace import binaries, emptied, workspace


def fit(work: Path, bundle: Path) -> None:
    tenfold = emptied(work / "tenfold")
    for part in ("manifests", "metadata"):
        (tenfold / part).mkdir()
    shutil.copy(bundle / "metadata/annotations.yaml", tenfold / "metadata")
    for manifest in (bundle / "manifests").iterdir():
        for copy in range(10):
            shutil.copy(manifest, tenfold / f"manifests/{copy}{manifest.name}")

    def steps(binary: str, directory: Path, mebibytes: int) -> list[Step]:
        flags = f"extract --dry-run -z -l {mebibytes << 20} -m".split()
        return [Step([binary, *flags, directory], work)]

    contenders: dict[str, Contender] = {}
    for name, binary in binaries().items():
        contenders[name] = partial(steps, binary, bundle, 1)
        contenders[f"{name}, ten times"] = partial(steps, binary, tenfold, 10)
    print(f"\n{bundle.name}\n{'':20}{Cost.HEADER}")
    for name, cost in in_turns(contenders, rounds=3).items():
        print(f"{name:20}{cost}")


if __name__ == "__main__":
    with workspace() as work:
        for bundle in sys.argv[1:]:
            fit(work, Path(bundle).resolve())
