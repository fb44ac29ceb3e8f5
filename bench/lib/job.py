"""The benchmark behind bench/job, which documents it."""

import base64
import http.client
import json
import os
import shutil
import ssl
import statistics
import sys
import time
import uuid
from functools import partial
from pathlib import Path
from typing import Any

from measure import Cost, Step, in_turns
from workspace import emptied, toolsets, workspace

ROUNDS = 21
CONFIGMAPS = "/api/v1/namespaces/default/configmaps"


class Api:
    def __init__(self, cluster: Path) -> None:
        self.kubeconfig = str(cluster / "kubeconfig")
        self.address = (cluster / "server").read_text().removeprefix("https://")
        self.token = (cluster / "admin.token").read_text()
        self.tls = ssl.create_default_context(cafile=cluster / "ca.crt")
        self.tls.verify_flags &= ~ssl.VERIFY_X509_STRICT

    def exchange(self, *requests: tuple[str, str, bytes | None]) -> bytes:
        """Sends them on one new connection, and returns the last answer."""
        connection = http.client.HTTPSConnection(self.address, context=self.tls)
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Content-Type": "application/json",
        }
        for method, path, body in requests:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            answer = response.read()
            if response.status >= 300:
                raise SystemExit(f"{method} {path}: {answer.decode()}")
        connection.close()
        return answer

    def new_configmap(self) -> str:
        name = uuid.uuid4().hex
        empty = json.dumps({"metadata": {"name": name}}).encode()
        self.exchange(("POST", CONFIGMAPS, empty))
        return name

    def get(self, name: str) -> Any:
        return json.loads(self.exchange(("GET", f"{CONFIGMAPS}/{name}", None)))

    def floor_ms(self, binary_data: dict[str, str]) -> float:
        name = self.new_configmap()
        path = f"{CONFIGMAPS}/{name}"
        body = json.dumps(self.get(name) | {"binaryData": binary_data}).encode()
        start = time.perf_counter()
        self.exchange(("GET", path, None), ("PUT", path, body))
        return (time.perf_counter() - start) * 1000


def job(work: Path, bundle: Path, api: Api) -> None:
    # The Go cpb writes below its working directory, as if that were the image's root.
    image = emptied(work / "image")
    for part in ("manifests", "metadata"):
        shutil.copytree(bundle / part, image / part, copy_function=shutil.copyfile)
        (image / part).chmod(0o755)
    latest: dict[Path, str] = {}

    def steps(tools: Path) -> list[Step]:
        util = emptied(work / "util")
        out = emptied(image / "bundle")
        latest[tools] = name = api.new_configmap()
        extract = f"alpha bundle extract -m bundle/ -n default -c {name} -z".split()
        return [
            Step([tools / "cp", "-Rv", tools / "cpb", util / "cpb"], work),
            Step([util / "cpb", out], image),
            Step([tools / "opm", *extract], image, {"KUBECONFIG": api.kubeconfig}),
        ]

    sets = toolsets(work)
    costs = in_turns(
        {name: partial(steps, tools) for name, tools in sets.items()}, ROUNDS
    )
    print(f"\n{bundle.name}\n{'':20}{Cost.HEADER}{'copied':>12}{'stored':>10}")
    stored = {}
    for name, tools in sets.items():
        data = api.get(latest[tools])["binaryData"]
        stored[name] = sum(len(base64.b64decode(value)) for value in data.values())
        copied = (tools / "cpb").stat().st_size
        print(f"{name:20}{costs[name]}{copied:12}{stored[name]:10}")
    if "Go" in costs:
        more = stored["cpb"] / stored["Go"] - 1
        print(f"{'times less':20}{costs['Go'].times(costs['cpb'])}{more:+22.1%}")
    floor = statistics.median(api.floor_ms(data) for _ in range(ROUNDS))
    print(f"{'GET and PUT, JSON':20}{floor:10.1f}")


if __name__ == "__main__":
    with workspace() as work:
        for bundle in sys.argv[1:]:
            job(work, Path(bundle).resolve(), Api(Path(os.environ["CPB_TEST_CLUSTER"])))
