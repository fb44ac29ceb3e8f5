"""The clusters of bench/doctor, and how they are timed."""

import argparse
import hashlib
import http.client
import json
import os
import ssl
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]
ROOT = Path(__file__).resolve().parents[2]
OLM = "operators.coreos.com/v1alpha1"
NOW = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
MAX_SECONDS, MAX_MIB, RUNS = 3, 100, 3


def new(api: str, kind: str, namespace: str, name: str, **rest: Any) -> Json:
    metadata = {"name": name, "namespace": namespace, "labels": rest.pop("labels", {})}
    return {"apiVersion": api, "kind": kind, "metadata": metadata, **rest}


def unpack(package: str, pods: int) -> Iterator[Json]:
    """A failed Job, and its pods."""
    image = f"registry.example/{package}:v1"
    name = hashlib.sha256(image.encode()).hexdigest()[:63]
    labels = {"operatorframework.io/bundle-unpack-ref": name}
    steps = [
        ("util", "registry.example/olm:v1", "/bin/cp -Rv /bin/cpb /util/cpb"),
        ("pull", image, "/util/cpb /bundle"),
        (
            "extract",
            "registry.example/opm:v1",
            f"opm alpha bundle extract -c {name} -z",
        ),
    ]
    containers = [
        {"name": step, "image": image, "command": command.split()}
        for step, image, command in steps
    ]
    spec = {"restartPolicy": "Never", "nodeName": "node"}
    pod = spec | {"initContainers": containers[:2], "containers": containers[2:]}
    failed = {"status": "True", "reason": "BackoffLimitExceeded"}
    conditions = [{"type": kind, **failed} for kind in ("FailureTarget", "Failed")]
    job = new("batch/v1", "Job", "olm", name, labels=labels)
    status = {"startTime": NOW, "conditions": conditions}
    yield job | {"spec": {"template": {"spec": pod}}, "status": status}
    end = {"exitCode": 1, "message": "exec /bin/cp: exec format error"}
    state = {"name": "util", "state": {"terminated": end}}
    ended = {"phase": "Failed", "initContainerStatuses": [state]}
    labels = labels | {"job-name": name}
    for number in range(pods):
        own = f"{name[:58]}{number:05}"
        yield new("v1", "Pod", "olm", own, labels=labels, spec=pod, status=ended)


def subscription(namespace: str, package: str, status: Json) -> Json:
    spec = {"name": package, "source": "hub", "sourceNamespace": "olm"}
    return new(OLM, "Subscription", namespace, package, spec=spec, status=status)


def one_job(scale: float) -> Iterator[Json]:
    yield from unpack("etcd", int(20_000 * scale))


def many_jobs(scale: float) -> Iterator[Json]:
    """No image is named after a package, so any Subscription may wait on any Job."""
    waits = {"conditions": [{"type": "BundleUnpackFailed", "status": "True"}]}
    for number in range(int(3_000 * scale)):
        yield from unpack(f"bundle{number}", 1)
        yield subscription(f"team{number % 500}", f"operator{number}", waits)


def global_operators(scale: float) -> Iterator[Json]:
    spec = {"version": "1.0.0", "description": "An operator. " * 300}
    for number in range(50):
        name = f"operator{number}.v1.0.0"
        yield subscription("operators", f"operator{number}", {"currentCSV": name})
        for place in ["operators", *(f"team{n}" for n in range(int(500 * scale)))]:
            labels = {} if place == "operators" else {"olm.copiedFrom": "operators"}
            csv = new(OLM, "ClusterServiceVersion", place, name, labels=labels)
            yield csv | {"spec": spec, "status": {"phase": "Succeeded"}}


# Each with the text that its report has to hold.
CLUSTERS: dict[str, tuple[Callable[[float], Iterator[Json]], str]] = {
    "20,000 pods of one Job": (one_job, "error[wrong-architecture]"),
    "3,000 Jobs and Subscriptions": (many_jobs, "stuck: unpack (wrong-architecture)"),
    "25,000 copied CSVs": (global_operators, "0 errors, 0 warnings"),
}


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


