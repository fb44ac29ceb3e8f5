"""The benchmark behind bench/upgrades, which documents it."""

import base64
import gzip
import hashlib
import io
import json
import os
import random
import re
import socket
import subprocess
import sys
import tarfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.request import Request, urlopen

from clusters import OLM, Json, definition, new
from measure import Cost, Step, in_turns
from workspace import workspace

from doctor import load, store_quickly

INSTALLS, VERSIONS, RUNNING, ROUNDS = 100, 8, 4, 3
CATALOG_BYTES = IMAGE_BYTES = 300_000_000
MAX_CPU_MS, MAX_MIB = 10_000, 100
KINDS, FIELDS, RESOURCES = ("Lamp", "Wick", "Shade"), 250, 5
WORDS = random.Random(1).randbytes(6000).hex(" ", 3).split()


def csv_name(package: str, minor: int) -> str:
    return f"{package}.v1.{minor}.0"


def crd(package: str, kind: str, minor: int) -> Json:
    """Each version adds a field."""
    words = random.Random(package + kind)
    fields = {
        f"field{n}": {
            "type": "string",
            "description": " ".join(words.choices(WORDS, k=12)),
        }
        for n in range(FIELDS + minor)
    }
    spec = {"type": "object", "properties": fields}
    schema = {"type": "object", "properties": {"spec": spec}}
    return definition(f"{package}.example.com/v1", kind, "Namespaced", schema)


def csv(package: str, minor: int) -> Json:
    """Each version gains a right."""
    labels = {"app": package}
    container = {"name": "operator", "image": f"registry.example/{package}:{minor}"}
    pod = {"serviceAccountName": package, "containers": [container]}
    template = {"metadata": {"labels": labels}, "spec": pod}
    deployment = {"selector": {"matchLabels": labels}, "template": template}
    resources = [f"things{n}" for n in range(minor + 1)]
    rule = {"apiGroups": ["example.com"], "resources": resources, "verbs": ["get"]}
    strategy = {
        "deployments": [{"name": package, "spec": deployment}],
        "permissions": [{"serviceAccountName": package, "rules": [rule]}],
    }
    owned = [
        {
            "name": f"{kind.lower()}s.{package}.example.com",
            "kind": kind,
            "version": "v1",
        }
        for kind in KINDS
    ]
    spec = {
        "displayName": package,
        "version": f"1.{minor}.0",
        "installModes": [{"type": "AllNamespaces", "supported": True}],
        "install": {"strategy": "deployment", "spec": strategy},
        "customresourcedefinitions": {"owned": owned},
    }
    return new(OLM, "ClusterServiceVersion", "", csv_name(package, minor), spec=spec)


def manifests(package: str, minor: int) -> list[bytes]:
    objects = [csv(package, minor), *(crd(package, kind, minor) for kind in KINDS)]
    return [json.dumps(item).encode() for item in objects]


def layer(files: dict[str, bytes]) -> bytes:
    plain = io.BytesIO()
    with tarfile.open(fileobj=plain, mode="w") as tar:
        for name, content in files.items():
            header = tarfile.TarInfo(name)
            header.size, header.mode = len(content), 0o644
            tar.addfile(header, io.BytesIO(content))
    return gzip.compress(plain.getvalue(), compresslevel=1)


