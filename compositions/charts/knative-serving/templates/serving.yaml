{{- /* Upstream's files are read as data, since some hold Go templates of their own. */}}
{{- $image := printf "%s/%s/${1}:v%s" .Values.image.registry .Values.image.repository .Chart.AppVersion }}
{{- range $path, $_ := .Files.Glob "upstream/*.yaml" }}
{{- $text := regexReplaceAll "ko://knative.dev/serving/cmd/([a-z]+)" ($.Files.Get $path) $image }}
{{- $text = replace "app.kubernetes.io/version: devel" (printf "app.kubernetes.io/version: %s" $.Chart.AppVersion) $text }}
{{- range regexSplit "(?m)^---$" $text -1 }}
{{- $object := fromYaml . }}
{{- if $object.Error }}{{ fail (printf "%s: %s" $path $object.Error) }}{{ end }}
{{- if $object.kind }}

{{- if eq $object.kind "CustomResourceDefinition" }}
{{- /* Uninstalling must not take users' Services with it. */}}
{{- $_ := merge $object.metadata (dict "annotations" (dict "helm.sh/resource-policy" "keep")) }}
{{- else if eq $object.kind "ConfigMap" }}
{{- $entries := get $.Values.config (trimPrefix "config-" $object.metadata.name) | default dict }}
{{- range $key, $value := $entries }}{{ $_ := set $object.data $key $value }}{{ end }}
{{- else if eq $object.kind "Deployment" }}
{{- range $object.spec.template.spec.containers }}{{ $_ := set .resources.requests "cpu" $.Values.cpuRequest }}{{ end }}
{{- end }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
{{- end }}
