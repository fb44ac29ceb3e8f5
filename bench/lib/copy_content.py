"""The benchmark behind bench/copy-content, which documents it."""

import os
import random
from functools import partial
from pathlib import Path

from measure import Cost, Step, in_turns
from workspace import emptied, toolsets, workspace


def copy_content(work: Path) -> None:
    source, target, files = work / "configs", work / "out", 17_000
    content = random.Random(1).randbytes(340_000_000 // files)
    for index in range(files):
        path = source / f"package-{index // 40}" / f"{index}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)

    def steps(argv: list[str]) -> list[Step]:
        emptied(target)
        os.sync()
        return [Step(argv, work)]

    flags = [f"--catalog.from={source}", f"--catalog.to={target}/catalog"]
    commands = {
        name: [f"{tools}/copy-content", *flags]
        for name, tools in toolsets(work).items()
    }
    commands["cp -a"] = ["cp", "-a", str(source), f"{target}/catalog"]
    contenders = {name: partial(steps, argv) for name, argv in commands.items()}
    print(f"340 MB in {files} files\n{'':20}{Cost.HEADER}")
    for name, cost in in_turns(contenders, rounds=5).items():
        print(f"{name:20}{cost}")


if __name__ == "__main__":
    with workspace() as work:
        copy_content(work)
