// Package hub tests Flotilla against real KubeVela and real API servers, with no node.
package hub

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

const limit = 2 * time.Minute

func TestMain(m *testing.M) {
	os.Exit(lab.Within(lab.Options{HubOnly: true, Members: 3}, m.Run))
}

// A fixture has a name that no other test uses, for its Application, its
// namespace on the members, and its sets NAME-staging and NAME-prod.
type fixture struct {
	suite.Test
	name string
}

// parallel returns a fixture for a test that runs in parallel with others. Those add clusters, sets, kinds and
// definitions meanwhile, so the test must not compare or count them. It must not compare two renders either, because
// renders list sets.
func parallel(t *testing.T, name string) fixture {
	t.Parallel()
	return fixture{suite.New(t, limit), name}
}

var portsTaken atomic.Int32

// ownPort returns a port that no other test gets. It is below those that the
// kernel hands out, so it stays free until the test opens it.
func ownPort() int { return 7500 + int(portsTaken.Add(1)) }

// fill replaces NAME in a text with the fixture's name.
func (f fixture) fill(text string) string { return strings.ReplaceAll(text, "NAME", f.name) }

func (f fixture) defineSet(set string, members ...string) {
	f.Helper()
	f.Apply(fmt.Sprintf(`{apiVersion: flotilla.oam.dev/v1alpha1, kind: ClusterSet, metadata: {name: %s-%s}, spec: {clusters: [%s]}}`,
		f.name, set, strings.Join(members, ", ")))
}

const settingsApplication = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: NAME}
spec:
  components:
    - name: settings
      type: k8s-objects
      properties:
        objects:
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {greeting: hello}}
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
                  specOverride: [{op: replace, path: /data/greeting, value: "hello from ${cluster.name}"}]
  workflow:
    steps:
      - {name: ship, type: clusterset-deploy, properties: {policies: [where, per-set]}}
`

// deploySettings deploys a ConfigMap to member1 as staging and member2 as prod,
// and returns the Application.
func (f fixture) deploySettings() string {
	f.Helper()
	f.defineSet("staging", "member1")
	f.defineSet("prod", "member2")
	application := f.fill(settingsApplication)
	f.Up(application)
	f.Running(f.name)
	return application
}

func (f fixture) settings(cluster string) *corev1.ConfigMap {
	f.Helper()
	settings := &corev1.ConfigMap{}
	f.Must(f.Cluster(cluster).Get(f.Context(), types.NamespacedName{Namespace: f.name, Name: "settings"}, settings))
	return settings
}

func (f fixture) expectGreeting(cluster, want string) {
	f.Helper()
	if got := f.settings(cluster).Data["greeting"]; got != want {
		f.Errorf("%s has the greeting %q, want %q", cluster, got, want)
	}
}

func (f fixture) expectUnwritten(cluster string, before *corev1.ConfigMap) {
	f.Helper()
	if now := f.settings(cluster); now.UID != before.UID || now.ResourceVersion != before.ResourceVersion {
		f.Errorf("the ConfigMap on %s was written:\nbefore: %v\nnow: %v", cluster, before, now)
	}
}

func (f fixture) inventoryAbsent(cluster string) error {
	return f.Absent(f.User.Hub, user.Namespace, v1alpha1.NameForCluster(f.name, cluster), &v1alpha1.ClusterInventory{})
}

func (f fixture) settingsAbsent(cluster string) error {
	return f.Absent(f.Cluster(cluster), f.name, "settings", &corev1.ConfigMap{})
}
