"""Usage: conda_install.py PREFIX SPEC...

Installs conda-forge packages with rattler, so that no conda client is needed.
"""

import asyncio
import os
import sys

import rattler


async def install(prefix: str, specs: list[str]) -> None:
    host = rattler.VirtualPackage.detect()
    packages = await rattler.solve(["conda-forge"], specs, virtual_packages=host)
    await rattler.install(packages, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1], sys.argv[2:]))
    # rattler's threads outlive its calls, and can crash an interpreter that shuts down.
    os._exit(0)
