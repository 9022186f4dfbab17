package override

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"
)

// A drawing generates random pods, and patches for them, as YAML.
type drawing struct {
	*rapid.T
	patch bool
}

func (d drawing) pick(from ...string) string { return rapid.SampledFrom(from).Draw(d.T, "pick") }

// directive sometimes returns a directive if a patch is being generated, and otherwise "".
func (d drawing) directive(from ...string) string {
	if !d.patch {
		return ""
	}
	return d.pick(append([]string{"", "", "", ""}, from...)...)
}

func flow(open, closing string, members ...string) string {
	return open + strings.Join(slices.DeleteFunc(members, func(m string) bool { return m == "" }), ", ") + closing
}

// list has entries with some of the keys, in any order, or is left out.
func (d drawing) list(name string, keys []string, rest func() []string) string {
	var entries []string
	for _, key := range rapid.SliceOfDistinct(rapid.SampledFrom(keys), rapid.ID).Draw(d.T, name) {
		entries = append(entries, flow("{", "}", append(rest(), key, d.directive("$patch: delete", "$patch: replace", "$patch: merge"))...))
	}
	if len(entries) == 0 {
		return ""
	}
	return name + ": " + flow("[", "]", entries...)
}

func (d drawing) podSpec() string {
	names := []string{"name: a", "name: b", "name: c", "name: d"}
	container := func() []string {
		return []string{
			d.pick("", "image: one", "image: two"), d.pick("", "args: [a, b]", "args: [c]"), d.directive("$deleteFromPrimitiveList/args: [a]"),
			d.pick("", "livenessProbe: {exec: {}}", "livenessProbe: {grpc: {port: 1}, periodSeconds: 2}", d.directive("livenessProbe: {$patch: delete}", "livenessProbe: null")),
			d.pick("", "resources: "+flow("{", "}", "limits: {cpu: "+d.pick("1", "2")+"}", d.directive("$retainKeys: [limits]", "$patch: replace"))),
			d.list("env", names, func() []string {
				return []string{d.pick("", "value: v", "valueFrom: {fieldRef: {}}", "valueFrom: {secretKeyRef: {name: s}}")}
			}),
			d.list("ports", []string{"containerPort: 1, protocol: TCP", "containerPort: 1, protocol: UDP", "containerPort: 2, protocol: TCP"}, func() []string {
				return []string{d.pick("", "hostPort: 1", "hostPort: 2")}
			}),
		}
	}
	return flow("{", "}", d.list("containers", names, container), d.list("initContainers", names, container),
		d.list("volumes", names, func() []string { return []string{d.pick("emptyDir: {}", "secret: {secretName: s}")} }))
}

// checkOrder compares each list of a merged map with what the base and the patch had there.
func checkOrder(t *rapid.T, base, patch, merged map[string]any) {
	keyOf := func(entry map[string]any) string {
		return fmt.Sprint(entry["name"], entry["containerPort"], entry["protocol"])
	}
	find := func(list []map[string]any, key string) map[string]any {
		if i := slices.IndexFunc(list, func(entry map[string]any) bool { return keyOf(entry) == key }); i >= 0 {
			return list[i]
		}
		return nil
	}
	if patch[patchDirective] == actionReplace {
		base = nil
	}
	for _, name := range []string{"containers", "initContainers", "volumes", "env", "ports"} {
		had, given := mapsAt(base, name), mapsAt(patch, name)
		var want, got []string
		for _, entry := range slices.Concat(had, given) {
			if key := keyOf(entry); !slices.Contains(want, key) && find(given, key)[patchDirective] != actionDelete {
				want = append(want, key)
			}
		}
		for _, entry := range mapsAt(merged, name) {
			got = append(got, keyOf(entry))
			checkOrder(t, find(had, keyOf(entry)), find(given, keyOf(entry)), entry)
		}
		if !slices.Equal(want, got) {
			t.Fatalf("%s has %v, want %v", name, got, want)
		}
	}
}

func TestPropertiesOfAMerge(t *testing.T) {
	// The seed is fixed. Pass -rapid.seed to explore.
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	const deployment, unknown = "apiVersion: apps/v1, kind: Deployment", "apiVersion: example.com/v1, kind: Gadget"
	podSpec := func(object map[string]any) map[string]any {
		for _, key := range inTemplate {
			object, _ = object[key].(map[string]any)
		}
		return object
	}
	rapid.Check(t, func(rt *rapid.T) {
		kind := drawing{T: rt}.pick(deployment, deployment, unknown)
		base := toMap(t, "{"+kind+", spec: {template: {spec: "+drawing{T: rt}.podSpec()+"}}}")
		patch := toMap(t, "{spec: {template: {spec: "+drawing{rt, true}.podSpec()+"}}}")
		baseBefore, patchBefore := runtime.DeepCopyJSON(base), runtime.DeepCopyJSON(patch)

		merged, err := merge(base, patch, nil)
		if diff := cmp.Diff(baseBefore, base) + cmp.Diff(patchBefore, patch); diff != "" {
			rt.Fatalf("an input was changed:\n%s", diff)
		}
		if err != nil {
			if kind == deployment || findDirective(patch, nil) == nil {
				rt.Fatal(err)
			}
			return
		}
		if text := string(encode(merged)); strings.Contains(text, "$") || strings.Contains(text, "null") {
			rt.Fatalf("a directive or a null is left in %s", text)
		}
		again, err := merge(merged, patch, nil)
		if diff := cmp.Diff(merged, again); diff != "" {
			rt.Fatalf("error %v, -once +twice:\n%s", err, diff)
		}
		if kind == deployment {
			checkOrder(rt, podSpec(base), podSpec(patch), podSpec(merged))
		}
	})
}

func BenchmarkMerge(b *testing.B) {
	object, _ := decodeObject(`{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": {"template": {"spec": {"containers": [
		{"name": "web", "image": "web:1", "ports": [{"containerPort": 80}], "env": [{"name": "A", "value": "a"}, {"name": "B", "value": "b"}]}]}}}}`)
	patch, _ := decodeObject(`{"spec": {"replicas": 3, "template": {"spec": {"containers": [{"name": "web", "env": [{"name": "CLUSTER", "value": "eu-1"}]}]}}}}`)
	for b.Loop() {
		if _, err := merge(object, patch, nil); err != nil {
			b.Fatal(err)
		}
	}
}