def digest(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(content).hexdigest()


def push(registry: str, name: str, layers: list[bytes], labels: Json) -> str:
    """Returns the image's name, by digest."""
    base, media = f"http://{registry}/v2/{name}", "application/vnd.oci.image"

    def put(url: str, kind: str, content: bytes) -> None:
        urlopen(Request(url, content, {"Content-Type": kind}, method="PUT")).close()

    def blob(kind: str, content: bytes) -> Json:
        with urlopen(Request(f"{base}/blobs/uploads/", method="POST")) as upload:
            url = f"{upload.headers['Location']}&digest={digest(content)}"
        put(url, "application/octet-stream", content)
        return {"mediaType": kind, "digest": digest(content), "size": len(content)}

    config = {"os": "linux", "architecture": "amd64", "config": {"Labels": labels}}
    config["comment"] = digest(layers[-1])
    manifest = {
        "schemaVersion": 2,
        "config": blob(f"{media}.config.v1+json", json.dumps(config).encode()),
        "layers": [blob(f"{media}.layer.v1.tar+gzip", own) for own in layers],
    }
    text = json.dumps(manifest).encode()
    put(f"{base}/manifests/{digest(text)}", f"{media}.manifest.v1+json", text)
    return f"{registry}/{name}@{digest(text)}"


def push_bundle(registry: str, package: str, minor: int) -> str:
    prefix = "operators.operatorframework.io.bundle"
    annotations = {
        f"{prefix}.mediatype.v1": "registry+v1",
        f"{prefix}.manifests.v1": "manifests/",
        f"{prefix}.metadata.v1": "metadata/",
        f"{prefix}.package.v1": package,
        f"{prefix}.channels.v1": "stable",
    }
    numbered = enumerate(manifests(package, minor))
    files = {f"manifests/{number}.json": content for number, content in numbered}
    metadata = json.dumps({"annotations": annotations}).encode()
    files["metadata/annotations.yaml"] = metadata
    return push(registry, package, [layer(files)], annotations)


def blobs(registry: str, package: str, is_embedded: bool) -> Iterator[Json]:
    entries = [
        {"name": csv_name(package, minor), "replaces": csv_name(package, minor - 1)}
        for minor in range(VERSIONS)
    ]
    yield {"schema": "olm.package", "name": package, "defaultChannel": "stable"}
    own = {"package": package}
    yield own | {"schema": "olm.channel", "name": "stable", "entries": entries}
    for minor in range(VERSIONS):
        identity = {"packageName": package, "version": f"1.{minor}.0"}
        properties: list[Json] = [{"type": "olm.package", "value": identity}]
        for kind in KINDS:
            api = {"group": f"{package}.example.com", "version": "v1", "kind": kind}
            properties.append({"type": "olm.gvk", "value": api})
        image = f"{registry}/{package}:{minor}"
        if is_embedded:
            for content in manifests(package, minor):
                data = {"data": base64.b64encode(content).decode()}
                properties.append({"type": "olm.bundle.object", "value": data})
        elif minor in (RUNNING, RUNNING + 1):
            image = push_bundle(registry, package, minor)
        name = csv_name(package, minor)
        bundle = {"schema": "olm.bundle", "name": name, "image": image}
        yield own | bundle | {"properties": properties}


def push_catalog(registry: str) -> str:
    files: dict[str, bytes] = {}
    while sum(map(len, files.values())) < CATALOG_BYTES:
        number = len(files)
        is_embedded = number >= INSTALLS or number % 2 == 0
        package = blobs(registry, f"operator{number}", is_embedded)
        text = "\n".join(json.dumps(blob, indent=4) for blob in package)
        files[f"configs/operator{number}/catalog.json"] = text.encode()
    top = layer(files)
    # In place of `opm`, its base image and its cache.
    base = layer({"bin/opm": random.Random(1).randbytes(IMAGE_BYTES - len(top))})
    label = {"operators.operatorframework.io.index.configs.v1": "/configs"}
    return push(registry, "catalog", [base, top], label)


def cluster(image: str) -> Iterator[Json]:
    yield new(OLM, "CatalogSource", "olm", "hub", spec={"image": image})
    for team in range(10):
        group = new("operators.coreos.com/v1", "OperatorGroup", f"team{team}", "all")
        yield group | {"status": {"namespaces": [""]}}
    for number in range(INSTALLS):
        namespace, package = f"team{number % 10}", f"operator{number}"
        spec = {"name": package, "source": "hub", "sourceNamespace": "olm"}
        name = csv_name(package, RUNNING)
        status = {"installedCSV": name, "currentCSV": name, "state": "AtLatestKnown"}
        yield new(OLM, "Subscription", namespace, package, spec=spec, status=status)
        running = csv(package, RUNNING) | {"status": {"phase": "Succeeded"}}
        running["metadata"]["namespace"] = namespace
        yield running
        yield from (crd(package, kind, RUNNING) for kind in KINDS)


def resources() -> Iterator[Json]:
    for number in range(INSTALLS):
        api, spec = f"operator{number}.example.com/v1", {"field0": "a"}
        for copy in range(RESOURCES):
            yield new(api, KINDS[0], "team0", f"copy{copy}", spec=spec)


def await_definitions() -> None:
    """`kubectl wait` asks for each in turn, and fails on one that has no status yet."""
    command = ["kubectl", "get", "crd", "-o", "jsonpath={.items[*].status}"]
    while True:
        statuses = subprocess.check_output(command)
        if statuses.count(b"InitialNamesAccepted") == statuses.count(b"storedVersions"):
            return
        time.sleep(3)


@contextmanager
def registry_in(work: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    storage = {"filesystem": {"rootdirectory": str(work / "data")}}
    config = {"version": 0.1, "http": {"addr": f"127.0.0.1:{port}"}, "storage": storage}
    (work / "config.yml").write_text(json.dumps(config))
    command = ["docker-registry", "serve", str(work / "config.yml")]
    with (
        (work / "access.log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=subprocess.DEVNULL) as server,
    ):
        try:
            while server.poll() is None and socket.socket().connect_ex(
                ("127.0.0.1", port)
            ):
                time.sleep(0.1)
            yield f"127.0.0.1:{port}"
        finally:
            server.terminate()


def main(work: Path, registry: str) -> None:
    folder = os.environ["CPB_TEST_CLUSTER"]
    environment = {"KUBECONFIG": f"{folder}/kubeconfig"}
    os.environ.update(environment, KUBECACHEDIR=f"{folder}/cache")
    load(list(cluster(push_catalog(registry))))
    await_definitions()
    store_quickly(list(resources()))

    command = [os.environ["CPB_BIN"], "upgrades", "--plain-http", "-o", "json"]
    run = subprocess.run(command, env=environment, capture_output=True, check=False)
    report = json.loads(run.stdout)
    verdicts = Counter((own["state"], own["next"]) for own in report["installs"])
    if verdicts != {("behind", f"1.{RUNNING + 1}.0"): INSTALLS} or report["findings"]:
        sys.exit(f"wrong verdicts: {verdicts}, {report['findings'][:3]}")
    log = (work / "access.log").read_text()
    fetched = Counter(re.findall(r'"GET (\S+/(?:blobs|manifests)/\S+)', log))
    print(f"{len(fetched)} blobs and manifests, in {fetched.total()} requests")

    cost = in_turns({"cpb": lambda: [Step(command, work, environment)]}, ROUNDS)["cpb"]
    print(f"{Cost.HEADER}\n{cost}")
    if set(fetched.values()) != {1}:
        sys.exit(f"not fetched once: {fetched.most_common(3)}")
    if cost.cpu_ms > MAX_CPU_MS or cost.peak_mib > MAX_MIB:
        sys.exit("past the bound of 10 s or 100 MiB")


if __name__ == "__main__":
    with workspace() as top, registry_in(top) as address:
        main(top, address)
