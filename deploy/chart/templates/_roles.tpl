{{/* Each role's command and variables. */}}

{{- define "dlinkpred.scheduler" -}}
command: [dask, scheduler]
args: ["--host=0.0.0.0", "--port=8786", "--dashboard-address=0.0.0.0:8787", "--no-dashboard"]
ports:
  - {name: tcp-comm, containerPort: 8786, protocol: TCP}
  - {name: http-dashboard, containerPort: 8787, protocol: TCP}
readinessProbe:
  httpGet: {path: /health, port: http-dashboard}
  periodSeconds: 2
  # A scheduler that is busy with a large graph answers late, and must stay in its Service.
  timeoutSeconds: 10
  failureThreshold: 30
{{- end }}

{{/*
The operator holds no certificate, so it cannot use port 8786. When it scales, it first tries Dask's HTTP API,
which can count and retire workers but runs no code. Only a standing cluster needs that.
*/}}
{{- define "dlinkpred.schedulerEnv" -}}
{{- $routes := list "distributed.http.health" }}
{{- if .Values.standing.enabled }}
{{- $routes = append $routes "distributed.http.scheduler.api" }}
{{- end -}}
- {name: DASK_DISTRIBUTED__SCHEDULER__HTTP__ROUTES, value: {{ toJson $routes | quote }}}
{{- end }}

{{- define "dlinkpred.worker" -}}
command: [dask, worker]
args:
  # The operator sets this variable, and finds a retired worker's Deployment by it.
  - --name=$(DASK_WORKER_NAME)
  - --host=$(POD_IP)
  - --nthreads=$(POD_CPUS)
  - --memory-limit=$(POD_MEMORY)
  - --dashboard-address=127.0.0.1:0
  - --no-dashboard
{{- end }}

{{/* Where DASK_SCHEDULER_ADDRESS is missing, the operator adds a tcp:// one. */}}
{{- define "dlinkpred.workerEnv" -}}
- {name: DASK_SCHEDULER_ADDRESS, value: {{ include "dlinkpred.address" . | quote }}}
- {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
- {name: POD_CPUS, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
- {name: POD_MEMORY, valueFrom: {resourceFieldRef: {resource: limits.memory}}}
{{- end }}

{{- define "dlinkpred.runner" -}}
{{- $folders := pick .Values "data" "results" "workdir" }}
{{- $results := .Values.results | default (and .Values.storage.claim "/volume") }}
{{- if and $results (not .Values.workdir) (not (regexMatch "(?m)^[ \\t]*workdir[ \\t]*=" .Values.job)) }}
{{- $_ := set $folders "workdir" (print (trimSuffix "/" $results) "/workdir") }}
{{- end }}
{{- if and $results (not (regexMatch "(?m)^[ \\t]*summary[ \\t]*=" .Values.job)) }}
{{- $_ := set $folders "summary" (print (trimSuffix "/" $results) "/summary.json") }}
{{- end -}}
command: [dlinkpred, run]
args:
  - /etc/dlinkpred/job/job.toml
  # Wins over any threads or scheduler in the job file.
  - --scheduler=$(DASK_SCHEDULER_ADDRESS)
  {{- range $option, $path := $folders }}
  {{- if $path }}
  - {{ include "dlinkpred.literal" (print "--" $option "=" $path) }}
  {{- end }}
  {{- end }}
  {{- range .Values.args }}
  - {{ include "dlinkpred.literal" . }}
  {{- end }}
{{- end }}

{{- define "dlinkpred.runnerEnv" -}}
- {name: DASK_SCHEDULER_ADDRESS, value: {{ include "dlinkpred.address" . | quote }}}
- {name: DASK_DLINKPRED__CONNECT_TIMEOUT, value: {{ .Values.runner.patience }}}
- {name: DASK_DLINKPRED__WORKER_TIMEOUT, value: {{ .Values.runner.patience }}}
- {name: DASK_DLINKPRED__REPLACEMENT_TIMEOUT, value: {{ .Values.runner.patience }}}
{{- end }}
