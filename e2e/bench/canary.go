package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab/fakeknative"
	"github.com/flotilla-oam/flotilla/e2e/lab/proxyfleet"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

const canaryPercent = 50

// serviceDefinition names each Knative Service after its cluster, since the clusters share API servers.
// The empty resources are what Knative's webhook would add. Without them, no revision would match the template.
const serviceDefinition = `apiVersion: core.oam.dev/v1beta1
kind: ComponentDefinition
metadata: {name: fleet-service, namespace: vela-system}
spec:
  workload: {type: autodetects.core.oam.dev}
  schematic:
    cue:
      template: |
        output: {
          apiVersion: "serving.knative.dev/v1"
          kind:       "Service"
          metadata: name: "\(context.name)-\(context.cluster)"
          spec: template: spec: containers: [{name: context.name, image: parameter.image, resources: {}}]
        }
        parameter: image: string
`

const canaryApplication = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: %[1]s, namespace: %[2]s}
spec:
  components:
    - {name: web, type: fleet-service, properties: {image: "web:%[3]d"}}
  policies:
    - {name: where, type: clusterset-topology, properties: {clusterSets: [%[4]s], namespace: %[1]s}}
%[5]s`

const plainWorkflow = `  workflow: {steps: [{name: ship, type: clusterset-deploy, properties: {policies: [where]}}]}`

// checkedWorkflow holds every cluster at one step, for longer than the benchmark runs.
const checkedWorkflow = `    - name: gates
      type: clusterset-checks
      properties:
        checks:
          - {name: home, %[1]s failureLimit: 0, http: {component: web, path: ` + fakeknative.HealthPath + `, status: 200}}
          - {name: requests, %[1]s knative: {component: web, minSuccessPercent: 99, maxLatencyP95: 300ms}}
  workflow:
    steps:
      - name: ship
        type: clusterset-deploy
        properties:
          policies: [where, gates]
          rolloutStrategy: {type: All, onFailure: Rollback, traffic: {steps: [%[2]d], interval: 1h}}
`

// A canary is an Application whose every release after the first stops at a traffic step, and then fails a check.
type canary struct {
	proxyfleet.Deployment
	knative  *fakeknative.Knative
	clusters proxyfleet.Fleet
	sets     string
	// timing has the fields that both checks share, as YAML.
	timing  string
	version int
}

// explained adds the rollout's summary and the status of some of its clusters to an error.
func (c *canary) explained(ctx context.Context, err error) error {
	const shown = 6000
	text := c.Describe(ctx)
	return fmt.Errorf("%w\n%s", err, text[:min(shown, len(text))])
}

// edit writes the next version.
func (c *canary) edit(ctx context.Context, workflow string) error {
	c.version++
	_, err := writeApplication(ctx, c.User, fmt.Appendf(nil, canaryApplication, c.Application, user.Namespace, c.version, c.sets, workflow), c.version == 1)
	return err
}

// install gives every cluster the revision that traffic goes back to.
func (c *canary) install(ctx context.Context) error {
	if err := errors.Join(createNamespace(ctx, c.User, c.clusters, c.Application), c.edit(ctx, plainWorkflow)); err != nil {
		return err
	}
	return c.User.AwaitRunning(ctx, c.Application, rolloutLimit)
}

// splitTraffic releases the next version, and returns once every cluster is at the step and has a passing http check.
func (c *canary) splitTraffic(ctx context.Context) error {
	watching, stop := context.WithTimeoutCause(ctx, rolloutLimit, errUnfinished)
	defer stop()
	stream := c.knative.WatchServices(watching, c.Application)
	if err := c.edit(ctx, fmt.Sprintf(checkedWorkflow, c.timing, canaryPercent)); err != nil {
		return err
	}
	if _, err := c.awaitServices(watching, stream, isSplit); err != nil {
		return err
	}
	return c.awaitChecks(ctx, "home")
}

// awaitChecks waits until the status of every cluster shows a passing measurement of some checks.
func (c *canary) awaitChecks(ctx context.Context, names ...string) error {
	return user.Await(ctx, rolloutLimit, func() error {
		rollout, err := c.Rollout(ctx)
		if err != nil {
			return err
		}
		if len(rollout.Status.Clusters) != len(c.clusters) {
			return fmt.Errorf("the status has %d clusters, want %d", len(rollout.Status.Clusters), len(c.clusters))
		}
		for _, cluster := range rollout.Status.Clusters {
			for _, name := range names {
				if !slices.ContainsFunc(cluster.Checks, func(s v1alpha1.CheckStatus) bool { return s.Name == name && s.Passes > 0 }) {
					return fmt.Errorf("check %s has not passed on %s: %+v", name, cluster.Name, cluster.Checks)
				}
			}
		}
		return nil
	})
}

// timeReturn fails one http check on one cluster, and returns how long after that answer the last cluster had its traffic back.
func (c *canary) timeReturn(ctx context.Context) (time.Duration, error) {
	ctx, stop := context.WithTimeoutCause(ctx, rolloutLimit, errUnfinished)
	defer stop()
	stream := c.knative.WatchServices(ctx, c.Application)
	stable := map[string]string{}
	if _, err := c.awaitServices(ctx, stream, func(service *servingv1.Service) bool {
		for _, target := range service.Spec.Traffic {
			if target.RevisionName != service.Status.LatestCreatedRevisionName {
				stable[service.Name] = target.RevisionName
			}
		}
		return isSplit(service)
	}); err != nil {
		return 0, err
	}

	failed := c.knative.FailNextCall()
	backAt, err := c.awaitServices(ctx, stream, func(service *servingv1.Service) bool {
		return slices.ContainsFunc(service.Spec.Traffic, func(t servingv1.TrafficTarget) bool {
			return t.RevisionName == stable[service.Name] && ptr.Deref(t.Percent, 0) == 100
		})
	})
	if err != nil {
		return 0, err
	}
	select {
	case failedAt := <-failed:
		return backAt.Sub(failedAt), nil
	default:
		return 0, errors.New("the traffic went back before any check had failed")
	}
}

// awaitServices waits until each cluster's Service has met a condition, and returns when the last one did.
func (c *canary) awaitServices(ctx context.Context, stream proxyfleet.Stream, met func(*servingv1.Service) bool) (last time.Time, err error) {
	for seen := sets.New[string](); seen.Len() < len(c.clusters); {
		event, err := stream.Next(ctx)
		if err != nil {
			return last, fmt.Errorf("%d of %d Services are as expected: %w", seen.Len(), len(c.clusters), cmp.Or(context.Cause(ctx), err))
		}
		if service := event.Object.(*servingv1.Service); !seen.Has(service.Name) && met(service) {
			seen.Insert(service.Name)
			last = event.At
		}
	}
	return last, nil
}

func isSplit(service *servingv1.Service) bool {
	return slices.ContainsFunc(service.Status.Traffic, func(t servingv1.TrafficTarget) bool { return ptr.Deref(t.Percent, 0) == canaryPercent })
}
