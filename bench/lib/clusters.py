"""The clusters of bench/doctor."""

# They test that pods are grouped in linear time, that no Job is matched against every Subscription,
# that copied CSVs are neither downloaded nor kept, and that a cause is followed with no list of
# CRDs.

import base64
import hashlib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]
OLM = "operators.coreos.com/v1alpha1"
OLM_V1 = "olm.operatorframework.io/v1"
CRD = "CustomResourceDefinition"


def ago(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - seconds))


NOW, EARLIER = ago(0), ago(3600)


def new(api: str, kind: str, namespace: str, name: str, **rest: Any) -> Json:
    """An object of the whole cluster has an empty namespace."""
    metadata = {"name": name, "labels": rest.pop("labels", {})}
    if namespace:
        metadata["namespace"] = namespace
    return {"apiVersion": api, "kind": kind, "metadata": metadata, **rest}


def condition(kind: str, status: bool, reason: str, message: str = "") -> Json:
    return {
        "type": kind,
        "status": str(status),
        "reason": reason,
        "message": message,
        "lastTransitionTime": EARLIER,
    }


def definition(api: str, kind: str, scope: str, schema: Json) -> Json:
    (group, version), plural = api.split("/"), f"{kind.lower()}s"
    served = {"name": version, "served": True, "storage": True}
    spec = {
        "group": group,
        "scope": scope,
        "names": {"kind": kind, "plural": plural},
        "versions": [served | {"schema": {"openAPIV3Schema": schema}}],
    }
    return new("apiextensions.k8s.io/v1", CRD, "", f"{plural}.{group}", spec=spec)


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


def workload(
    namespace: str, name: str, labels: Json, crashes: bool = False
) -> Iterator[Json]:
    """A Deployment, and its pod."""
    selector = {"app": name}
    containers = [{"name": "manager", "image": "registry.example/operator:v1"}]
    template = {"metadata": {"labels": selector}, "spec": {"containers": containers}}
    spec = {"replicas": 1, "selector": {"matchLabels": selector}, "template": template}
    status = {
        "observedGeneration": 1,
        "replicas": 1,
        "updatedReplicas": 1,
        "readyReplicas": int(not crashes),
        "availableReplicas": int(not crashes),
    }
    deployment = new("apps/v1", "Deployment", namespace, name, labels=labels)
    yield deployment | {"spec": spec, "status": status}
    container: Json = {"name": "manager", "ready": True, "state": {"running": {}}}
    if crashes:
        container |= {
            "ready": False,
            "restartCount": 9,
            "state": {"waiting": {"reason": "CrashLoopBackOff"}},
            "lastState": {"terminated": {"exitCode": 2, "message": "panic: no config"}},
        }
    running = {
        "phase": "Running",
        "conditions": [condition("Ready", not crashes, "")],
        "containerStatuses": [container],
    }
    pod_labels = selector | {"pod-template-hash": "5d8f7"}
    pod = new("v1", "Pod", namespace, f"{name}-5d8f7-x2v4q", labels=pod_labels)
    yield pod | {"spec": {"containers": containers}, "status": running}


def classic_olm() -> Iterator[Json]:
    """With a catalog, and an OperatorGroup in the namespace `operators`."""
    for name in ("catalog-operator", "olm-operator"):
        yield from workload("olm", name, {"app": name})
    spec = {"sourceType": "grpc", "address": "hub.olm.svc:50051"}
    ready = {"connectionState": {"lastObservedState": "READY", "lastConnect": NOW}}
    yield new(OLM, "CatalogSource", "olm", "hub", spec=spec, status=ready)
    group = new("operators.coreos.com/v1", "OperatorGroup", "operators", "global")
    yield group | {"spec": {}, "status": {"namespaces": [""], "lastUpdated": EARLIER}}


def planned(package: str, plan_status: Json) -> Iterator[Json]:
    """A Subscription in `operators`, and its InstallPlan."""
    csv, plan = f"{package}.v1.0.0", f"install-{package}"
    status: Json = {"currentCSV": csv, "state": "UpgradePending"}
    if plan_status["phase"] == "Complete":
        status |= {"installedCSV": csv, "state": "AtLatestKnown"}
    status["installPlanRef"] = {"namespace": "operators", "name": plan}
    yield subscription("operators", package, status)
    spec = {"approved": True, "clusterServiceVersionNames": [csv]}
    yield new(OLM, "InstallPlan", "operators", plan, spec=spec, status=plan_status)


def global_operators(scale: float) -> Iterator[Json]:
    yield from classic_olm()
    for number in range(50):
        package, name = f"operator{number}", f"operator{number}.v1.0.0"
        yield from planned(package, {"phase": "Complete"})
        owner = {"olm.owner": name, "olm.owner.namespace": "operators"}
        yield from workload("operators", package, owner)
        spec = {
            "version": "1.0.0",
            "description": "An operator. " * 300,
            "install": {"spec": {"deployments": [{"name": package}]}},
        }
        for place in ["operators", *(f"team{n}" for n in range(int(500 * scale)))]:
            labels = {} if place == "operators" else {"olm.copiedFrom": "operators"}
            csv = new(OLM, "ClusterServiceVersion", place, name, labels=labels)
            yield csv | {"spec": spec, "status": {"phase": "Succeeded"}}


