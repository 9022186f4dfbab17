// Package rights tests that nobody gains rights through Flotilla, with KubeVela's authentication on. The tests in
// this folder run on a hub-only lab, and those in the folder node need pods or Crossplane. Both use the Fixture
// of this package.
package rights

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/flotilla-oam/flotilla/e2e/demo"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

const (
	// Tenant is a user who is confined to the namespace default, on the hub and on the member.
	Tenant = "tenant"
	// Administrator is a user who administers the fleet, but not the hub.
	Administrator = "fleet-admin"
	// Member is a cluster in the set shared, and also the Application that joins it.
	Member = "member"
)

// VClusterApplication creates the member as a vCluster.
const VClusterApplication = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: member}
spec:
  components:
    - {name: member, type: vcluster, properties: {clusterSet: shared, knativeServing: false}}
  workflow:
    steps: [{name: join, type: join-cluster, properties: {components: [member]}}]
`

// A Fixture is a test on a hub that has the tenant, the administrator and the member.
type Fixture struct{ suite.Test }

var (
	setUp   sync.Once
	isSetUp bool
)

// NewFixture returns a test's fixture. The first call sets the hub up: it calls prepare, and has the administrator
// apply the Application that prepare returns, which must join the member.
func NewFixture(t *testing.T, prepare func(Fixture) string) Fixture {
	f := Fixture{suite.New(t, demo.Limit)}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(f.User.Run(context.WithoutCancel(t.Context()), "kubectl", "get", "applications,flotilla", "--output=wide"))
		}
	})
	if setUp.Do(func() { f.setUp(prepare(f)) }); !isSetUp {
		t.Fatal("an earlier test could not set the hub up")
	}
	f.Limit = 3 * time.Minute // Only creating a vCluster takes longer.
	return f
}

func (f Fixture) setUp(joinMember string) {
	f.Do("kubectl", "apply", "-f", "examples/access/hub.yaml")
	f.Eventually(func() error { return f.ApplyAs(Administrator, joinMember, dryRun) })
	f.Must(f.ApplyAs(Administrator, joinMember))
	f.Running(Member)
	f.Do("kubectl", "apply", "-f", "examples/access/member.yaml", f.ViaGateway())
	isSetUp = true
}

// ViaGateway returns the flag that points kubectl at the member.
func (f Fixture) ViaGateway() string {
	return "--server=" + f.User.Config.Host + "/apis/cluster.core.oam.dev/v1alpha1/clustergateways/" + Member + "/proxy"
}

// ApplyAs applies manifests as the given user.
func (f Fixture) ApplyAs(who, manifests string, flags ...string) error {
	_, err := f.User.RunOn(f.Context(), manifests, "kubectl", append([]string{"apply", "--validate=false", "--as=" + who}, flags...)...)
	return err
}

// refusal returns an error unless an attempt failed with a message that contains every fragment.
func refusal(attempt error, fragments ...string) error {
	if attempt == nil {
		return fmt.Errorf("it was allowed; want a refusal that says %q", fragments)
	}
	return suite.Contains(attempt.Error(), fragments...)
}

// deployment returns an Application that deploys one component, with an override for the set shared.
func deployment(name, component, topology, override string) string {
	return fmt.Sprintf(`apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: %s}
spec:
  components: [{name: %[1]s, %s}]
  policies:
    - {name: where, type: clusterset-topology, properties: {%s}}
    - name: per-set
      type: clusterset-override
      properties:
        clusterSetOverrides:
          - {clusterSetName: shared, manifestOverrides: [{resourceIdentifier: {component: %[1]s}, override: {%[4]s}}]}
  workflow:
    steps: [{name: ship, type: clusterset-deploy, properties: {policies: [where, per-set]}}]
`, name, component, topology, override)
}

const (
	toShared = "clusterSets: [shared]"
	labelled = "metadataOverride: {labels: {team: ours}}"
)

const dryRun = "--dry-run=server"

// VCluster returns a VClusterEnvironment with the given fields in its spec.
func VCluster(name, fields string) string {
	return fmt.Sprintf(`{apiVersion: flotilla.oam.dev/v1alpha1, kind: VClusterEnvironment, metadata: {name: %s}, spec: {%s}}`, name, fields)
}

// Serve starts an HTTP server at the hub's address, which pods can reach too, and returns its URL.
func (f Fixture) Serve(handler http.HandlerFunc) string {
	f.Helper()
	hub, err := url.Parse(f.User.Config.Host)
	f.Must(err)
	listener, err := net.Listen("tcp", hub.Hostname()+":0")
	f.Must(err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
	server.Start()
	f.Cleanup(server.Close)
	return server.URL
}
