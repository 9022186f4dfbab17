// Package corpus tests Flotilla against the Applications in KubeVela's own examples and tests. It reads them from
// KubeVela's Go module, and talks to no cluster. The manual has the method and the result.
package corpus

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/features"
	crdvalidation "k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/klog/v2"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/tools/gomod"
)

// A verdict is the result for one Application. Only the last three count towards the share that passes.
type verdict string

const (
	refused      verdict = "refused by KubeVela's CRD or webhook"
	unrendered   verdict = "admitted, but KubeVela's workflow fails"
	unapplied    verdict = "rendered, but with an object that Kubernetes does not allow"
	online       verdict = "not judged, since KubeVela needs a network or a cluster for that"
	empty        verdict = "accepted, and deploys no component"
	same         verdict = "the same objects, with overrides"
	sameDelegate verdict = "the same, with a delegated component"
	excepted     verdict = "an exception"
)

func TestApplicationsOfKubeVela(t *testing.T) {
	klog.SetLogger(logr.Discard())
	// The render package already blocks the network for KubeVela's renderer. This blocks it for KubeVela's parser.
	must(t, feature.DefaultMutableFeatureGate.SetFromMap(map[string]bool{string(features.DisableReferObjectsFromURL): true}))
	download, err := gomod.Download(t.Context(), ".", "github.com/oam-dev/kubevela")
	must(t, err)
	m := gather(t, os.DirFS(download.Dir))

	counts, stale := map[verdict]int{}, maps.Clone(exceptions)
	for _, s := range m.samples() {
		v, err := judge(t, m, s)
		counts[v]++
		if err != nil {
			t.Logf("%s: %s: %.300s", s.id, v, err)
		}
		if v != excepted {
			continue
		}
		if cause, known := exceptions[s.id]; !known || !strings.Contains(err.Error(), cause.symptom) {
			t.Errorf("%s is a new exception: %.1500s", s.id, err)
		} else {
			t.Log(cause.why)
		}
		delete(stale, s.id)
	}
	for id := range stale {
		t.Errorf("%s is no exception any more; take it off the list", id)
	}
	for _, v := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%4d %s", counts[v], v)
	}
	passed := counts[same] + counts[sameDelegate]
	if accepted := passed + counts[excepted]; accepted == 0 || 100*passed < 97*accepted {
		t.Errorf("%d of %d Applications pass, which is less than 97%%", passed, accepted)
	}
}

func judge(t *testing.T, m module, s sample) (verdict, error) {
	t.Helper()
	app, err := stored(m.schema, s)
	if err != nil {
		return refused, err
	}
	h := newHub(t, m, s.file, app)
	if err := admit(t.Context(), h, app); needsNetwork(h, app) {
		return online, err
	} else if err != nil {
		return refused, err
	}
	run, err := runBuiltIn(t.Context(), h, app)
	if err != nil {
		return unrendered, err
	}
	if len(run.applied)+len(run.templateSteps) == 0 {
		return empty, nil
	}
	delegates, err := checkMigrated(t, run)
	if symptom, isInvalid := invalid[s.id]; isInvalid {
		if err == nil || !strings.Contains(err.Error(), symptom) {
			t.Errorf("%s: want a refusal that says %q, got %v", s.id, symptom, err)
		}
		return unapplied, err
	}
	// The preview of an exception may fail too, but no preview may show the wrong objects.
	if wrong := checkPreview(t, run); wrong != nil && (err == nil || strings.Contains(wrong.Error(), "-KubeVela +Flotilla")) {
		t.Errorf("%s: the preview of its own steps: %.1500s", s.id, wrong)
	}
	switch {
	case err != nil:
		return excepted, err
	case delegates:
		return sameDelegate, nil
	}
	return same, nil
}

// stored returns an Application as the hub stores it: in a namespace, without unknown fields, and with every step named.
func stored(schema crdvalidation.SchemaValidator, s sample) (*v1beta1.Application, error) {
	object := s.DeepCopy()
	delete(object.Object, "status")
	validated := object.DeepCopy().Object
	input.DropNulls(validated)
	if fieldErrs := crdvalidation.ValidateCustomResource(nil, validated, schema); len(fieldErrs) > 0 {
		return nil, fieldErrs.ToAggregate()
	}
	app := &v1beta1.Application{}
	if err := json.Unmarshal(raw(object).Raw, app); err != nil {
		return nil, err
	}
	// A test gives its Application a name and a namespace where the file has none, or a placeholder.
	if len(validation.IsDNS1123Subdomain(app.Name)) > 0 {
		app.Name = "unnamed"
	}
	if len(validation.IsDNS1123Label(app.Namespace)) > 0 {
		app.Namespace = "default"
	}
	if app.Spec.Workflow != nil {
		for i := range app.Spec.Workflow.Steps {
			step := &app.Spec.Workflow.Steps[i]
			step.Name = cmp.Or(step.Name, fmt.Sprintf("step-%d", i))
			for j := range step.SubSteps {
				step.SubSteps[j].Name = cmp.Or(step.SubSteps[j].Name, fmt.Sprintf("step-%d-%d", i, j))
			}
		}
	}
	return app, nil
}
