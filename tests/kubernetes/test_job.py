"""`helm install` of a job, through the operator, to predictions."""

import json
import shutil

from tests.kubernetes.control_plane import poll

CLUSTER = "daskclusters,daskworkergroups,deployments,replicasets,services"


def job_status(kubernetes, name):
    return kubernetes.get("daskjob", name).get("status", {}).get("jobStatus")


def run_job(node, release, revision, workers, ending):
    """Runs the pods that the operator makes, sees the cluster go, and returns the runner's log."""
    kubernetes, name = node.kubernetes, f"{release}-{revision}"
    poll(lambda: job_status(kubernetes, name) == "ClusterCreated", "the operator")
    kubernetes.wait_for(2 + workers, release, "pods")
    # The runner comes first, as it may on a cluster.
    (runner,), _, _ = (
        [node.start(pod) for pod in kubernetes.wait_for(count, release, "pods", component)]
        for component, count in (("job-runner", 1), ("scheduler", 1), ("worker", workers))
    )
    assert runner.pod["metadata"]["name"] == f"{name}-runner"
    poll(lambda: job_status(kubernetes, name) == "Running", "the job to start")
    node.wait_until_ended(runner)
    poll(lambda: job_status(kubernetes, name) != "Running", "the job to end")
    assert job_status(kubernetes, name) == ending
    kubernetes.wait_for(0, release, CLUSTER)
    (left,) = kubernetes.wait_for(1, release, "pods")
    assert left["metadata"]["name"] == f"{name}-runner"
    node.close()
    return runner.log.read_text()


def test_a_job_writes_to_a_bucket_and_a_rerun_resumes(kubernetes, node, embedded, s3):
    bucket = s3.new_bucket()
    s3.files.put_file(str(embedded.links), f"{bucket}/in/links.csv")
    variables = [f"--from-literal={name}={value}" for name, value in s3.environment.items()]
    kubernetes.kubectl("create", "secret", "generic", "storage", *variables)
    output = f"{bucket}/out/predictions.csv"

    kubernetes.helm(
        "install",
        "bucket",
        f"--set-file=job={embedded.job}",
        data=f"{bucket}/in",
        results=f"{bucket}/out",
        storage={"secret": "storage"},
    )
    log = run_job(node, "bucket", 1, workers=2, ending="Successful")
    assert s3.files.read_text(output) == embedded.predictions
    assert s3.secret not in log + str(kubernetes.parts("bucket", "daskjobs,pods"))
    assert "resuming" not in log
    assert json.loads(s3.files.read_text(f"{bucket}/out/summary.json"))["status"] == "succeeded"

    s3.files.rm(output)
    kubernetes.helm("upgrade", "bucket", "--reuse-values", worker={"replicas": 1})
    assert "resuming after epoch 3" in run_job(node, "bucket", 2, workers=1, ending="Successful")
    assert s3.files.read_text(output) == embedded.predictions

    kubernetes.uninstall("bucket")
    kubernetes.wait_for(0, "bucket", "daskjobs,pods,secrets,networkpolicies")


def test_a_failed_job_loses_its_cluster_too_and_a_volume_takes_the_results(kubernetes, node, embedded):
    settings = {"storage": {"claim": "disk"}, "worker": {"replicas": 1}, "results": "/volume/$(HOME)"}
    kubernetes.helm("install", "volume", f"--set-file=job={embedded.job}", **settings)
    assert "links.csv" in run_job(node, "volume", 1, workers=1, ending="Failed")
    summary = json.loads((node.claim("disk") / "$(HOME)/summary.json").read_text())
    assert "links.csv" in summary["error"]["message"]

    shutil.copy(embedded.links, node.claim("disk"))
    kubernetes.helm("upgrade", "volume", "--reuse-values")
    run_job(node, "volume", 2, workers=1, ending="Successful")
    assert (node.claim("disk") / "$(HOME)/predictions.csv").read_text() == embedded.predictions
