"""Times doctor on each cluster, as dumps and on an API server."""

import argparse
import http.client
import json
import os
import ssl
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from clusters import CLUSTERS, CRD, OLM, Cluster, Json, definition, new

ROOT = Path(__file__).resolve().parents[2]
MAX_SECONDS, MAX_MIB, RUNS = 3, 100, 3
CONNECTIONS = 4
# Grace periods count from when the API server stored an object.
SECONDS_TO_SETTLE = 150
OLM_GROUPS = ("operators.coreos.com/", "olm.operatorframework.io/")


def yaml_lines(value: Any) -> Iterator[str]:
    if not value or not isinstance(value, dict | list):
        yield json.dumps(value)
    elif isinstance(value, list):
        for item in value:
            for number, line in enumerate(yaml_lines(item)):
                yield ("  " if number else "- ") + line
    else:
        for key, item in value.items():
            if item and isinstance(item, dict | list):
                yield f"{key}:"
                indent = "  " if isinstance(item, dict) else ""
                yield from (indent + line for line in yaml_lines(item))
            else:
                yield f"{key}: {json.dumps(item)}"


def store(objects: list[Json]) -> None:
    """Into the API server of ci/cluster, over one connection."""
    folder = Path(os.environ["CPB_TEST_CLUSTER"])
    server = http.client.HTTPSConnection(
        (folder / "server").read_text().removeprefix("https://"),
        context=ssl.create_default_context(cafile=folder / "ca.crt"),
    )
    token = (folder / "admin.token").read_text()

    def send(method: str, path: str, body: Json) -> None:
        form = "merge-patch+json" if method == "PATCH" else "json"
        headers = {"Authorization": f"Bearer {token}"}
        headers["Content-Type"] = f"application/{form}"
        server.request(method, path, json.dumps(body), headers)
        answer = server.getresponse()
        if (text := answer.read()) and answer.status >= 300:
            sys.exit(f"{path}: {text.decode()}")

    for item in objects:
        api, metadata = item["apiVersion"], item["metadata"]
        path = "/api/v1" if api == "v1" else f"/apis/{api}"
        if "namespace" in metadata:
            path += f"/namespaces/{metadata['namespace']}"
        path += f"/{item['kind'].lower()}s"
        send("POST", path, item)
        if "status" in item and not api.startswith(OLM_GROUPS):
            status = {"status": item["status"]}
            send("PATCH", f"{path}/{metadata['name']}/status", status)


def store_quickly(objects: list[Json]) -> None:
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        list(pool.map(store, [objects[n::CONNECTIONS] for n in range(CONNECTIONS)]))


def olm_definitions(objects: list[Json]) -> list[Json]:
    """CRDs that take anything, a status too, for those of OLM's kinds that are used."""
    kinds = {(OLM, "Subscription"), (OLM, "ClusterServiceVersion")}
    kinds |= {(item["apiVersion"], item["kind"]) for item in objects}
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    scopes = dict(zip(OLM_GROUPS, ("Namespaced", "Cluster")))
    return [
        definition(api, kind, scope, schema)
        for api, kind in kinds
        for group, scope in scopes.items()
        if api.startswith(group)
    ]


def load(objects: list[Json]) -> None:
    store(olm_definitions(objects))
    subprocess.run(
        ["kubectl", "wait", "--for=condition=Established", CRD, "--all"],
        stdout=subprocess.DEVNULL,
        check=True,
    )
    namespaces = {
        item["metadata"].get("name" if item["kind"] == "Namespace" else "namespace")
        for item in objects
    }
    store_quickly([new("v1", "Namespace", "", name) for name in namespaces if name])
    store_quickly([item for item in objects if item["kind"] != "Namespace"])


def run_doctor(flags: list[str]) -> subprocess.CompletedProcess[str]:
    timer = ["time", "--quiet", "--format=%e %U %S %M"]
    command = [*timer, os.environ["CPB_BIN"], "doctor", *flags]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def missing(cluster: Cluster, report: str) -> list[str]:
    return [text for text in cluster.expected if text not in report]


def measure(label: str, flags: list[str], cluster: Cluster) -> bool:
    """Prints the median of each cost, and tells whether they are within bounds."""
    runs = []
    for _ in range(RUNS):
        run = run_doctor(flags)
        if absent := missing(cluster, run.stdout):
            sys.exit(f"{label}: no {absent} in {run.stdout[-500:]}{run.stderr}")
        wall, user, system, kib = map(float, run.stderr.splitlines()[-1].split())
        runs.append((wall, user + system, kib / 1024))
    wall, cpu, mib = (sorted(costs)[RUNS // 2] for costs in zip(*runs))
    print(f"{label:48}{wall:8.2f}{cpu:8.2f}{mib:10.1f}", flush=True)
    seconds = wall if cluster.has_usual_size else cpu
    return bool(seconds < MAX_SECONDS and mib < MAX_MIB)


def as_dumps(name: str, scale: float) -> bool:
    cluster = CLUSTERS[name]
    whole = {"apiVersion": "v1", "items": list(cluster.objects(scale)), "kind": "List"}
    results = []
    for form in ("JSON", "YAML"):
        with tempfile.NamedTemporaryFile("w") as dump:
            if form == "JSON":
                json.dump(whole, dump, indent=4)
            else:
                dump.writelines(f"{line}\n" for line in yaml_lines(whole))
            dump.flush()
            label = f"{name}, {form}, {dump.tell() // 10**6} MB"
            results.append(measure(label, ["--from", dump.name], cluster))
    return all(results)


def in_this_api_server(name: str, scale: float) -> bool:
    cluster, folder = CLUSTERS[name], os.environ["CPB_TEST_CLUSTER"]
    os.environ["KUBECONFIG"] = f"{folder}/kubeconfig"
    os.environ["KUBECACHEDIR"] = f"{folder}/cache"
    load(list(cluster.objects(scale)))
    deadline = time.monotonic() + SECONDS_TO_SETTLE
    while missing(cluster, run_doctor([]).stdout) and time.monotonic() < deadline:
        time.sleep(5)
    return measure(f"{name}, API server", [], cluster)


def in_a_new_api_server(name: str, scale: float) -> bool:
    again = [sys.executable, __file__, f"--scale={scale}", f"--beside-cluster={name}"]
    return subprocess.call([f"{ROOT}/ci/cluster", *again]) == 0


def main() -> bool:
    parser = argparse.ArgumentParser(prog="bench/doctor")
    only = parser.add_mutually_exclusive_group()
    only.add_argument("--dumps", action="store_true")
    only.add_argument("--live", action="store_true")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--beside-cluster", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.beside_cluster:
        return in_this_api_server(args.beside_cluster, args.scale)

    print(f"{'':48}{'wall s':>8}{'CPU s':>8}{'peak MiB':>10}", flush=True)
    results = []
    for name in CLUSTERS:
        if not args.live:
            results.append(as_dumps(name, args.scale))
        if not args.dumps:
            results.append(in_a_new_api_server(name, args.scale))
    return all(results)


if __name__ == "__main__":
    sys.exit(0 if main() else "past the bound of 3 s or 100 MiB")
