"""What the chart asks of Kubernetes, and what it refuses."""

import json

import pytest
import yaml

from dlinkpred.version import __version__
from tests.kubernetes.control_plane import CHART, NAMESPACE
from tests.kubernetes.image import CHECKOUT

JOB = "command = 'stats'"
STANDING = {"enabled": True}


def rendered(kubernetes, **values):
    """The chart's objects by kind."""
    kinds = {}
    for item in filter(None, yaml.safe_load_all(kubernetes.helm("template", "demo", **values))):
        kinds.setdefault(item["kind"], []).append(item)
    return kinds


def pod_specs(kubernetes, **values):
    spec = rendered(kubernetes, **values)["DaskJob"][0]["spec"]
    return {role: part["spec"] for role, part in (spec["cluster"]["spec"] | {"runner": spec["job"]}).items()}


def test_the_chart_names_the_image_of_this_version(kubernetes):
    images = {spec["containers"][0]["image"] for spec in pod_specs(kubernetes, job=JOB).values()}
    assert images == {f"dlinkpred:{__version__}"}


def test_the_namespace_really_enforces_restricted(kubernetes):
    refused = kubernetes.attempt("kubectl", "run", "plain", "--image=dlinkpred", "--dry-run=server")
    assert 'violates PodSecurity "restricted' in refused.stderr


def test_pods_get_no_more_than_they_need(kubernetes):
    for role, spec in pod_specs(kubernetes, job=JOB, storage={"secret": "keys", "claim": "disk"}).items():
        (container,) = spec["containers"]
        assert spec["automountServiceAccountToken"] is False
        assert container["securityContext"]["readOnlyRootFilesystem"]
        assert ("envFrom" in container) == ("disk" in str(spec["volumes"])) == (role != "scheduler")


def test_the_api_server_keeps_every_field_of_every_option(kubernetes):
    """It drops or rejects what the operator's CRDs do not know."""
    objects = rendered(
        kubernetes,
        job=(CHECKOUT / "jobs/ctd-predict.toml").read_text(),
        args=["--seed", 3],
        env={"NUMBER": 1},
        image={"pullSecrets": ["registry"]},
        storage={"secret": "keys", "claim": "disk"},
        tls={"secret": "mine"},
        worker={"pod": {"nodeSelector": {"pool": "large"}, "tolerations": [{"operator": "Exists"}]}},
    )
    command = ["create", "--dry-run=server", "--validate=strict", "--filename=-", "--output=json"]
    done = kubernetes.attempt("kubectl", *command, text=json.dumps(objects["DaskJob"][0]))
    assert done.returncode == 0, done.stderr
    worker = json.loads(done.stdout)["spec"]["cluster"]["spec"]["worker"]["spec"]
    assert worker["nodeSelector"] == {"pool": "large"}
    assert worker["volumes"][1]["secret"]["secretName"] == "mine"
    assert [secret["metadata"]["name"] for secret in objects["Secret"]] == ["demo-1-job"]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({}, []),
        ({"results": "s3://b/out/"}, ["--workdir=s3://b/out/workdir"]),
        ({"storage": {"claim": "disk"}}, ["--workdir=/volume/workdir"]),
        ({"results": "s3://b/out", "workdir": "s3://b/w"}, ["--workdir=s3://b/w"]),
        ({"results": "s3://b/out", "job": f"{JOB}\nworkdir = 's3://b/own'"}, []),
        ({"results": "s3://b", "job": f"{JOB}\n# workdir = 's3://b/own'"}, ["--workdir=s3://b/workdir"]),
    ],
)
def test_the_workdir(kubernetes, values, expected):
    arguments = pod_specs(kubernetes, **{"job": JOB} | values)["runner"]["containers"][0]["args"]
    assert [word for word in arguments if word.startswith("--workdir")] == expected
    assert ("--summary=s3://b/out/summary.json" in arguments) == ("b/out" in values.get("results", ""))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({}, "give either a job"),
        ({"job": JOB, "standing": STANDING}, "give either a job"),
        ({"job": "jobs/ctd-predict.toml"}, "not its name"),
        ({"job": JOB, "results": "out"}, "a pod's own files end with it"),
        ({"job": JOB, "results": "/scratch", "storage": {"claim": "disk"}}, "a pod's own files end with it"),
        ({"job": JOB, "data": "ftp://me:word@host/links"}, "holds a password"),
        ({"job": JOB, "workers": 3}, "workers"),
        ({"job": JOB, "worker": {"resources": {"limits": {"memory": None}}}}, "memory"),
        ({"standing": STANDING | {"minimum": 0}}, "minimum"),
        ({"standing": STANDING | {"minimum": 9}}, "above standing.maximum"),
    ],
)
def test_mistakes_are_refused_at_once(kubernetes, values, message):
    refused = kubernetes.attempt("helm", "template", "demo", CHART, "--values=-", text=yaml.dump(values))
    assert refused.returncode
    assert message in refused.stderr


def selects(selector, labels):
    return selector.get("matchLabels", {}).items() <= labels.items()


def open_ports(policies, target, namespace, labels):
    """The ports, of the scheduler's two and one of a worker's, that a pod with `labels` may reach."""

    def is_peer(peer):
        spaces = peer.get("namespaceSelector", {"matchLabels": {"kubernetes.io/metadata.name": NAMESPACE}})
        return selects(spaces, {"kubernetes.io/metadata.name": namespace}) and selects(
            peer["podSelector"], labels
        )

    specs = [policy["spec"] for policy in policies if selects(policy["spec"]["podSelector"], target)]
    assert specs, "a pod that no policy selects is open to all"
    rules = [rule for spec in specs for rule in spec["ingress"] if any(map(is_peer, rule["from"]))]
    ports = (8786, 8787, 40000)
    return [
        port
        for port in ports
        if any("ports" not in rule or {"port": port} in rule["ports"] for rule in rules)
    ]


def test_the_network_policies_fit_the_labels_that_pods_really_get(kubernetes):
    """No network enforces them here, so this reads them as a network would."""
    kubernetes.helm("install", "demo", job=JOB)
    pods = {
        pod["metadata"]["labels"]["dask.org/component"]: pod["metadata"]["labels"]
        for pod in kubernetes.wait_for(4, "demo", "pods")
    }
    (service,) = kubernetes.parts("demo", "services")
    kubernetes.uninstall("demo")
    assert service["spec"]["type"] == "ClusterIP"
    assert [role for role in pods if service["spec"]["selector"].items() <= pods[role].items()] == [
        "scheduler"
    ]

    operator = ("dask-operator", kubernetes.get("pods", "--namespace=dask-operator")[0]["metadata"]["labels"])
    client = (NAMESPACE, {"dlinkpred/client": "demo"})
    strangers = [
        (NAMESPACE, {}),
        ("elsewhere", pods["worker"]),
        ("elsewhere", client[1]),
        (NAMESPACE, operator[1]),
    ]
    job = rendered(kubernetes, job=JOB)["NetworkPolicy"]
    standing = rendered(kubernetes, standing=STANDING)["NetworkPolicy"]
    for role, target in pods.items():
        for policies in (job, standing):
            assert all(len(open_ports(policies, target, NAMESPACE, peer)) == 3 for peer in pods.values())
            assert not any(open_ports(policies, target, *stranger) for stranger in strangers)
        assert open_ports(job, target, *client) == open_ports(job, target, *operator) == []
        assert open_ports(standing, target, *client) == [8786] * (role == "scheduler")
        assert open_ports(standing, target, *operator) == [8787] * (role == "scheduler")
