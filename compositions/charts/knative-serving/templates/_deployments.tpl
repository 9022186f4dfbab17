{{- define "knative.editDeployment" }}
{{- $name := .object.metadata.name }}
{{- $pod := .object.spec.template }}
{{- $container := first $pod.spec.containers }}
{{- /* The default is the same, and a server-side apply would conflict with whoever scales it. */}}
{{- $_ := unset .object.spec "replicas" }}
{{- $_ := set $container.resources.requests "cpu" .Values.cpuRequest }}

{{- /* The activator waits for the autoscaler, so upstream's periods add up to 15 s. A failure is noticed no sooner than before. */}}
{{- $probe := $container.readinessProbe }}
{{- $_ := set $probe "failureThreshold" (mul ($probe.periodSeconds | default 10) ($probe.failureThreshold | default 3)) }}
{{- $_ := set $probe "periodSeconds" 1 }}

{{- if not .Values.leaderElection }}
{{- /* As the first member of a StatefulSet, a program leads without a Lease. */}}
{{- $ordinal := dict "name" "STATEFUL_CONTROLLER_ORDINAL" "value" (printf "%s-0" $name) }}
{{- $service := dict "name" "STATEFUL_SERVICE_NAME" "value" $name }}
{{- $_ := set $container "env" (concat $container.env (list $ordinal $service)) }}
{{- end }}

{{- if eq (get (get (.Values.config | default dict) "observability" | default dict) "metrics-protocol" | toString) "prometheus" }}
{{- /* This also restarts the programs, which read that setting only once. */}}
{{- $_ := merge $pod.metadata (dict "annotations" (dict "prometheus.io/scrape" "true" "prometheus.io/port" "9090")) }}
{{- end }}

{{- if eq $name "controller" }}
{{- /* To resolve a tag, the controller tries the Revision's own pull Secrets, and then reads Docker's config.json again. */}}
{{- $folder := "/var/run/pull-secret" }}
{{- $secret := dict "secretName" "flotilla-pull" "optional" true "items" (list (dict "key" ".dockerconfigjson" "path" "config.json")) }}
{{- $_ := set $pod.spec "volumes" (append ($pod.spec.volumes | default list) (dict "name" "pull-secret" "secret" $secret)) }}
{{- $_ := set $container "volumeMounts" (append ($container.volumeMounts | default list) (dict "name" "pull-secret" "mountPath" $folder "readOnly" true)) }}
{{- $_ := set $container "env" (append $container.env (dict "name" "DOCKER_CONFIG" "value" $folder)) }}
{{- end }}
{{- end }}