def load(objects: Iterable[Json]) -> None:
    """Into the API server of ci/cluster, with OLM's kinds as CRDs that take anything."""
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

    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1alpha1", "served": True, "storage": True}
    for kind in ("Subscription", "ClusterServiceVersion"):
        plural, group = f"{kind.lower()}s", OLM.partition("/")[0]
        spec = {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [version | {"schema": {"openAPIV3Schema": schema}}],
        }
        crd = {"metadata": {"name": f"{plural}.{group}"}, "spec": spec}
        send("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", crd)
    subprocess.run(
        ["kubectl", "wait", "--for=condition=Established", "crd", "--all"],
        stdout=subprocess.DEVNULL,
        check=True,
    )
    namespaces = set()
    for item in objects:
        api, metadata = item["apiVersion"], item["metadata"]
        if (namespace := metadata["namespace"]) not in namespaces:
            namespaces.add(namespace)
            send("POST", "/api/v1/namespaces", {"metadata": {"name": namespace}})
        base = "/api/v1" if api == "v1" else f"/apis/{api}"
        path = f"{base}/namespaces/{namespace}/{item['kind'].lower()}s"
        send("POST", path, item)
        if api != OLM:
            status = {"status": item["status"]}
            send("PATCH", f"{path}/{metadata['name']}/status", status)


def measure(label: str, flags: list[str], expected: str) -> bool:
    """Prints the run with the median CPU time, and tells whether it is within bounds."""
    binary = os.environ["CPB_BIN"]
    runs = []
    for _ in range(RUNS):
        command = ["time", "--quiet", "--format=%e %U %S %M", binary, "doctor", *flags]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        if expected not in run.stdout:
            sys.exit(f"{label}: no {expected!r} in {run.stdout[-500:]}{run.stderr}")
        wall, user, system, kib = map(float, run.stderr.splitlines()[-1].split())
        runs.append((user + system, wall, kib / 1024))
    cpu, wall, mib = sorted(runs)[RUNS // 2]
    print(f"{label:48}{wall:8.2f}{cpu:8.2f}{mib:10.1f}", flush=True)
    return cpu < MAX_SECONDS and mib < MAX_MIB


def as_dumps(name: str, scale: float) -> bool:
    make, expected = CLUSTERS[name]
    whole = {"apiVersion": "v1", "items": list(make(scale)), "kind": "List"}
    results = []
    for form in ("JSON", "YAML"):
        with tempfile.NamedTemporaryFile("w") as dump:
            if form == "JSON":
                json.dump(whole, dump, indent=4)
            else:
                dump.writelines(f"{line}\n" for line in yaml_lines(whole))
            dump.flush()
            label = f"{name}, {form}, {dump.tell() // 10**6} MB"
            results.append(measure(label, ["--from", dump.name], expected))
    return all(results)


def main() -> bool:
    parser = argparse.ArgumentParser(prog="bench/doctor")
    parser.add_argument("--live", action="store_true")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--beside-cluster", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if name := args.beside_cluster:
        os.environ["KUBECONFIG"] = f"{os.environ['CPB_TEST_CLUSTER']}/kubeconfig"
        os.environ["KUBECACHEDIR"] = f"{os.environ['CPB_TEST_CLUSTER']}/cache"
        load(CLUSTERS[name][0](args.scale))
        return measure(f"{name}, API server", [], CLUSTERS[name][1])

    def live(name: str, scale: float) -> bool:
        again = [
            sys.executable,
            __file__,
            f"--scale={scale}",
            f"--beside-cluster={name}",
        ]
        return subprocess.call([f"{ROOT}/ci/cluster", *again]) == 0

    print(f"{'':48}{'wall s':>8}{'CPU s':>8}{'peak MiB':>10}", flush=True)
    results = [(live if args.live else as_dumps)(name, args.scale) for name in CLUSTERS]
    return all(results)


if __name__ == "__main__":
    sys.exit(0 if main() else "past the bound of 3 s or 100 MiB")
