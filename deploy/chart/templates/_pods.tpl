{{/* The spec of a pod. Takes a list: the chart's context, and "scheduler", "worker" or "runner". */}}
{{- define "dlinkpred.pod" -}}
{{- $ := first . }}
{{- $role := last . }}
{{- $own := get $.Values $role }}
{{- /* The scheduler opens no files, so it gets neither the credentials nor the volume. */}}
{{- $storage := ternary dict $.Values.storage (eq $role "scheduler") -}}
automountServiceAccountToken: false
# A Service named dask-something would put DASK_ variables into Dask's configuration.
enableServiceLinks: false
# The operator removes the cluster when the runner's pod ends, which a pod that restarts never does.
restartPolicy: {{ ternary "Never" "Always" (eq $role "runner") }}
securityContext: {{ toJson $.Values.podSecurityContext }}
{{- with $.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- with $own.pod }}
{{ toYaml . }}
{{- end }}
containers:
  - name: {{ $role }}
    image: {{ print $.Values.image.repository ":" ($.Values.image.tag | default $.Chart.AppVersion) | quote }}
    imagePullPolicy: {{ $.Values.image.pullPolicy }}
    {{- include (print "dlinkpred." $role) $ | nindent 4 }}
    # The operator's CRDs take a quantity only as text.
    resources:
      {{- range $bound, $amounts := $own.resources }}
      {{ $bound }}:
        {{- range $name, $amount := $amounts }}
        {{ $name }}: {{ quote $amount }}
        {{- end }}
      {{- end }}
    terminationMessagePolicy: FallbackToLogsOnError
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities: {drop: [ALL]}
    {{- with $storage.secret }}
    envFrom:
      - secretRef: {name: {{ quote . }}}
    {{- end }}
    env:
      {{- include "dlinkpred.tlsEnv" (eq $role "runner" | ternary "client" $role) | nindent 6 }}
      {{- include (print "dlinkpred." $role "Env") $ | nindent 6 }}
      {{- range $name, $value := $.Values.env }}
      - {name: {{ quote $name }}, value: {{ include "dlinkpred.literal" $value }}}
      {{- end }}
    {{- if $storage.claim }}
    workingDir: /volume
    {{- end }}
    volumeMounts:
      # Not at /tmp, so that a job that names an output there is refused, and does not lose it with the pod.
      - {name: scratch, mountPath: /scratch}
      - {name: tls, mountPath: /etc/dlinkpred/tls, readOnly: true}
      {{- if eq $role "runner" }}
      - {name: job, mountPath: /etc/dlinkpred/job, readOnly: true}
      {{- end }}
      {{- if $storage.claim }}
      - {name: volume, mountPath: /volume}
      {{- end }}
volumes:
  - name: scratch
    emptyDir: {}
  - name: tls
    secret: {secretName: {{ include "dlinkpred.tlsSecret" $ | quote }}, defaultMode: 0440}
  {{- if eq $role "runner" }}
  - name: job
    secret: {secretName: {{ include "dlinkpred.cluster" $ }}-job, defaultMode: 0440}
  {{- end }}
  {{- with $storage.claim }}
  - name: volume
    persistentVolumeClaim: {claimName: {{ quote . }}}
  {{- end }}
{{- end }}

{{/* Takes Dask's name of the role. */}}
{{- define "dlinkpred.tlsEnv" -}}
- {name: DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION, value: "True"}
- {name: DASK_DISTRIBUTED__COMM__TLS__CA_FILE, value: /etc/dlinkpred/tls/ca.crt}
- {name: DASK_DISTRIBUTED__COMM__TLS__{{ upper . }}__CERT, value: /etc/dlinkpred/tls/tls.crt}
- {name: DASK_DISTRIBUTED__COMM__TLS__{{ upper . }}__KEY, value: /etc/dlinkpred/tls/tls.key}
- {name: DASK_DISTRIBUTED__{{ upper . }}__PRELOAD, value: "['dlinkpred.preload']"}
{{- end }}
