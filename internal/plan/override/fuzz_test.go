package override

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/fleet"
)

func FuzzPlaceholders(f *testing.F) {
	for _, text := range []string{"${cluster.name}", "a${cluster.labels.k}b", "$${cluster.name}", "$$${cluster.", "${cluster.labels.}", "${cluster.nmae}", "${HOME}", "${cluster.${cluster.name}}"} {
		f.Add(text, "${cluster.name}")
	}
	f.Fuzz(func(t *testing.T, text, label string) {
		substitute := func(in string) (string, bool) {
			s := substitution{cluster: fleet.Cluster{Name: "eu-1", Labels: map[string]string{"k": label}}}
			out := s.text(in, field.NewPath("p"))
			return out, len(s.problems) == 0
		}
		escaped := strings.ReplaceAll(text, opening, escape)
		if got, ok := substitute(escaped); !ok || got != text {
			t.Errorf("%q is the escaped form of %q, but gave %q", escaped, text, got)
		}
		alone, ok := substitute(text)
		if got, _ := substitute("${cluster.labels.k}" + text); got != label+alone {
			t.Errorf("a label's value must go in as it is: got %q, want %q", got, label+alone)
		}
		syntaxOnly := substitution{anyLabel: true}
		if syntaxOnly.text(text, field.NewPath("p")); ok && len(syntaxOnly.problems) > 0 {
			t.Errorf("%q works on a cluster, but is refused without one: %v", text, syntaxOnly.problems)
		}
	})
}

func FuzzJSONPointer(f *testing.F) {
	for _, key := range []string{"", "a/b", "~01", "~", "-", "0", "a\nb"} {
		f.Add(key)
	}
	f.Fuzz(func(t *testing.T, key string) {
		token := strings.NewReplacer("~", "~0", "/", "~1").Replace(key)
		operation := map[string]any{"op": "remove", "path": "/" + token + "/" + token}
		if problems := CheckOperation(operation, field.NewPath("p")); len(problems) > 0 {
			t.Fatal(problems)
		}
		got, err := ApplyOperation(map[string]any{key: map[string]any{key: true}}, operation)
		if diff := cmp.Diff(map[string]any{key: map[string]any{}}, got); diff != "" {
			t.Errorf("error %v, -want +got:\n%s", err, diff)
		}
	})
}

func decodeObject(text string) (object map[string]any, ok bool) {
	err := kjson.Unmarshal([]byte(text), &object)
	return object, err == nil && object != nil
}

func FuzzJSONPatch(f *testing.F) {
	for op := range operands {
		for _, path := range []string{"", "/a", "/a/0", "/a/-", "/a/1/b", "/c~1d/e"} {
			f.Add(`{"a": [1, {"b": null}], "c/d": {"e": "<"}}`, op, path, "/a/1", `{"value": [1.5, {}]}`)
		}
	}
	f.Fuzz(func(t *testing.T, text, op, path, from, rest string) {
		object, isObject := decodeObject(text)
		operation, isOperation := decodeObject(rest)
		if !isObject || !isOperation {
			return
		}
		operation["op"], operation["path"], operation["from"] = op, path, from
		if len(CheckOperation(operation, field.NewPath("p"))) > 0 {
			return
		}
		before := runtime.DeepCopyJSON(object)
		result, err := ApplyOperation(object, operation)
		if diff := cmp.Diff(before, object); diff != "" {
			t.Fatalf("the object, which clusters share, was changed:\n%s", diff)
		}
		if err != nil {
			return
		}
		if bound, size := sizeBound(result), len(encode(result)); bound < size {
			t.Errorf("the size is %d, above its bound of %d", size, bound)
		}
		if op == "remove" || strings.HasSuffix(path, "/-") {
			return
		}
		written := operation["value"]
		if operands[op] == "from" {
			source, _ := (&document{object}).find(from, false)
			written = source.value
		}
		if _, err := ApplyOperation(result, map[string]any{"op": "test", "path": path, "value": written}); err != nil {
			t.Errorf("the value is not where it was put: %v", err)
		}
	})
}

func FuzzMergeSharesSafely(f *testing.F) {
	const spec = `"metadata": {"finalizers": ["a", "b"]}, "spec": {"template": {"spec": {"containers": [{"name": "c", "ports": [{"containerPort": 1}]}], "volumes": [{"name": "v"}, {"name": "w"}]}}}}`
	for _, kind := range []string{`{"apiVersion": "apps/v1", "kind": "Deployment", `, `{"apiVersion": "serving.knative.dev/v1", "kind": "Service", `} {
		for _, patch := range []string{
			`{"spec": {"template": {"spec": {"containers": [{"name": "c", "image": "i", "ports": [{"containerPort": 2}]}]}}}}`,
			`{"spec": {"template": {"spec": {"$setElementOrder/volumes": [{"name": "w"}, {"name": "v"}]}}}}`,
			`{"metadata": {"$deleteFromPrimitiveList/finalizers": ["a"]}}`,
			`{"spec": {"template": {"$retainKeys": ["metadata"]}}}`,
			`{"spec": {"template": {"$patch": "delete"}}, "metadata": null}`,
		} {
			f.Add(kind+spec, patch)
		}
	}
	f.Fuzz(func(t *testing.T, text, patchText string) {
		object, isObject := decodeObject(text)
		patch, isPatch := decodeObject(patchText)
		if !isObject || !isPatch {
			return
		}
		before := runtime.DeepCopyJSON(object)
		merged, _ := merge(object, patch, nil)
		if at := findDirective(merged, nil); at != nil && findDirective(object, nil) == nil {
			t.Errorf("the result has the directive %s", at)
		}
		if diff := cmp.Diff(before, object); diff != "" {
			t.Errorf("the object, which clusters share, was changed:\n%s", diff)
		}
	})
}
