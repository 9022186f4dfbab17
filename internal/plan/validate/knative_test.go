package validate

import (
	"strings"
	"testing"
)

func knativeService(spec string) string { return named("serving.knative.dev/v1", "Service", 1, spec) }

func knativePod(fields string) string { return knativeService("template: {spec: {" + fields + "}}") }

func knativeAnnotations(annotations string) string {
	return knativeService("template: {metadata: {annotations: {" + annotations + "}}, spec: {containers: [{image: web}]}}")
}

func TestKnativeErrorsHaveTheirPaths(t *testing.T) {
	const spec, annotations = "spec.template.spec.", "spec.template.metadata.annotations."
	run(t, Options{}, map[string]checkCase{
		"Value": {knativePod("containers: [{image: web, env: [{name: PORT}]}]"),
			spec + `containers[0].env[0].name: Knative refuses it: "PORT" is a reserved environment variable; correct it`},
		"DisallowedField": {knativePod("nodeName: a, containers: [{image: web}]"), spec + "nodeName: Knative does not allow this field; remove it"},
		"InitContainer": {knativePod("initContainers: [{image: web, tty: true}], containers: [{image: web, stdin: true}]"),
			spec + "containers[0].stdin: Knative does not allow this field; remove it\n" + spec + "initContainers[0].tty: Knative does not allow this field; remove it"},
		"PathWithoutIndex": {knativePod("containers: [{image: web, ports: [{protocol: UDP}]}]"),
			spec + "containers[0].ports: protocol: Knative refuses it: invalid value: UDP; correct it"},
		"AnyContainer": {knativePod("containers: [{image: web}, {image: proxy}]"), spec + "containers: ports: is required by Knative; set it"},
		"Annotation": {knativeAnnotations("autoscaling.knative.dev/window: soon"),
			annotations + "autoscaling.knative.dev/window: Knative refuses it: invalid value: soon; correct it"},
		"AnnotationInBrackets": {knativeAnnotations("queue.sidecar.serving.knative.dev/cpu-resource-limit: lots"),
			annotations + "queue.sidecar.serving.knative.dev/cpu-resource-limit: Knative refuses it: invalid value: lots; correct it"},
		"Traffic": {knativeService("template: {spec: {containers: [{image: web}]}}, traffic: [{percent: 90}]"),
			"spec.traffic: Knative refuses it: Traffic targets sum to 90, want 100; correct it"},
	})
}

func TestServicesThatDifferInIgnoredValuesAreValidatedOnce(t *testing.T) {
	knativeResults.Clear()
	for _, value := range []string{"one", "two"} {
		object := parse(t, knativeService(strings.ReplaceAll(
			"template: {metadata: {labels: {a: VALUE}, annotations: {a: VALUE}}, spec: {containers: [{image: VALUE, args: [VALUE], env: [{name: PORT, value: VALUE}]}]}}", "VALUE", value)))
		if problems := Check(object, Options{}); len(problems) != 1 || knativeResults.Len() != 1 {
			t.Errorf("want one problem and one cached result, got %v and %d", problems, knativeResults.Len())
		}
	}
}

// A cluster's config-defaults and config-autoscaler decide whether these are valid.
func TestKnativeHasNoConfigurableLimit(t *testing.T) {
	run(t, Options{}, map[string]checkCase{
		"Timeout":      {knativePod("timeoutSeconds: 86400, containers: [{image: web}]"), ""},
		"Concurrency":  {knativePod("containerConcurrency: 100000, containers: [{image: web}]"), ""},
		"InitialScale": {knativeAnnotations("autoscaling.knative.dev/initial-scale: '0'"), ""},
		"MaxScale":     {knativeAnnotations("autoscaling.knative.dev/max-scale: '0'"), ""},
		"Metric":       {knativeAnnotations("autoscaling.knative.dev/metric: cpu"), ""},
	})
}

func BenchmarkCheckKnativeService(b *testing.B) {
	object := parse(b, knativePod(`containers: [{name: a, image: web, ports: [{containerPort: 80}], env: [{name: A, value: a}, {name: B, value: b}],
resources: {requests: {cpu: 100m}, limits: {cpu: 1}}, readinessProbe: {httpGet: {port: 80}}}]`))
	for b.Loop() {
		Check(object, Options{})
	}
}
