package node

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/api/scheme"
	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/demo"
	"github.com/flotilla-oam/flotilla/e2e/lab/proxyfleet"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
)

const (
	// The vClusters have an Application of their own, so that they outlast the one that is released.
	canaryClustersApp, canaryApp = "canary-clusters", "canary"
	// Each vCluster is alone in a set of the same name.
	canaryStaging, canaryProd      = "canary-staging", "canary-prod"
	canaryService, canaryConfigMap = demo.Service, "colours"

	canaryClustersApplication = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: canary-clusters}
spec:
  components:
    - {name: canary-staging, type: vcluster, properties: {clusterSet: canary-staging, addons: {` + labPrometheus + `}}}
    - {name: canary-prod, type: vcluster, properties: {clusterSet: canary-prod}}
  workflow:
    steps:
      - {name: clusters, type: join-cluster, properties: {components: [canary-staging, canary-prod]}}
`
	// The storefront answers with the release's name, and with the colour as a variable and as a file.
	canaryApplication = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: canary}
spec:
  components:
    - {name: colours, type: k8s-objects, properties: {objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: colours}, data: {COLOUR: $colour}}]}}
    - name: storefront
      type: knative-service
      properties:
        image: registry.example.com/storefront:1.0
        labels: {team: shop}
        autoscaling: {maxScale: 1, window: 6s}
        envFrom: [{configMapRef: {name: colours}}]
        volumes: [{name: colours, mountPath: /etc/colours, configMap: {name: colours}}]
        environment: {GREETING: "$name $(COLOUR)", GREETING_FILE: /etc/colours/COLOUR, $faults}
  policies:
    - {name: where, type: clusterset-topology, properties: {clusterSets: [canary-staging, canary-prod]}}
    - name: in-prod
      type: clusterset-override
      properties:
        clusterSetOverrides:
          - {clusterSetName: canary-prod, componentOverrides: [{component: storefront, properties: {environment: {STAGE: prod, $prodFaults}}}]}
    - {name: gates, type: clusterset-checks, properties: {checks: [$checks]}}
  workflow:
    steps:
      - name: ship
        type: clusterset-deploy
        properties:
          policies: [where, in-prod, gates]
          rolloutStrategy:
            type: ProgressivePerGroup
            onFailure: Rollback
            progressDeadline: 2m
            traffic: {steps: [$steps], interval: $interval}
`
	// The checks that call the Service ask for the release's name, which only the new revision gives.
	homeCheck = "{name: home, interval: 2s, count: 1, failureLimit: 1, http: {component: storefront, path: /home, status: 200, contains: $name}}"
	// A path that ends in a slash cannot go through the gateway's proxy, so this check takes another way to the pod.
	rootCheck     = "{name: home, interval: 2s, count: 1, failureLimit: 1, http: {component: storefront, path: /, status: 200, contains: $name}}"
	smokeCheck    = "{name: smoke, interval: 1m, count: 1, failureLimit: 0, job: {image: 'registry.example.com/storefront:1.0', command: [/storefront, smoke, $name]}}"
	requestsCheck = "{name: requests, interval: 2s, count: 2, failureLimit: 0, knative: {component: storefront, minSuccessPercent: 99, maxLatencyP95: 2500ms, minRequests: 8}}"
	scrapesCheck  = "{name: scrapes, interval: 2s, count: 1, failureLimit: 0, clusterSets: [canary-staging], prometheus: {query: 'sum(up)', min: 1}}"

	exceptHomeCheck = "FAULT_EXCEPT_PATH: /home"

	// untilPromoted is an interval that no test waits for.
	untilPromoted = time.Hour
)

var canaryClusters = []string{canaryStaging, canaryProd}

// A canaryRelease is one version of the Application.
type canaryRelease struct {
	name, colour string
	// faults are variables of the storefront, as YAML. Only prod has prodFaults.
	faults, prodFaults string
	checks             []string
	steps              string
	interval           time.Duration
}

// newCanaryRelease returns a good release, whose name no earlier run has used.
func newCanaryRelease(colour string) canaryRelease {
	return canaryRelease{
		name: "release-" + strconv.FormatInt(time.Now().UnixMicro(), 36), colour: colour,
		checks: []string{homeCheck, requestsCheck}, steps: "0, 10, 50", interval: 3 * time.Second,
	}
}

// next returns a good release with the same ConfigMap.
func (r canaryRelease) next() canaryRelease { return newCanaryRelease(r.colour) }

func (r canaryRelease) answer() string { return r.name + " " + r.colour + " " + r.colour }

func (r canaryRelease) application() string {
	withChecks := strings.Replace(canaryApplication, "$checks", strings.Join(r.checks, ", "), 1)
	return strings.NewReplacer("$name", r.name, "$colour", r.colour, "$faults", r.faults, "$prodFaults", r.prodFaults,
		"$steps", r.steps, "$interval", r.interval.String()).Replace(withChecks)
}

// ensureCanaryClusters creates the vClusters, unless an earlier run has left them.
func (f fixture) ensureCanaryClusters() {
	f.Helper()
	if f.Absent(f.User.Hub, user.Namespace, canaryClustersApp, &v1beta1.Application{}) == nil {
		f.enableAddon()
		f.Up(canaryClustersApplication)
	}
	f.Running(canaryClustersApp)
}

// A canaryFixture works with the storefront on the two vClusters.
type canaryFixture struct {
	fixture
	app proxyfleet.Deployment
	// inside has a client for each vCluster, which knows Knative's kinds and can watch.
	inside map[string]client.WithWatch
}

