"""The benchmark behind bench/node, which documents it."""

import os
import re
import secrets
import shutil
import socket
import statistics
import string
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
REGISTRY = "registry.example"
REGISTRY_LOG = Path(os.environ["CPB_TEST_CLUSTER"], "docker-registry.log")

# The node holds on to an image's layers for as long as it has a container of it.
FORGET_IMAGES = """
export CONTAINERD_NAMESPACE=k8s.io
while ctr containers ls | grep registry.example | grep -qv /pause:; do sleep 1; done
pause=$(ctr images ls | awk '/pause:/ { print $3 }')
ctr images ls | awk -v pause=$pause 'NR > 1 && $3 != pause { print $1 }' >/tmp/images
xargs -r ctr images rm --sync </tmp/images >/dev/null && sync && echo forgotten
exit
"""


@dataclass
class Way:
    """The images that the Job names, in a namespace of the same name."""

    name: str
    util: str
    opm: str


def run(*command: str | Path, stdin: str = "") -> None:
    subprocess.run(
        command, input=stdin, text=True, check=True, stdout=subprocess.DEVNULL
    )


def push_programs(image: str, programs: list[Path]) -> str:
    with tempfile.TemporaryDirectory() as root:
        Path(root, "bin").mkdir()
        for program in programs:
            shutil.copy(program, Path(root, "bin"))
        run(ROOT / "ci/node-image", image, root, "--config.user=1001")
    return f"{REGISTRY}/{image}"


def prepare(arch: str, version: str, dist: str, peer: Path) -> list[Way]:
    in_util = [peer / name for name in ("cp", "cpb", "copy-content")]
    if kit := os.environ.get("CPB_OLM"):
        in_util += [Path(kit, "olm"), Path(kit, "catalog")]
    print("The Go util image holds", *(program.name for program in in_util))
    util = push_programs("go/olm:1", in_util)
    opm = push_programs("go/opm:1", [peer / "opm"])
    run(ROOT / "ci/node-image", "bundle:1", ROOT / "examples/bundle")
    with tempfile.TemporaryDirectory() as output:
        options = f"--arch {arch} --opm-base {opm} --insecure --push {REGISTRY}/olm"
        folders = ["--dist", dist, "--output", output]
        run(ROOT / "ci/images", *options.split(), *folders)
    run("kubectl", "apply", "-f", ROOT / "deploy/policy-v1beta1.yaml")

    ours = f"{REGISTRY}/olm/cpb:{version}", f"{REGISTRY}/olm/cpb-opm:{version}"
    ways = [Way("policy", util, opm), Way("patch", *ours), Way("go", util, opm)]
    for way in ways:
        choice = "enabled" if way.name == "policy" else "disabled"
        labels = f"cpb.unpack={choice}", "pod-security.kubernetes.io/enforce=restricted"
        run("kubectl", "create", "namespace", way.name)
        run("kubectl", "label", "namespace", way.name, *labels)
    return ways


def forget_images() -> None:
    with socket.create_connection(("node", 23), timeout=600) as shell:
        shell.sendall(FORGET_IMAGES.encode())
        if (answer := shell.makefile().readline()) != "forgotten\n":
            raise SystemExit(f"the node has kept its images: {answer}")


def bytes_served() -> int:
    sizes = re.findall(r'"GET /v2/\S+ HTTP/\S+" 200 (\d+)', REGISTRY_LOG.read_text())
    return sum(map(int, sizes))


def unpack(way: Way) -> tuple[float, int]:
    """Runs one Job, and returns its seconds and the bytes that were pulled."""
    name = secrets.token_hex(32)[:63]
    template = string.Template((ROOT / "ci/guests/unpack-job.yaml").read_text())
    objects = template.substitute(
        NAMESPACE=way.name,
        NAME=name,
        UTIL_IMAGE=way.util,
        OPM_IMAGE=way.opm,
        BUNDLE_IMAGE=f"{REGISTRY}/bundle:1",
    )
    job = "--namespace", way.name, f"job/{name}"
    served = bytes_served()
    start = time.perf_counter()
    run("kubectl", "create", "-f", "-", stdin=objects)
    run("kubectl", "wait", *job, "--for=condition=Complete", "--timeout=600s")
    seconds = time.perf_counter() - start
    run("kubectl", "delete", *job, "--cascade=foreground")
    return seconds, bytes_served() - served


def main(arch: str, version: str, dist: str, peer: str, rounds: str) -> None:
    ways = prepare(arch, version, dist, Path(peer))
    # A node's first pod pays for the pause image, and for qemu's first sight of the code.
    unpack(ways[1])
    runs: dict[tuple[str, str], list[tuple[float, int]]] = defaultdict(list)
    for _ in range(int(rounds)):
        for way in ways:
            forget_images()
            for state in ("cold", "warm"):
                seconds, pulled = unpack(way)
                print(state, way.name, f"{seconds:.1f} s", pulled, file=sys.stderr)
                runs[state, way.name].append((seconds, pulled))

    print(f"{'':12}{'median s':>10}{'range':>14}{'of Go':>8}{'bytes':>12}{'of Go':>8}")
    for state in ("cold", "warm"):
        go_seconds, go_bytes = map(statistics.median, zip(*runs[state, "go"]))
        for way in ways:
            times, sizes = zip(*runs[state, way.name])
            seconds, pulled = statistics.median(times), statistics.median(sizes)
            spread = f"{min(times):.1f} to {max(times):.1f}"
            share = f"{pulled / go_bytes:.1%}" if go_bytes else ""
            print(
                f"{state} {way.name:7}{seconds:10.1f}{spread:>14}"
                f"{seconds / go_seconds:8.0%}{pulled:12,.0f}{share:>8}"
            )
    print(f"load average {os.getloadavg()[1]:.1f}, on {os.cpu_count()} cores")


if __name__ == "__main__":
    main(*sys.argv[1:])
