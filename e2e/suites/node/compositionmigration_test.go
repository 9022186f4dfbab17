package node

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

func TestAVClusterOnARevisionOfTheFirstReleaseIsMigrated(t *testing.T) {
	const (
		name        = "veteran"
		oldRevision = "veteran-first-release"
		migrated    = oldRevision + "-migrated"
		environment = `{apiVersion: flotilla.oam.dev/v1alpha1, kind: VClusterEnvironment, metadata: {name: %s}, spec: {%s}}`
	)
	var current string
	var before map[string]string
	expectUnchanged := func(f fixture) {
		f.Helper()
		if diff := cmp.Diff(before, f.releasesAndPodOf(name)); diff != "" {
			f.Errorf("a Release or the control plane has changed (-before +now):\n%s", diff)
		}
	}

	step(t, "enable the addon", fixture.enableAddon)
	step(t, "create a vCluster with Knative and Traefik", func(f fixture) {
		f.Apply(fmt.Sprintf(environment, name, ""))
		f.awaitEnvironmentMessage(name, "Ready:")
		current, before = f.compositionRevisionOf(name), f.releasesAndPodOf(name)
		if len(before) != 4 {
			f.Fatalf("want three Releases and a pod, got %v", before)
		}
	})
	step(t, "the function refuses the old input, and changes nothing", func(f fixture) {
		// A different revision under the name of the copy keeps the migration from finishing.
		f.Must(f.User.Hub.Create(f.Context(), f.firstReleaseRevision(current, migrated)))
		f.Must(f.User.Hub.Create(f.Context(), f.firstReleaseRevision(current, oldRevision)))
		f.setCompositionRevision(name, oldRevision)
		f.Eventually(func() error {
			return suite.Contains(f.Do("kubectl", "get", "vclusterenvironment", name, `--output=jsonpath={.status.conditions[?(@.type=="Synced")].message}`), "Flotilla 0.1.0")
		})
		expectUnchanged(f)
	})
	step(t, "the migration changes no Release", func(f fixture) {
		f.Do("kubectl", "delete", "compositionrevision", migrated)
		f.awaitCompositionRevision(name, migrated)
		f.awaitEnvironmentMessage(name, "Ready:")
		expectUnchanged(f)
	})
	step(t, "a new environment does not get the migrated revision", func(f fixture) {
		if selectable := f.Do("kubectl", "get", "compositionrevisions", "--selector=crossplane.io/composition-name", "--output=name"); strings.Contains(selectable, migrated) {
			f.Errorf("Crossplane can select the copy:\n%s", selectable)
		}
		// With an unknown add-on it gets a revision, but no vCluster is started.
		f.Apply(fmt.Sprintf(environment, "recruit", "addons: {nonesuch: {}}"))
		f.awaitCompositionRevision("recruit", current)
		f.Do("kubectl", "delete", "vclusterenvironment", "recruit", "--timeout="+f.Limit.String())
	})
	step(t, "it can still be moved to the current revision", func(f fixture) {
		f.setCompositionRevision(name, current)
		f.awaitEnvironmentMessage(name, "Ready:")
		if got := f.compositionRevisionOf(name); got != current {
			f.Errorf("it is on the revision %s, want %s", got, current)
		}
		expectUnchanged(f)
	})
	step(t, "delete it", func(f fixture) {
		f.Do("kubectl", "delete", "vclusterenvironment", name, "--timeout="+f.Limit.String())
		f.expectGone(name)
		f.Do("kubectl", "delete", "compositionrevision", oldRevision, migrated)
	})
}

// firstReleaseRevision returns a copy of a CompositionRevision whose add-ons are written as in 0.1.0.
// It keeps the charts and values, so the lab's registry has all that it names.
func (f fixture) firstReleaseRevision(from, name string) *unstructured.Unstructured {
	f.Helper()
	revision := &unstructured.Unstructured{}
	revision.SetAPIVersion("apiextensions.crossplane.io/v1")
	revision.SetKind("CompositionRevision")
	f.Must(f.User.Hub.Get(f.Context(), client.ObjectKey{Name: from}, revision))
	composition, owners := revision.GetLabels()["crossplane.io/composition-name"], revision.GetOwnerReferences()
	delete(revision.Object, "metadata")
	delete(revision.Object, "status")
	revision.SetName(name)
	revision.SetLabels(map[string]string{"crossplane.io/composition-name": composition})
	revision.SetOwnerReferences(owners)

	spec := revision.Object["spec"].(map[string]any)
	spec["revision"] = int64(0) // It is older than all of Crossplane's own, which count from 1.
	input := spec["pipeline"].([]any)[0].(map[string]any)["input"].(map[string]any)
	delete(input, "defaultAddOns")
	var addOns []any
	for _, item := range input["addOns"].([]any) {
		addOn := item.(map[string]any)
		if !slices.Contains([]any{"knative-serving", "traefik"}, addOn["name"]) {
			continue
		}
		delete(addOn, "onWith")
		if addOn["name"] == "knative-serving" {
			f.Must(unstructured.SetNestedMap(addOn, map[string]any{"vcluster.internal": ""}, "chart", "values", "config", "domain"))
		}
		addOns = append(addOns, addOn)
	}
	input["addOns"] = addOns
	return revision
}

func (f fixture) compositionRevisionOf(environment string) string {
	f.Helper()
	return strings.TrimSpace(f.Do("kubectl", "get", "vclusterenvironment", environment, "--output=jsonpath={.spec.crossplane.compositionRevisionRef.name}"))
}

func (f fixture) setCompositionRevision(environment, revision string) {
	f.Helper()
	f.Do("kubectl", "patch", "vclusterenvironment", environment, "--type=merge",
		fmt.Sprintf(`--patch={"spec": {"crossplane": {"compositionRevisionRef": {"name": %q}}}}`, revision))
}

func (f fixture) awaitCompositionRevision(environment, want string) {
	f.Helper()
	f.Eventually(func() error {
		if got := f.compositionRevisionOf(environment); got != want {
			return fmt.Errorf("%s is on the revision %q, want %s", environment, got, want)
		}
		return nil
	})
}

// releasesAndPodOf returns what would change if a vCluster or one of its add-ons were upgraded or replaced.
func (f fixture) releasesAndPodOf(environment string) map[string]string {
	f.Helper()
	state := map[string]string{"pod": f.Do("kubectl", "get", "pod", environment+"-0", "--namespace=vcluster-"+environment, "--output=jsonpath={.metadata.uid}")}
	const fields = `--output=jsonpath={range .items[*]}{.metadata.name}={.metadata.uid} {.metadata.deletionTimestamp} {.status.atProvider.revision} {.spec.forProvider}{"\n"}{end}`
	for line := range strings.Lines(f.Do("kubectl", "get", "releases.helm.crossplane.io", "--selector=crossplane.io/composite="+environment, fields)) {
		release, details, _ := strings.Cut(strings.TrimSpace(line), "=")
		state[release] = details
	}
	return state
}
