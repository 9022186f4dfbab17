package chaos

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab/proxyfleet"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

const (
	existingClusters = 5

	application = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: NAME}
spec:
  components:
    - {name: NAME, type: vcluster, properties: {clusterSet: NAME, knativeServing: false}}
    - {name: settings, type: fleet-config, properties: {data: {version: "%d"}}}
  policies:
    - {name: where, type: clusterset-topology, properties: {clusterSets: [NAME], namespace: NAME}}
  workflow:
    steps:
      - {name: vcluster, type: join-cluster, properties: {components: [NAME]}}
%s
      - name: ship
        type: clusterset-deploy
        properties: {policies: [where], rolloutStrategy: {type: Progressive, minSuccessTime: 3s}}
`
	// Each request to a member that is cut off uses one of the attempts.
	joinStep = `      - {name: %[1]s, type: join-cluster, properties: {name: %[1]s, kubeconfigSecretRef: {name: %[1]s}, clusterSet: NAME, attempts: 10}}`
)

// A run is one Application, which makes a vCluster, joins five clusters that
// are proxies to the hub's own API server, and rolls a ConfigMap out to all six.
type run struct {
	suite.Test
	name    string
	app     proxyfleet.Deployment
	began   time.Time
	random  *rand.Rand
	joined  []string
	proxies []*proxyfleet.Proxy
	// turns has, by cluster and revision, when the inventory first said that the turn began.
	turns map[string]time.Time
	// injected counts the faults that were injected while the workflow was running.
	injected int
}

func begin(t *testing.T, name string, random *rand.Rand) *run {
	r := &run{Test: suite.New(t, limit), name: name, began: time.Now(), random: random, turns: map[string]time.Time{}}
	r.app = proxyfleet.Deployment{User: r.User, Application: name}
	r.ExplainFailure(name)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(r.User.Run(context.WithoutCancel(t.Context()), "kubectl", "get", "pods,flotilla,releases", "--all-namespaces", "--output=wide"))
		}
	})
	hub, err := url.Parse(r.User.Config.Host)
	r.Must(err)
	for i := range existingClusters {
		proxy, err := proxyfleet.OpenProxy(t.Context(), hub.Host)
		r.Must(err)
		config, err := r.User.Kubeconfig("hub")
		r.Must(err)
		config.Clusters["hub"].Server = proxy.URL()
		r.joined, r.proxies = append(r.joined, fmt.Sprint(name, "-", i+1)), append(r.proxies, proxy)
		r.Must(r.User.StoreKubeconfig(t.Context(), r.joined[i], config))
	}
	return r
}

// A moment is when a fault is injected: as soon as its check passes. There is one for each fault.
type moment struct {
	name    string
	reached func() error
}

func (r *run) exists(name, namespace, object string, kind client.Object) moment {
	return moment{name, func() error {
		return r.User.Hub.Get(r.Context(), types.NamespacedName{Namespace: namespace, Name: object}, kind)
	}}
}

func (r *run) joinMoments() []moment {
	return []moment{
		r.exists("the environment exists", "", r.name, &v1alpha1.VClusterEnvironment{}),
		r.exists("the chart is installed", "vcluster-"+r.name, r.name, &appsv1.StatefulSet{}),
		r.exists("the vCluster has credentials", "vcluster-"+r.name, "vc-"+r.name, &corev1.Secret{}),
		r.exists("the first existing cluster is joining", "", r.joined[0], &v1alpha1.ClusterRegistration{}),
		r.exists("the last is joined", fleet.SecretNamespace, r.joined[existingClusters-1], &corev1.Secret{}),
		r.turnsBegun(1, 2),
	}
}

func (r *run) updateMoments() (moments []moment) {
	for clusters := range faults {
		moments = append(moments, r.turnsBegun(2, clusters))
	}
	return moments
}

// turnsBegun returns the moment at which the given number of clusters have begun their turn at a version.
func (r *run) turnsBegun(version, clusters int) moment {
	return moment{fmt.Sprintf("%d clusters have version %d", clusters, version), func() error {
		have, err := r.recorded(version)
		if len(have) < clusters {
			return errors.Join(err, fmt.Errorf("only %d have", len(have)))
		}
		return err
	}}
}

// recorded returns, by cluster, what the inventories record for a version. It fails the test if a cluster has had
// another turn at that version since the last call.
func (r *run) recorded(version int) (map[string]v1alpha1.InventoryComponent, error) {
	inventories, err := r.app.Inventories(r.Context())
	components := map[string]v1alpha1.InventoryComponent{}
	for cluster, inventory := range inventories {
		for _, c := range inventory.Spec.Components {
			if c.Revision != fmt.Sprintf("%s-v%d", r.name, version) {
				continue
			}
			turn := cluster + " at " + c.Revision
			if first, seen := r.turns[turn]; seen && !first.Equal(c.ChangedAt.Time) {
				r.Errorf("%s had a turn at %s, and another at %s", turn, first, c.ChangedAt)
			}
			components[cluster], r.turns[turn] = c, c.ChangedAt.Time
		}
	}
	return components, err
}

// play applies a version, injects every fault in an order that the seed decides, and waits for the workflow to end.
func (r *run) play(version int, moments []moment) {
	var joins []string
	for _, cluster := range r.joined {
		joins = append(joins, fmt.Sprintf(joinStep, cluster))
	}
	manifest := strings.ReplaceAll(fmt.Sprintf(application, version, strings.Join(joins, "\n")), "NAME", r.name)
	r.Eventually(func() error { // KubeVela's webhook may still be restarting.
		_, err := r.User.RunOn(r.Context(), manifest, "kubectl", "apply")
		return err
	})
	for i, choice := range r.random.Perm(len(faults)) {
		var working bool
		r.Eventually(func() error {
			app, err := r.User.Application(r.Context(), r.name)
			if err != nil {
				return err
			}
			current := app.Status.ObservedGeneration == app.Generation && kubevela.WorkflowIsCurrent(app)
			if working = !current || !app.Status.Workflow.Finished; !working && !kubevela.WorkflowSucceeded(app) {
				return user.PermanentError{Cause: fmt.Errorf("the workflow has failed: %s", user.Describe(app))}
			}
			return moments[i].reached()
		})
		faults[choice].strike(r)
		if working {
			r.injected++
		}
		r.Logf("%4.0fs: %s; %s", time.Since(r.began).Seconds(), moments[i].name, faults[choice].name)
	}
	r.Running(r.name)
	r.expectVersion(version)
}
