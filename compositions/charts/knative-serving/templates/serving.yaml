{{- /* Upstream's files are read as data, since some hold Go templates of their own. */}}
{{- $image := printf "%s/%s/${1}:v%s" .Values.image.registry .Values.image.repository .Chart.AppVersion }}
{{- range $path, $_ := .Files.Glob "upstream/*.yaml" }}
{{- $text := regexReplaceAll "ko://knative.dev/serving/cmd/([a-z]+)" ($.Files.Get $path) $image }}
{{- $text = replace "app.kubernetes.io/version: devel" (printf "app.kubernetes.io/version: %s" $.Chart.AppVersion) $text }}
{{- range regexSplit "(?m)^---$" $text -1 }}
{{- $object := fromYaml . }}
{{- if $object.Error }}{{ fail (printf "%s: %s" $path $object.Error) }}{{ end }}
{{- if $object.kind }}
{{- $editing := dict "object" $object "Values" $.Values }}

{{- if eq $object.kind "CustomResourceDefinition" }}
{{- /* Uninstalling must not delete users' Services. */}}
{{- $_ := merge $object.metadata (dict "annotations" (dict "helm.sh/resource-policy" "keep")) }}
{{- else if $object.aggregationRule }}
{{- /* Kubernetes may make such a role again as it is deleted, without Helm's labels, and that would block the next install. */}}
{{- $_ := merge $object.metadata (dict "annotations" (dict "helm.sh/resource-policy" "keep")) }}
{{- else if eq $object.kind "ConfigMap" }}
{{- include "knative.editConfigMap" $editing }}
{{- else if eq $object.kind "Deployment" }}
{{- include "knative.editDeployment" $editing }}
{{- else if hasSuffix "WebhookConfiguration" $object.kind }}
{{- include "knative.editWebhookConfiguration" $editing }}
{{- else if and (eq $object.kind "Service") (eq $object.metadata.name "controller") }}
{{- /* The catalogue's readiness check calls this port. */}}
{{- $_ := set $object.spec "ports" (append $object.spec.ports (dict "name" "http-probes" "port" 8080 "targetPort" "probes")) }}
{{- end }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
{{- end }}
