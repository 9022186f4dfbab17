package clustertemplate

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/flotilla-oam/flotilla/internal/clustertemplate/git"
	"github.com/flotilla-oam/flotilla/internal/input"
)

func folderWith(t *testing.T, files map[string][]byte) string {
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

var testFolder = Folder{Name: "eu", Pin: Pin{Repository: must(git.ParseRemote("https://example.com/t.git")), Path: ".", Commit: strings.Repeat("a", 40)}}

// patched builds a Cluster with the given spec, and applies the patches in the given text.
func patched(t *testing.T, spec, patch string) (_ *Manifest, err error) {
	f := testFolder
	if f.Patches, err = ReadPatches(folderWith(t, map[string][]byte{"p.yaml": []byte(patch)})); err != nil {
		return nil, err
	}
	files := must(f.files())
	m, err := must(readKustomization(files[kustomizationFile])).build(location{folderWith(t, files), "."}, folderWith(t, map[string][]byte{
		kustomizationFile: []byte("resources: [c.yaml]"),
		"c.yaml":          []byte("apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\nmetadata: {name: c}\nspec:\n  " + spec),
	}))
	if err == nil && len(m.misreadValues) > 0 {
		err = m.misreadValues[0]
	}
	return m, err
}

var patchForms = map[string]string{
	"strategic":        "# Ünï\nkind: Cluster\nmetadata: {name: c}\nspec:\n  v: %s",
	"inline strategic": "target: {kind: Cluster}\npatch: {kind: Cluster, metadata: {name: é}, spec: {v: %s}}",
	"JSON":             "- {op: add, path: /spec/v, value: %s}",
	"JSON in brackets": "[{op: add, path: /spec/v, value: %s}]",
	"JSON as text":     "target: {kind: Cluster}\npatch: |\n  - {op: add, path: /spec/v, value: %s}",
}

func TestPatchesReadValuesAsApplicationsDo(t *testing.T) {
	for written, want := range map[string]string{
		"2026-01-01": `"2026-01-01"`, "2026-1-1 10:00:00": `"2026-1-1 10:00:00"`, "2026-01-01T10:00:00.50Z": `"2026-01-01T10:00:00.50Z"`,
		"[&day 2026-01-01, *day, off]": `["2026-01-01","2026-01-01",false]`, "no": "false", `"no"`: `"no"`, "1.3": "1.3", `"1.30"`: `"1.30"`, "1.30.0": `"1.30.0"`,
		"0644": "420", "3": "3", "true": "true", `"3"`: `"3"`, "9007199254740992": "9007199254740992", "{on: a, 80: b, 1.10: c}": `{"1.10":"c","80":"b","on":"a"}`,
	} {
		for form, patch := range patchForms {
			for _, spec := range []string{"other: 1", "v: null", `v: "quoted"`, "v: plain", "v: 7"} {
				// The old value matters only in a strategic merge, and kustomize does not merge a list or
				// map into a scalar.
				if spec != "other: 1" && (form != "strategic" || strings.ContainsAny(written, "[{")) {
					continue
				}
				m, err := patched(t, spec, fmt.Sprintf(patch, written))
				if spec == `v: "quoted"` && want[0] != '"' {
					if !strings.Contains(fmt.Sprint(err), "/spec/v has quotes in the template") {
						t.Errorf("%s in the place of text: got %v", written, err)
					}
				} else if err != nil {
					t.Errorf("%s in a %s patch of %s: %v", written, form, spec, err)
				} else if got := must(json.Marshal(m.Objects[0].Object["spec"].(map[string]any)["v"])); string(got) != want {
					t.Errorf("%s in a %s patch of %s: got %s, want %s", written, form, spec, got, want)
				}
			}
		}
	}
}

func TestAValueInAMergedListThatBecomesAStringIsReported(t *testing.T) {
	const objects = `other: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: dns}
spec:
  template:
    spec:
      containers:
      - {name: first, args: ["1"], env: [{name: LEVEL, value: plain}]}
      - name: second
        env: [{name: LEVEL, value: '1'}]
        readinessProbe: {httpGet: {port: "http"}}
        livenessProbe: {httpGet: {port: http}}`
	for containers, want := range map[string]string{
		"{name: second, readinessProbe: {httpGet: {port: 8080}}}": "/readinessProbe/httpGet/port has quotes in the template, so 8080 would become text",
		"{name: second, env: [{name: LEVEL, value: true}]}":       "/env/0/value has quotes in the template, so true would become text",
		"{name: second, env: [{name: LEVEL, value: '2'}]}":        `"value":"2"`,
		"{name: second, livenessProbe: {httpGet: {port: 8080}}}":  `"livenessProbe":{"httpGet":{"port":8080}}`,
		"{name: first, readinessProbe: {httpGet: {port: 8080}}}":  `"readinessProbe":{"httpGet":{"port":8080}}`,
		"{name: first, args: [2]}":                                `"args":[2]`,
	} {
		m, err := patched(t, objects, "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: dns}\nspec: {template: {spec: {containers: ["+containers+"]}}}")
		got := fmt.Sprint(err)
		if err == nil {
			got = string(must(json.Marshal(m.Objects)))
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", containers, got, want)
		}
	}
}

func TestAValueThatBecomesAStringIsReportedForItsOwnPatchOnly(t *testing.T) {
	const patch = "kind: Cluster\nmetadata: {name: c}\nspec: {%s}\n"
	m, _ := patched(t, `v: "quoted"`, fmt.Sprintf(patch+"---\n"+patch, "v: 1", "other: 2"))
	if m == nil || len(m.misreadValues) != 1 {
		t.Errorf("got %+v, want one misreading", m)
	}
}

func TestANumberThatLosesDigitsIsReported(t *testing.T) {
	for form, patch := range patchForms {
		large := "9007199254740993 is read as 9007199254740992; put it in quotes, or set it with a strategic patch"
		if !strings.HasPrefix(form, "JSON") {
			large = "v: 9007199254740993\n"
		}
		for written, want := range map[string]string{
			"1.30":                 "1.30 is read as 1.3; put it in quotes, or write 1.3 if it is a number",
			"2.0":                  "2.0 is read as 2;",
			"99999999999999999999": "is read as 100000000000000000000; put it in quotes",
			"9007199254740993":     large,
		} {
			m, err := patched(t, "other: 1", fmt.Sprintf(patch, written))
			got := fmt.Sprint(err)
			if err == nil {
				got = string(m.YAML)
			}
			if !strings.Contains(got, want) {
				t.Errorf("%s in a %s patch: got %s, want %s", written, form, got, want)
			}
		}
	}
	_, err := patched(t, "id: 9007199254740993", fmt.Sprintf(patchForms["JSON"], "1"))
	if want := "Cluster c: any JSON patch rounds 9007199254740993"; !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestASyntaxErrorNamesItsCause(t *testing.T) {
	for patch, want := range map[string]string{
		"```yaml\nkind: Cluster\n```":       "line 1: found character that cannot start any token",
		"metadata:\n\tname: c":              "line 2 is indented with a tab",
		"kind:\u00a0Cluster\nmetadata: {}":  "line 1 has a no-break space",
		"// Pause it.\n[{\"op\": \"add\"}]": "line 1 is a comment",
	} {
		if _, err := patched(t, "", patch); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAnyStringInAPatchIsKept(t *testing.T) {
	texts := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{
		"\u0085", "\u2028", "\ufeff", "\x7f", "\r", "\n", "\t", " ", "😀", "<<", "#", ": ", "-", "'", `"`, `\`, "a", "no", "1.30", "2026-01-01",
	}), 0, 3), func(parts []string) string { return strings.Join(parts, "") })
	for seed := range 30 {
		want := texts.Example(seed)
		for form, patch := range patchForms {
			m, err := patched(t, "other: 1", fmt.Sprintf(patch, fmt.Sprintf("%+q", want)))
			if err != nil {
				t.Errorf("%q in a %s patch: %v", want, form, err)
				continue
			}
			var got struct{ Spec struct{ V string } }
			if err := json.Unmarshal(must(input.ReadYAML("f", strings.NewReader(string(m.YAML))))[0].JSON, &got); err != nil || got.Spec.V != want {
				t.Errorf("%q in a %s patch is printed as %q: %v", want, form, got.Spec.V, err)
			}
		}
	}
}

func TestEditsKeepTheRestOfAKustomization(t *testing.T) {
	resources := "resources: [\"" + testFolder.Pin.resource() + "\"]\n"
	for before, after := range map[string]string{
		"metadata:\n  annotations: # Ours.\n    flotilla.oam.dev/format: \"1\"\ntransformers:\n- |\n  a\n":                  "metadata:\n  annotations: # Ours.\n    flotilla.oam.dev/branch: \"next\"\n    flotilla.oam.dev/format: \"1\"\ntransformers:\n- flotilla-selectors.yaml\n- |\n  a\n",
		"metadata: {name: é, annotations: {flotilla.oam.dev/format: '1'}}\ntransformers: [a]\n":                             "metadata: {name: é, annotations: {flotilla.oam.dev/branch: \"next\", flotilla.oam.dev/format: '1'}}\ntransformers: [flotilla-selectors.yaml, a]\n",
		"metadata: {annotations: {flotilla.oam.dev/format: '1', flotilla.oam.dev/branch: 'dev'}}\ntransformers:\n  -   a\n": "metadata: {annotations: {flotilla.oam.dev/format: '1', flotilla.oam.dev/branch: \"next\"}}\ntransformers:\n  -   flotilla-selectors.yaml\n  -   a\n",
	} {
		for _, saved := range []func(string) string{strings.Clone, func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") }} {
			k := must(must(must(readKustomization([]byte(saved(before + resources)))).withBranch("next")).withScopedAddOns())
			if diff := cmp.Diff(saved(after+resources), string(k.edits[kustomizationFile])); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		}
	}
}
