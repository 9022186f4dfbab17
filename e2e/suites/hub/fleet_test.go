package hub

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// frequentChecks makes Flotilla check health and repair drift as often as it allows.
const frequentChecks = ", annotations: {app.oam.dev/reconcile-interval: 10s}"

const versionedApplication = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: NAME` + frequentChecks + `}
spec:
  components:
    - {name: settings, type: NAME-settings, properties: {version: "VERSION"}}
  policies:
    - name: where
      type: clusterset-topology
      properties: {clusterSets: [NAME-staging, NAME-prod], namespace: NAME}
    - name: per-set
      type: clusterset-override
      properties:
        clusterSetOverrides:
          - clusterSetName: NAME-prod
            manifestOverrides:
              - resourceIdentifier: {kind: ConfigMap, name: settings}
                override:
                  mergePatch: {data: {greeting: "hello from ${cluster.name}"}}
  workflow:
    steps:
      - {name: ship, type: clusterset-deploy, properties: {policies: [where, per-set], PROPERTIES}}
`

// A fleetFixture is a fixture that releases one version of its Application after
// another, and decides which are healthy where. Version N is revision NAME-vN.
type fleetFixture struct {
	fixture
	// application is what the next release is made from.
	application string
	version     int
	rollout     string
	recording   *suite.Recording
}

// newFleet takes the members of each set as a comma-separated list.
func newFleet(t *testing.T, name, staging, prod string) *fleetFixture {
	f := &fleetFixture{fixture: parallel(t, name), rollout: name + "-ship"}
	f.application, f.recording = f.fill(versionedApplication), f.Record(f.rollout)
	// Frequent health checks would slow the tests that follow.
	f.deleteAtEnd(&v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: user.Namespace, Name: name}})
	f.ExplainFailure(name)
	f.defineType(name + "-settings")
	f.defineSet("staging", staging)
	f.defineSet("prod", prod)
	return f
}

func (f fixture) deleteAtEnd(object client.Object) {
	f.Cleanup(func() {
		if err := f.User.Hub.Delete(context.WithoutCancel(f.Context()), object); client.IgnoreNotFound(err) != nil {
			f.Error(err)
		}
	})
}

// defineType defines a type of settings, with more lines in its template.
func (f fixture) defineType(name string, lines ...string) {
	f.Helper()
	text, err := os.ReadFile("testdata/settings-definition.yaml")
	f.Must(err)
	const last = "parameter: version: string"
	f.Apply(f.Edit(f.Edit(string(text), "TYPE", name), last, strings.Join(append(lines, last), "\n        ")))
	f.awaitDefinition(v1beta1.ComponentDefinitionKind, name)
}

func (f fixture) awaitDefinition(kind, name string) {
	f.Helper()
	f.Eventually(func() error {
		var definition unstructured.Unstructured
		definition.SetGroupVersionKind(v1beta1.SchemeGroupVersion.WithKind(kind))
		err := f.User.Hub.Get(f.Context(), types.NamespacedName{Namespace: fleet.SecretNamespace, Name: name}, &definition)
		if seen, _, _ := unstructured.NestedInt64(definition.Object, "status", "latestRevision", "revision"); err == nil && seen < definition.GetGeneration() {
			return fmt.Errorf("KubeVela has not seen the definition %s", name)
		}
		return err
	})
}

func (f *fleetFixture) revision(version int) string { return fmt.Sprintf("%s-v%d", f.name, version) }

// edit changes the Application from the next release on.
func (f *fleetFixture) edit(old, replacement string) {
	f.Helper()
	f.application = f.Edit(f.application, f.fill(old), f.fill(replacement))
}

// text returns the Application at the current version, with more properties for its step.
func (f *fleetFixture) text(properties string) string {
	return strings.NewReplacer("VERSION", strconv.Itoa(f.version), "PROPERTIES", f.fill(properties)).Replace(f.application)
}

// release starts the next version, and waits until its rollout has begun.
func (f *fleetFixture) release(properties string) {
	f.Helper()
	f.version++
	f.Up(f.text(properties))
	f.Rollout(f.rollout, func(r *v1alpha1.ClusterSetRollout) error {
		if want := f.revision(f.version); r.Spec.Revision != want || !begun(r) {
			return fmt.Errorf("the rollout of %s has not begun", want)
		}
		return nil
	})
}

// deploy releases the next version, and waits until it has completed.
func (f *fleetFixture) deploy(properties string) {
	f.Helper()
	f.release(properties)
	f.Running(f.name)
	f.outcome(f.version, v1alpha1.OutcomeCompleted)
}

func (f *fleetFixture) patch(cluster, component, patch string) {
	f.Helper()
	object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: f.name, Name: component}}
	f.Must(f.Cluster(cluster).Patch(f.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch))))
}

// makeUnhealthy makes a version of the settings unhealthy on a cluster, now or when it arrives.
func (f *fleetFixture) makeUnhealthy(cluster string, version int) {
	f.Helper()
	f.setUnhealthy(cluster, "settings", version, true)
}

func (f *fleetFixture) makeHealthy(cluster string, version int) {
	f.Helper()
	f.setUnhealthy(cluster, "settings", version, false)
}

func (f *fleetFixture) setUnhealthy(cluster, component string, version int, unhealthy bool) {
	f.Helper()
	value := "null"
	if unhealthy {
		value = `"yes"`
	}
	f.patch(cluster, component, fmt.Sprintf(`{"metadata": {"annotations": {"sick-%d": %s}}}`, version, value))
}

// hasVersion returns an error unless a cluster's settings have the given version.
func (f *fleetFixture) hasVersion(cluster string, version int) error {
	var settings corev1.ConfigMap
	err := f.Cluster(cluster).Get(f.Context(), types.NamespacedName{Namespace: f.name, Name: "settings"}, &settings)
	if got := settings.Data["version"]; err == nil && got != strconv.Itoa(version) {
		return fmt.Errorf("%s has version %s, want %d", cluster, got, version)
	}
	return err
}

func (f *fleetFixture) expectVersion(version int, clusters ...string) {
	f.Helper()
	for _, cluster := range clusters {
		f.Must(f.hasVersion(cluster, version))
	}
}

// expectRepairedTo changes a cluster's settings by hand, and expects them to be repaired to the given version. The repair
// comes with Flotilla's next check, so a cluster whose turn had wrongly begun would have changed by then.
func (f *fleetFixture) expectRepairedTo(version int, cluster string) {
	f.Helper()
	const drifted = "spoilt"
	f.patch(cluster, "settings", `{"data": {"greeting": "`+drifted+`"}}`)
	f.Eventually(func() error {
		if f.settings(cluster).Data["greeting"] == drifted {
			return fmt.Errorf("the drift on %s has not been repaired", cluster)
		}
		return nil
	})
	f.expectVersion(version, cluster)
}

// expectSameObject expects a cluster's settings not to have been deleted since they were read.
func (f *fleetFixture) expectSameObject(cluster string, before *corev1.ConfigMap) {
	f.Helper()
	if now := f.settings(cluster); now.UID != before.UID {
		f.Errorf("the ConfigMap on %s was replaced:\nbefore: %v\nnow: %v", cluster, before, now)
	}
}