def served_api(number: int, owner: Json, has_service: bool) -> Iterator[Json]:
    """A CRD of 100 kB, with a webhook for its resources."""
    name, group = f"api{number}", f"api{number}.example.com"
    field = {"type": "string", "description": "What this field is for. " * 80}
    schema = {"type": "object", "properties": {f"field{n}": field for n in range(50)}}
    crd = definition(f"{group}/v1", "Widget", "Namespaced", schema)
    crd["metadata"]["labels"] = owner
    yield crd
    if has_service:
        spec = {"clusterIP": "None", "ports": [{"port": 443}]}
        yield new("v1", "Service", "operators", name, labels=owner, spec=spec)
    rule = {"apiGroups": [group], "apiVersions": ["v1"], "resources": ["widgets"]}
    webhook = {
        "name": f"check.{group}",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "rules": [rule | {"operations": ["CREATE"]}],
        "clientConfig": {
            "service": {"namespace": "operators", "name": name},
            "caBundle": base64.b64encode(bytes(1200)).decode(),
        },
    }
    kind = ("Validating", "Mutating")[number % 2] + "WebhookConfiguration"
    api = "admissionregistration.k8s.io/v1"
    yield new(api, kind, "", name, labels=owner, webhooks=[webhook])


def owned_by(extension: str) -> Json:
    return {
        "olm.operatorframework.io/owner-kind": "ClusterExtension",
        "olm.operatorframework.io/owner-name": extension,
    }


def extension(number: int) -> Iterator[Json]:
    """Of every twenty, one asks for a package that no catalog has, and one crashes."""
    name, is_misspelt = f"extension{number}", number % 20 == 0
    package = f"misspelt{number}" if is_misspelt else name
    if is_misspelt:
        error = f'no bundles found for package "{package}"'
        conditions = [
            condition("Progressing", True, "Retrying", error),
            condition("Installed", False, "Failed", "No bundle installed"),
        ]
        status: Json = {}
    else:
        conditions = [
            condition(kind, True, "Succeeded") for kind in ("Progressing", "Installed")
        ]
        bundle = {"name": f"{name}.v1.0.0", "version": "1.0.0"}
        status = {"install": {"bundle": bundle}}
        yield from workload(name, name, owned_by(name), crashes=number % 20 == 1)
    status["conditions"] = [each | {"observedGeneration": 1} for each in conditions]
    source = {"sourceType": "Catalog", "catalog": {"packageName": package}}
    spec = {"namespace": name, "serviceAccount": {"name": "installer"}}
    head = new(OLM_V1, "ClusterExtension", "", name)
    yield head | {"spec": spec | {"source": source}, "status": status}
    yield new("v1", "Namespace", "", name)


def both_olms(scale: float) -> Iterator[Json]:
    """Its stuck installs make doctor follow them to CRDs, webhooks and Services."""
    yield from classic_olm()
    for program in ("catalogd", "operator-controller"):
        labels = {"app.kubernetes.io/name": program, "app.kubernetes.io/part-of": "olm"}
        yield from workload("olmv1-system", f"{program}-controller-manager", labels)
    serving = [
        condition(kind, True, reason) | {"observedGeneration": 1}
        for kind, reason in [("Progressing", "Succeeded"), ("Serving", "Available")]
    ]
    catalog = new(OLM_V1, "ClusterCatalog", "", "hub")
    yield catalog | {"spec": {}, "status": {"conditions": serving}}
    extensions = max(2, int(100 * scale))
    for number in range(extensions):
        yield from extension(number)
    for number in range(3 * extensions):
        has_service = number % 60 != 3
        yield from served_api(number, owned_by(f"extension{number // 3}"), has_service)
        if not has_service:
            error = (
                f'failed calling webhook "check.api{number}.example.com": failed to '
                f'call webhook: Post "https://api{number}.operators.svc:443/": '
                f'service "api{number}" not found'
            )
            failed = condition("Installed", False, "InstallComponentFailed", error)
            status = {"phase": "Failed", "conditions": [failed]}
            yield from planned(f"operator{number}", status)


@dataclass
class Cluster:
    objects: Callable[[float], Iterator[Json]]
    # What its report has to hold.
    expected: list[str]
    # In the others, the time that the API server takes to list them is not doctor's.
    has_usual_size: bool = False


CLUSTERS = {
    "20,000 pods of one Job": Cluster(one_job, ["[wrong-architecture]"]),
    "3,000 Jobs and Subscriptions": Cluster(
        many_jobs, ["stuck: unpack (wrong-architecture)"]
    ),
    "25,000 copied CSVs": Cluster(global_operators, ["0 errors, 0 warnings"]),
    "100 extensions and 300 CRDs": Cluster(
        both_olms,
        ["stuck: ", "misspelt0", "check.api3.example.com"],
        has_usual_size=True,
    ),
}