func newCanaryFixture(t *testing.T) canaryFixture {
	f := canaryFixture{fixture: fixture{suite.New(t, demo.Limit)}, inside: map[string]client.WithWatch{}}
	f.app = proxyfleet.Deployment{User: f.User, Application: canaryApp}
	f.ensureCanaryClusters()
	f.Limit = 3 * time.Minute
	kinds := scheme.New()
	f.Must(servingv1.AddToScheme(kinds))
	for _, cluster := range canaryClusters {
		f.inside[cluster] = f.watchingClient(gateway.Config(f.User.Config, cluster), kinds)
	}
	t.Cleanup(func() {
		if t.Failed() {
			f.explain()
		}
	})
	return f
}

func (f canaryFixture) watchingClient(config *rest.Config, kinds *runtime.Scheme) client.WithWatch {
	f.Helper()
	config.Timeout = 0 // It would end a watch.
	c, err := client.NewWithWatch(config, client.Options{Scheme: kinds})
	f.Must(err)
	return c
}

// explain logs the rollout, what Knative has on each cluster, and the end of the controller's log.
func (f canaryFixture) explain() {
	ctx, stop := context.WithTimeout(context.WithoutCancel(f.Context()), time.Minute)
	defer stop()
	f.Log(f.app.Describe(ctx))
	for _, cluster := range canaryClusters {
		var services servingv1.ServiceList
		var revisions servingv1.RevisionList
		for _, list := range []client.ObjectList{&services, &revisions} {
			if err := f.inside[cluster].List(ctx, list, client.InNamespace(user.Namespace)); err != nil {
				f.Log(err)
			}
		}
		for _, service := range services.Items {
			service.ManagedFields = nil
			text, _ := yaml.Marshal(service) // It was JSON a moment ago.
			f.Logf("the Service on %s:\n%s", cluster, text)
		}
		for _, r := range revisions.Items {
			f.Logf("revision %s on %s: ready %t, routing state %s", r.Name, cluster, r.IsReady(), r.GetRoutingState())
		}
		f.Log(f.User.Run(ctx, "kubectl", "get", "pods", "--namespace=vcluster-"+cluster))
	}
	f.Log(f.User.Run(ctx, "kubectl", "logs", "--namespace=flotilla-system", "deployment/flotilla", "--tail=40"))
}

// settle returns the release that both clusters serve. If the last rollout has not ended well, it installs one first.
func (f canaryFixture) settle() canaryRelease {
	f.Helper()
	rollout, err := f.app.Rollout(f.Context())
	f.Must(client.IgnoreNotFound(err))
	if outcome := recordOf(rollout, rollout.Spec.Revision).Outcome; outcome != v1alpha1.OutcomeCompleted && outcome != v1alpha1.OutcomeRolledBack {
		fresh := newCanaryRelease("red")
		fresh.steps, fresh.interval, fresh.checks = "0", time.Second, []string{homeCheck}
		f.release(fresh).expectCompleted("home")
	}
	// The Service has the release's name, and reading it there wakes no pod.
	var serving canaryRelease
	f.Eventually(func() (err error) {
		serving, err = f.servedRelease()
		return err
	})
	return serving
}

// servedRelease returns the release that has all the traffic of both clusters.
func (f canaryFixture) servedRelease() (canaryRelease, error) {
	var names []string
	for _, cluster := range canaryClusters {
		service := f.knativeService(cluster)
		if !service.IsReady() || len(service.Status.Traffic) != 1 {
			return canaryRelease{}, fmt.Errorf("the Service on %s is not ready with one revision: %+v", cluster, service.Status)
		}
		for _, variable := range service.Spec.Template.Spec.Containers[0].Env {
			if variable.Name == "GREETING" {
				names = append(names, strings.Fields(variable.Value)[0])
			}
		}
	}
	if names = slices.Compact(names); len(names) != 1 {
		return canaryRelease{}, fmt.Errorf("the clusters have the releases %v", names)
	}
	var colours corev1.ConfigMap
	err := f.inside[canaryProd].Get(f.Context(), client.ObjectKey{Namespace: user.Namespace, Name: canaryConfigMap}, &colours)
	release := newCanaryRelease(colours.Data["COLOUR"])
	release.name = names[0]
	return release, err
}

func (f canaryFixture) knativeService(cluster string) *servingv1.Service {
	f.Helper()
	service := &servingv1.Service{}
	f.Must(f.inside[cluster].Get(f.Context(), client.ObjectKey{Namespace: user.Namespace, Name: canaryService}, service))
	return service
}

// revisions names a cluster's Knative revisions, oldest first.
func (f canaryFixture) revisions(cluster string) (names []string) {
	f.Helper()
	var list servingv1.RevisionList
	f.Must(f.inside[cluster].List(f.Context(), &list, client.InNamespace(user.Namespace)))
	slices.SortFunc(list.Items, func(a, b servingv1.Revision) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	for _, revision := range list.Items {
		names = append(names, revision.Name)
	}
	return names
}

// recordOf returns the history of a revision, which is empty if the rollout has none.
func recordOf(rollout *v1alpha1.ClusterSetRollout, revision string) v1alpha1.RevisionRecord {
	for _, record := range rollout.Status.History {
		if record.Revision == revision {
			return record
		}
	}
	return v1alpha1.RevisionRecord{}
}
