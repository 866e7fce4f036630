# The text of a job file: --set-file job=JOB.toml
job: ""
# The folders that the job's relative paths are read from and written to. Each is a URL, or a path under
# /volume, where `storage.claim` is mounted. The runner leaves summary.json in `results`, or else on the volume.
data: ""
results: ""
# Where finished stages are kept for a rerun. If neither this nor the job names it: RESULTS/workdir.
workdir: ""
# More options for `dlinkpred run`.
args: []

# Keep a cluster for `--scheduler`, instead of running a job.
standing:
  enabled: false
  # The autoscaler's limits. dlinkpred waits for a worker before it submits tasks, so one has to stay.
  minimum: 1
  maximum: 8
  # NetworkPolicy peers that may connect, besides this namespace's pods labelled dlinkpred/client=RELEASE.
  clients: []

image:
  repository: dlinkpred
  # The chart's appVersion, if empty.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

storage:
  # A Secret whose keys become variables of the runner and the workers, such as AWS_ACCESS_KEY_ID.
  secret: ""
  # A ReadWriteMany PersistentVolumeClaim, mounted at /volume in the runner and the workers.
  claim: ""

# Variables of every pod. They are readable in the pod's description, so credentials go in `storage.secret`.
env:
  # Without this, a pod that lacks credentials would borrow those of its node.
  AWS_EC2_METADATA_DISABLED: "true"

# Requests equal the limits unless you give them. `pod` takes further fields of a pod's spec, such as
# nodeSelector, tolerations, affinity or serviceAccountName.
worker:
  replicas: 2
  # A worker runs a thread for each CPU, rounded up, and spills to disk as it nears its memory limit.
  resources:
    limits: {cpu: 2, memory: 4Gi}
  pod: {}
scheduler:
  resources:
    limits: {cpu: 1, memory: 2Gi}
  pod: {}
runner:
  # How long the runner waits for the scheduler, and then for a worker, while nodes start and pull the image.
  patience: 10m
  resources:
    limits: {cpu: 1, memory: 2Gi}
  pod: {}

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}

tls:
  # A Secret with ca.crt, tls.crt and tls.key, instead of the one that the chart makes. Every holder of a
  # certificate from that authority can run code on the cluster.
  secret: ""

# Where the Dask operator runs. The NetworkPolicy lets it ask a standing scheduler how to scale.
operatorNamespace: dask-operator
