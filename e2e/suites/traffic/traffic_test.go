// Package traffic tests traffic steps with a simulated Knative. It has a hub-only lab of its own, because
// the simulation answers for every pod of its members.
package traffic

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"k8s.io/utils/ptr"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/lab/fakeknative"
	"github.com/flotilla-oam/flotilla/e2e/lab/proxyfleet"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

func TestMain(m *testing.M) {
	os.Exit(lab.Within(lab.Options{HubOnly: true, Members: 2}, m.Run))
}

// application stays at 50% until it is promoted. The empty resources are what Knative's webhook would add.
const application = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: shop}
spec:
  components:
    - name: web
      type: k8s-objects
      properties:
        objects:
          - apiVersion: serving.knative.dev/v1
            kind: Service
            metadata: {name: web}
            spec: {template: {spec: {containers: [{name: web, image: "web:%d", resources: {}}]}}}
  policies:
    - {name: where, type: clusterset-topology, properties: {clusterSets: [prod], namespace: shop}}
    - name: gates
      type: clusterset-checks
      properties: {checks: [{name: home, interval: 1s, count: 1, failureLimit: 0, http: {component: web, path: ` + fakeknative.HealthPath + `}}]}
  workflow:
    steps:
      - name: ship
        type: clusterset-deploy
        properties:
          policies: [where, gates]
          rolloutStrategy: {type: All, maxFailures: %d, onFailure: Rollback, traffic: {steps: [50], interval: 1h}}
`

const rollout = "shop-ship"

// A shop is the Application on two clusters, each of which has a member to itself.
type shop struct {
	suite.Test
	knative  *fakeknative.Knative
	clusters proxyfleet.Fleet
}

func newShop(t *testing.T) shop {
	s := shop{Test: suite.New(t, 2*time.Minute)}
	ctx, fail := context.WithCancelCause(t.Context())
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("The simulated Knative ended with:", context.Cause(ctx))
		}
	})
	var err error
	s.knative, err = fakeknative.Start(ctx, s.User, fail)
	s.Must(err)
	s.clusters, err = proxyfleet.Register(ctx, s.User, []string{"prod", "prod"})
	s.Must(err)
	s.ExplainFailure("shop")
	return s
}

// release starts the rollout of a version, and waits until both clusters are at its traffic step.
func (s shop) release(version, maxFailures int) {
	s.Helper()
	s.Up(fmt.Sprintf(application, version, maxFailures))
	for cluster := range s.clusters {
		s.serves(cluster, version, 50)
	}
}

// serves waits until a version has a share of a cluster's requests.
func (s shop) serves(cluster, version int, want int64) {
	s.Helper()
	s.Eventually(func() error {
		member := s.knative.Members[cluster]
		var service servingv1.Service
		if err := member.Get(s.Context(), client.ObjectKey{Namespace: "shop", Name: "web"}, &service); err != nil {
			return err
		}
		var got int64
		for _, target := range service.Status.Traffic {
			var revision servingv1.Revision
			if err := member.Get(s.Context(), client.ObjectKey{Namespace: "shop", Name: target.RevisionName}, &revision); err != nil {
				return err
			}
			if revision.Spec.Containers[0].Image == fmt.Sprint("web:", version) {
				got += ptr.Deref(target.Percent, 0)
			}
		}
		if got != want {
			return fmt.Errorf("version %d has %d%% of the requests on %s, want %d%%", version, got, s.clusters[cluster].Name, want)
		}
		return nil
	})
}

// failCheckBeside pauses one cluster, so that the check that fails is the other's.
func (s shop) failCheckBeside(paused int) {
	s.Helper()
	s.Do("flotilla", "pause", "shop", "--cluster", s.clusters[paused].Name)
	s.knative.FailNextCall()
}

func TestNoUserStaysOnARevisionThatHasFailed(t *testing.T) {
	const fails, passes = 0, 1
	s := newShop(t)
	resume := func() { s.Do("flotilla", "resume", "shop", "--cluster", s.clusters[passes].Name, "--yes") }
	s.Up(fmt.Sprintf(application, 1, 0))
	s.Succeeds("shop")

	t.Log("Version 2 completes, although it fails on one cluster. The paused one keeps its share.")
	s.release(2, 1)
	s.failCheckBeside(passes)
	s.ClusterStatus(rollout, s.clusters[fails].Name, v1alpha1.ClusterFailed, v1alpha1.ReasonCheckFailed, "all traffic goes to the old revision")
	s.serves(fails, 1, 100)
	s.serves(passes, 2, 50)
	resume()
	s.Do("flotilla", "promote", "shop", "--full")
	s.ClusterStatus(rollout, s.clusters[passes].Name, v1alpha1.ClusterComplete, v1alpha1.ReasonHealthy)
	s.serves(passes, 2, 100)

	t.Log("Version 3 is rolled back, which returns the traffic of the paused cluster too.")
	s.release(3, 0)
	s.failCheckBeside(passes)
	s.serves(passes, 2, 100)
	resume()

	t.Log("The rollback gives version 2 no traffic where it had failed.")
	s.ClusterStatus(rollout, s.clusters[fails].Name, v1alpha1.ClusterFailed, v1alpha1.ReasonRollbackFailed, "shop-v2 had failed here")
	s.ClusterStatus(rollout, s.clusters[passes].Name, v1alpha1.ClusterComplete, v1alpha1.ReasonRolledBack)
	s.serves(fails, 1, 100)
}
