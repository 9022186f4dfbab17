package hub

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/openapi3"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/dryrun"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/validate/openapi"
)

var updateConstraints = flag.Bool("update-constraints", false, "write what the lab's API server publishes to internal/plan/validate/openapi")

func TestTheBuiltInConstraintsMatchARealServer(t *testing.T) {
	f := parallel(t, "constraints")
	want, err := openapi.Read(openapi3.NewRoot(discovery.NewDiscoveryClientForConfigOrDie(f.User.Config).OpenAPIV3()))
	f.Must(err)
	if *updateConstraints {
		f.Must(os.WriteFile(filepath.Join(f.User.Root, "internal", "validity", "published", "kubernetes.json"), want, 0o600))
	} else if diff := cmp.Diff(string(want), string(openapi.Text)); diff != "" {
		t.Errorf("run this test with -update-constraints (-server +ours):\n%s", diff)
	}
}

func TestWhatPassesOfflineIsAcceptedByARealServer(t *testing.T) {
	const seed, patches = 1, 2500
	f := parallel(t, "dry-run")
	f.Namespace(f.Cluster("member3"), f.name, nil)
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(
		&clientcmd.ClientConfigLoadingRules{ExplicitPath: f.User.Lab.Kubeconfig()}, &clientcmd.ConfigOverrides{CurrentContext: "member3"}).ClientConfig()
	f.Must(err)
	trials, err := dryrun.Run(t.Context(), config, f.name, seed, patches)
	f.Must(err)

	// The server takes such a StatefulSet, and then cannot create its pods.
	makesNoPods := func(problem input.FieldError) bool {
		return strings.Contains(problem.Message, "controller-revision-hash")
	}
	passed := 0
	for _, trial := range trials {
		switch passes, accepted := len(trial.Problems) == 0, trial.Refusal == nil; {
		case passes && accepted:
			passed++
		case passes:
			t.Errorf("passes offline, and the server refuses it: %s", trial)
		case accepted && !slices.ContainsFunc(trial.Problems, makesNoPods):
			t.Errorf("is refused offline, and the server accepts it: %s", trial)
		}
	}
	if t.Logf("%d of %d pass", passed, len(trials)); passed < patches/4 || passed > patches*3/4 {
		t.Error("too few pass, or too few are refused, for the comparison to mean much")
	}
}

const (
	// keyedWidgetKind has a list that merges by its items' names.
	keyedWidgetKind = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.NAME.test},
  spec: {group: NAME.test, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema:
    {type: object, properties: {spec: {type: object, properties: {parts: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name],
      items: {type: object, required: [name], properties: {name: {type: string}, size: {type: integer, maximum: 9}}}}}}}}}}]}}`
	keyedWidget   = `{apiVersion: NAME.test/v1, kind: Widget, metadata: {name: blue, namespace: NAME}, spec: {parts: [{name: lid, size: 1}, {name: box, size: 2}]}}`
	widgetChanges = `{name: sizes, type: clusterset-override, properties: {clusterSetOverrides: [{clusterSetName: NAME-prod, manifestOverrides: [
  {resourceIdentifier: {kind: Widget}, override: {mergePatch: {spec: {parts: [{name: box, size: 5}]}}}}]},
  {clusterSetName: NAME-extra, manifestOverrides: [{resourceIdentifier: {kind: Widget}, override: {metadataOverride: {labels: {extra: given}}}}]}]}}`
	mergedParts = "[map[name:lid size:1] map[name:box size:5]]"
)

func TestOverridesAndChecksUseAClustersCRD(t *testing.T) {
	s := newShop(t, "by-crd", "member2")
	s.components, s.policies = parts{component("widget", keyedWidget)}, parts{topology("prod", "clusterSets: [NAME-prod], namespace: NAME"), widgetChanges}
	s.steps = parts{"{name: prod, type: clusterset-deploy, properties: {policies: [prod, sizes]}}"}
	s.defineSet("extra", "member1")
	// This account may not read CRDs.
	s.annotations = "app.oam.dev/service-account-name: NAME"
	s.grant(fleet.Hub, "all", "*")
	s.grant("member2", "widgets", "widgets", "namespaces")

	s.submit()
	s.RolloutStatus(s.rollout, v1alpha1.ReasonInvalidPlan, "member2", s.fill("Widget NAME/blue"), "install its CRD there first")
	s.create("member2", keyedWidgetKind)
	s.awaitField("member2", theWidget, "spec.parts", mergedParts)
	s.Running(s.name)

	application := s.fill("---\n{apiVersion: core.oam.dev/v1beta1, kind: Application, metadata: {name: NAME}, spec: {components: " +
		list(s.components...) + ", policies: " + list(s.policies...) + ", workflow: {steps: " + list(s.steps...) + "}}}")
	inventory := filepath.Join(t.TempDir(), "fleet.yaml")
	s.Do("sh", "-c", s.fill("flotilla inventory --crds=NAME.test >")+inventory)
	for _, where := range []string{"", " --inventory=" + inventory} {
		s.Must(suite.Contains(s.exitsOn(application, "render"+where, 0), "name: lid", "size: 5"))
		s.exitsOn(s.Edit(application, "size: 5", "size: 50"), "validate"+where, 1, "spec.parts[1].size", "less than or equal to 9")
	}

	// A cluster that joins a set is planned again, but with the CRD that the revision began with.
	s.change("member2", theWidgetKind, `{"spec": {"versions": [{"name": "v1", "served": true, "storage": true,
  "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}}`)
	s.defineSet("extra", "member2")
	s.awaitField("member2", theWidget, "metadata.labels.extra", "given")
	s.expectField("member2", theWidget, "spec.parts", mergedParts)
}
