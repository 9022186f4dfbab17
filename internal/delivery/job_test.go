package delivery

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func TestJobDigestChangesOnlyWithTheEffectiveSpec(t *testing.T) {
	const job = `{apiVersion: batch/v1, kind: Job, metadata: {name: migrate}, spec: {template: {spec: {containers: [{image: one}]}}}}`
	digestOf := func(text string) string { return jobDigest(&unstructured.Unstructured{Object: parse(t, text)}, false) }
	for _, tc := range []struct {
		old, replacement string
		runs             bool
	}{
		{"image: one", "image: two", true},
		{"name: migrate", "name: migrate-2", true},
		{"template: {", "template: {metadata: {annotations: {run: again}}, ", true},
		{"spec: {template", "spec: {completions: 2, template", true},
		{"name: migrate", "name: migrate, labels: {a: b}, annotations: {a: b}", false},
		{"template: {", "template: {metadata: {labels: {version: two}}, ", false},
		{"spec: {template", "spec: {ttlSecondsAfterFinished: 5, suspend: false, template", false},
	} {
		if got := digestOf(strings.Replace(job, tc.old, tc.replacement, 1)) != digestOf(job); got != tc.runs {
			t.Errorf("with %q it runs again: %t, want %t", tc.replacement, got, tc.runs)
		}
	}
}

func TestHooksRunByWeightThenKindThenName(t *testing.T) {
	c := &component{}
	for _, text := range []string{"Job b 0", "Job last 10", "Widget a 0", "Job a none", "ServiceAccount z 0", "Job later 9", "Pod first -5"} {
		words := strings.Fields(text)
		manifest := parse(t, `{metadata: {annotations: {helm.sh/hook: "post-install, Pre-Upgrade", helm.sh/hook-weight: "`+words[2]+`"}}}`)
		entry := v1alpha1.InventoryObject{ObjectReference: v1alpha1.ObjectReference{Kind: words[0], Name: words[1]}, Hooks: hookEvents(manifest)}
		entry.DueAt = entry.Hooks[1]
		c.objects = append(c.objects, &object{entry: entry, planned: &Object{Manifest: manifest}})
	}
	var got []string
	for _, o := range c.hooksAt(preHooks) {
		got = append(got, o.entry.String())
	}
	if diff := cmp.Diff([]string{"Pod first", "ServiceAccount z", "Job a", "Job b", "Widget a", "Job later", "Job last"}, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
