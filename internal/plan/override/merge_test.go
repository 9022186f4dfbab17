package override

import "testing"

func TestMerge(t *testing.T) {
	const (
		deployment = "apiVersion: apps/v1, kind: Deployment,"
		knative    = "apiVersion: serving.knative.dev/v1, kind: Service,"
		custom     = "apiVersion: example.com/v1, kind: Service,"
	)
	containers := func(reason, kind, have, patch, want string) changeCase {
		object := func(kind, list string) string {
			return "{" + kind + " spec: {template: {spec: {containers: [" + list + "]}}}}"
		}
		return changeCase{reason, object(kind, have), "{mergePatch: " + object("", patch) + "}", object(kind, want)}
	}
	checkChanges(t, map[string]changeCase{
		"BuiltIn": containers("Containers and env merge by name, and args are replaced.", deployment,
			"{name: a, image: i}, {name: b, args: [p, q], env: [{name: A, value: a}, {name: B, value: b}]}", "{name: b, args: [r], env: [{name: B, value: c}]}",
			"{name: a, image: i}, {name: b, args: [r], env: [{name: A, value: a}, {name: B, value: c}]}"),
		"Delete": containers("The directive removes an item.", deployment, "{name: a}, {name: b}", "{name: a, $patch: delete}", "{name: b}"),
		"KnativeNamed": containers("A Knative Service merges as a pod does.", knative,
			"{name: a, image: i, env: [{name: A, value: a}]}", "{name: a, env: [{name: A, value: b}]}", "{name: a, image: i, env: [{name: A, value: b}]}"),
		"KnativeUnnamedPatch": containers("A sole container needs no name in the patch.", knative, "{name: a, image: i}", "{args: [x]}", "{name: a, image: i, args: [x]}"),
		"KnativeUnnamedBoth":  containers("An unnamed container stays unnamed.", knative, "{image: i}", "{args: [x]}", "{image: i, args: [x]}"),
		"KnativeUnnamedOwn":   containers("A name in the patch means the sole container.", knative, "{image: i}", "{name: a}", "{name: a, image: i}"),
		"KnativePort": containers("Knative allows one port, so another number replaces it.", knative,
			"{name: a, ports: [{containerPort: 8080, name: h2c}]}", "{ports: [{containerPort: 9090}]}", "{name: a, ports: [{containerPort: 9090, name: h2c}]}"),
		"KnativePortName": containers("The sole port needs no number in the patch.", knative,
			"{name: a, ports: [{containerPort: 8080}]}", "{name: a, ports: [{name: h2c}]}", "{name: a, ports: [{containerPort: 8080, name: h2c}]}"),
		"UnknownKind": containers("With no merge keys, lists are replaced.", custom, "{name: a, image: i}", "{name: a}", "{name: a}"),
		"KnativeOwnFields": {
			"Knative's own fields merge without keys.", "{" + knative + " spec: {traffic: [{percent: 100}], template: {spec: {timeoutSeconds: 1}}}}",
			"{mergePatch: {spec: {traffic: [{tag: a}], template: {spec: {timeoutSeconds: 2}}}}}", "{" + knative + " spec: {traffic: [{tag: a}], template: {spec: {timeoutSeconds: 2}}}}",
		},
		"Nulls": {
			"A null deletes, and is not left in what is new.", "{" + custom + " a: {b: 1, c: 2}}", "{mergePatch: {a: {b: null}, d: {e: null, f: 9007199254740993}}}",
			"{" + custom + " a: {c: 2}, d: {f: 9007199254740993}}",
		},
		"NewContainers": {
			"A directive is not left in a list that is new.", "{" + knative + " spec: {template: {spec: {containers: [{name: a}]}}}}",
			"{mergePatch: {spec: {template: {spec: {containers: [{env: [{name: A, $patch: delete}, {name: B}]}]}}}}}",
			"{" + knative + " spec: {template: {spec: {containers: [{name: a, env: [{name: B}]}]}}}}",
		},
	})
}
