// Package hub tests the upgrade from child Applications on a hub-only lab.
package hub

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/lab/proxyfleet"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/suites/upgrade"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

var members = []string{"member1", "member2", "member3"}

func TestMain(m *testing.M) {
	os.Exit(upgrade.Within(lab.Options{HubOnly: true, Members: len(members)}, m.Run))
}

const (
	// Each Application deploys to the namespace of its own name.
	rolling  = "rolling"  // It has a cluster that is done, one in flight and one that waits.
	paused   = "paused"   // It is paused, and waits for an approval too.
	remote   = "remote"   // One of its clusters does not answer until later.
	deleted  = "deleted"  // It is deleted while that cluster does not answer.
	orphaned = "orphaned" // It is deleted then too, with its workloads orphaned.
	mixed    = "mixed"    // It has a component that only KubeVela can render.
	halted   = "halted"   // Its first cluster has failed, and the others have not changed.
	charted  = "charted"  // It has a Helm chart that makes a password.

	// The first three are on the members of their numbers, and the last on member1.
	staging, prod1, prod2, far = "c01", "c02", "c03", "c04"

	application = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: NAME}
spec:
  components:
    - {name: schema, type: task, properties: {image: "registry.example.com/schema:1"}}
    - name: web
      type: webservice
      properties: {image: "registry.example.com/web:VERSION", env: [{name: FIRST, value: own}]}
      traits:
        - {type: expose, properties: {port: [8080]}}
        - type: storage
          properties:
            pvc: [{name: data, mountPath: /data}]
            configMap: [{name: settings-VERSION, mountPath: /settings, data: {version: "VERSION"}}]
            secret: [{name: token, mountPath: /token, stringData: {token: not-a-real-one}}]
    # MORE
  policies:
    - {name: where, type: clusterset-topology, properties: {clusterSets: [SETS], namespace: NAME}}
    - {name: keep, type: garbage-collect, properties: {rules: [{selector: {resourceTypes: [Secret]}, strategy: onAppDelete}]}}
    # The earlier release puts this variable first, and this one last.
    - name: merged
      type: clusterset-override
      properties:
        clusterSetOverrides:
          - clusterSelector: {}
            manifestOverrides:
              - resourceIdentifier: {kind: Deployment, name: web}
                override: {mergePatch: {spec: {template: {spec: {containers: [{name: web, env: [{name: SECOND, value: added}]}]}}}}}
  workflow:
    steps:
      - {name: ship, type: clusterset-deploy, properties: {policies: [where, merged], rolloutStrategy: STRATEGY}}
`
	gated = "{type: ProgressivePerGroup, maxConcurrency: 1, approveBefore: [prod], progressDeadline: 1h}"

	withInputs = `- name: source
      type: webservice
      properties: {image: "registry.example.com/source:1"}
      outputs: [{name: address, valueFrom: output.metadata.name}]
    - name: client
      type: webservice
      properties: {image: "registry.example.com/client:1"}
      inputs: [{from: address, parameterKey: annotations.address}]`
)

var applications = []string{rolling, paused, remote, deleted, orphaned, mixed, halted, charted}

func (f fixture) manifest(name, version string) string {
	sets, strategy, more := "prod, far", "{type: All}", ""
	switch name {
	case rolling, paused:
		sets, strategy = "staging, prod", gated
	case mixed:
		sets, more = "staging", withInputs
	case halted:
		sets, strategy = "staging, prod", "{type: ProgressivePerGroup, maxConcurrency: 1, progressDeadline: 1h}"
		if version == "2" {
			strategy = strings.Replace(strategy, "1h", "15s", 1)
		}
	case charted:
		sets, more = "staging", fmt.Sprintf("- {name: store, type: helmchart, properties: {chart: {source: %q}}}", f.chartURL)
	}
	return strings.NewReplacer("NAME", name, "VERSION", version, "SETS", sets, "STRATEGY", strategy, "# MORE", more).Replace(application)
}

type fixture struct {
	suite.Test
	workloads *workloads
	chartURL  string
	// uids and histories are by Application, from before the upgrade.
	uids      map[string]map[string]string
	histories map[string][]v1alpha1.RevisionRecord
}

func TestUpgradeFromChildApplications(t *testing.T) {
	whole := suite.New(t, 3*time.Minute)
	f := fixture{whole, runWorkloads(whole), serveChart(whole), map[string]map[string]string{}, map[string][]v1alpha1.RevisionRecord{}}
	step := func(name string, test func(fixture)) {
		t.Helper()
		if !t.Run(name, func(t *testing.T) {
			f := f
			f.T = t
			test(f)
		}) {
			t.Log(f.User.Run(context.WithoutCancel(t.Context()), "kubectl", "get", "applications,flotilla", "--output=wide"))
			t.FailNow()
		}
	}
	earlierCLI := upgrade.InstallEarlier(f.Test, "controllerMemory=2Gi")
	clusters, err := proxyfleet.Register(t.Context(), f.User, []string{"staging", "prod", "prod", "far"})
	f.Must(err)
	farProxy := clusters.In("far")[0]

	var password string
	step("the earlier release deploys", func(f fixture) {
		f.deployWith(earlierCLI)
		password = f.password()
		farProxy.Hang()
		f.ClusterStatus(remote+"-ship", far, v1alpha1.ClusterFailed, v1alpha1.ReasonUnreachable)
	})
	step("the earlier manual's way to upgrade stops before it resets a parameter", func(f fixture) {
		controller := func() string {
			return f.Do("kubectl", "get", "deployment/flotilla", "--namespace=flotilla-system", "--output=jsonpath={.spec}")
		}
		before := controller()
		if out, err := f.User.Run(f.Context(), "vela", f.User.AddonArgs()...); err == nil {
			f.Fatalf("vela addon enable has succeeded:\n%s", out)
		}
		f.Must(suite.Contains(f.Do("vela", "status", "addon-flotilla", "--namespace=vela-system"), `controllerMemory="2Gi"`, "run vela addon upgrade"))
		if after := controller(); after != before {
			f.Errorf("the controller has changed from %s to %s", before, after)
		}
		f.expectRestarts()
	})
	step("the upgrade takes over every reachable cluster, and changes no workload", func(f fixture) {
		upgrade.InstallCurrent(f.Test, "controllerMemory=2Gi")
		for _, name := range []string{remote, deleted, orphaned} {
			upgrade.AwaitTakeover(f.Test, name, prod1, prod2)
		}
		upgrade.AwaitTakeover(f.Test, mixed, staging)
		upgrade.AwaitTakeover(f.Test, charted, staging)
		upgrade.AwaitTakeover(f.Test, halted, staging, prod1, prod2)
		f.expectOwned(charted)
		f.ClusterStatus(charted+"-ship", staging, v1alpha1.ClusterComplete, v1alpha1.ReasonHealthy)
		f.RolloutStatus(halted+"-ship", v1alpha1.ReasonClustersFailed)
		f.ClusterStatus(halted+"-ship", prod1, v1alpha1.ClusterInProgress, v1alpha1.ReasonHalted)
		for _, name := range []string{rolling, paused} {
			upgrade.AwaitTakeover(f.Test, name, staging, prod1, prod2)
			f.expectOwned(name)
			f.ClusterStatus(name+"-ship", staging, v1alpha1.ClusterComplete, v1alpha1.ReasonHealthy)
		}
		f.ClusterStatus(rolling+"-ship", prod1, v1alpha1.ClusterInProgress, v1alpha1.ReasonProgressing)
		f.ClusterStatus(remote+"-ship", far, v1alpha1.ClusterFailed, v1alpha1.ReasonUnreachable, "taking over from the child Application")
		f.RolloutStatus(paused+"-ship", v1alpha1.ReasonPaused)
		f.ClusterStatus(mixed+"-ship", staging, v1alpha1.ClusterComplete, v1alpha1.ReasonHealthy)
		for _, name := range applications {
			f.expectSameObjects(name)
			if diff := cmp.Diff(f.histories[name], f.history(name), cmpopts.IgnoreFields(v1alpha1.RevisionRecord{}, "Kept")); diff != "" {
				f.Errorf("the history of %s (-before +now):\n%s", name, diff)
			}
		}
		f.expectRestarts()
	})
	step("an unreachable cluster is taken over when it becomes reachable", func(f fixture) {
		f.Do("kubectl", "delete", "application", deleted, "--wait=false")
		f.Do("kubectl", "patch", "application", orphaned, "--type=json", `--patch=[{"op": "add", "path": "/metadata/finalizers/-", "value": "app.oam.dev/orphan-resource"}]`)
		f.Do("kubectl", "delete", "application", orphaned, "--wait=false")
		_, err := f.User.KillDaemon(lab.Controller)
		f.Must(err)
		farProxy.Restore()
		upgrade.AwaitTakeover(f.Test, remote, far)
		f.ClusterStatus(remote+"-ship", far, v1alpha1.ClusterComplete, v1alpha1.ReasonHealthy)
		f.expectOwned(remote)
		f.expectSameObjects(remote)

		f.awaitGone(deleted)
		f.awaitGone(orphaned)
		f.expectSameObjects(orphaned)
		f.expectRestarts()
	})
	step("the rollout finishes with its earlier approval, and can be rolled back", func(f fixture) {
		f.workloads.hold("member2", rolling, false)
		f.Running(rolling)
		f.expectVersions(rolling, "2", "2", "2")
		f.expectRestarts("member3/rolling/web")
		f.awaitObjects(rolling, "ConfigMap/settings-1", 0)

		f.Do("flotilla", "rollback", rolling)
		f.RolloutStatus(rolling+"-ship", v1alpha1.ReasonRolledBack, "rolling-v1")
		f.expectVersions(rolling, "1", "1", "1")
		f.expectRestarts("member1/rolling/web", "member2/rolling/web", "member3/rolling/web")
		f.expectSameObjects(rolling, "ConfigMap")
	})
	step("the paused rollout still needs its approval, and a rollback changes only the cluster that it had reached", func(f fixture) {
		f.Do("flotilla", "resume", paused)
		f.RolloutStatus(paused+"-ship", v1alpha1.ReasonAwaitingApproval)
		f.Do("flotilla", "rollback", paused)
		f.RolloutStatus(paused+"-ship", v1alpha1.ReasonRolledBack, "paused-v1")
		f.expectVersions(paused, "1", "1", "1")
		f.expectRestarts("member1/paused/web")

		f.Apply(f.manifest(paused, "3"))
		f.RolloutStatus(paused+"-ship", v1alpha1.ReasonAwaitingApproval)
		f.Do("flotilla", "approve", paused, "--set=prod")
		f.Running(paused)
		f.expectVersions(paused, "3", "3", "3")
		f.expectRestarts("member1/paused/web", "member2/paused/web", "member3/paused/web")
		f.expectSameObjects(paused, "ConfigMap")
	})
	step("the halted rollout goes on only when it is retried", func(f fixture) {
		f.workloads.hold("member1", halted, false)
		f.ClusterStatus(halted+"-ship", staging, v1alpha1.ClusterComplete, v1alpha1.ReasonHealthy)
		f.expectVersions(halted, "2", "1", "1")
		f.Do("flotilla", "retry", halted)
		f.Running(halted)
		f.expectVersions(halted, "2", "2", "2")
		f.expectRestarts("member2/halted/web", "member3/halted/web")
	})
	step("a chart keeps its objects and its password, and its release on the hub is reported", func(f fixture) { f.followChart(password) })
	step("a deleted object comes back, and belongs to the Application", func(f fixture) {
		f.Do("kubectl", "delete", "secret/token", "--context=member1", "--namespace="+mixed)
		f.awaitObjects(mixed, "Secret/token", 1)
		if owner := objects(f.Test, mixed, `.metadata.labels.app\.oam\.dev/name`)["member1 Secret/token"]; owner != mixed {
			f.Errorf("it belongs to %s", owner)
		}
		f.expectSameObjects(mixed, "Secret")
		f.expectRestarts()
	})
	step("deleting the Applications leaves nothing of either release", func(f fixture) {
		f.Do("kubectl", "delete", "application", rolling, paused, remote, mixed, halted, charted, "--wait=false")
		for _, name := range []string{rolling, paused, remote, deleted, mixed, halted, charted} {
			f.awaitGone(name)
			for _, kind := range []string{"Deployment/", "Service/", "Job/", "ConfigMap/", "Secret/"} {
				f.awaitObjects(name, kind, 0)
			}
		}
	})
}

// deployWith brings each Application to the state that it is upgraded in.
func (f fixture) deployWith(cli string) {
	for _, name := range applications {
		f.Apply(f.manifest(name, "1"))
	}
	for _, name := range []string{rolling, paused} {
		f.RolloutStatus(name+"-ship", v1alpha1.ReasonAwaitingApproval)
		f.Do(cli, "approve", name, "--set=prod")
	}
	for _, name := range applications {
		f.Running(name)
	}
	f.workloads.hold("member2", rolling, true)
	f.workloads.hold("member1", halted, true)
	f.Apply(f.manifest(halted, "2"))
	for _, name := range []string{rolling, paused} {
		f.Apply(f.manifest(name, "2"))
		f.RolloutStatus(name+"-ship", v1alpha1.ReasonAwaitingApproval)
	}
	f.Do(cli, "pause", paused)
	f.Do(cli, "approve", rolling, "--set=prod")
	f.RolloutStatus(paused+"-ship", v1alpha1.ReasonPaused)
	f.expectVersions(rolling, "2", "2", "1")
	f.awaitObjects(rolling, "ConfigMap/settings-2", 2)
	f.RolloutStatus(halted+"-ship", v1alpha1.ReasonClustersFailed)
	f.Eventually(func() error {
		return suite.Contains(f.Do("kubectl", "get", "application", halted, "--output=jsonpath={.status.status}"), "workflowFailed")
	})
	f.expectRestarts("member1/rolling/web", "member2/rolling/web", "member1/paused/web", "member1/halted/web")
	for _, name := range applications {
		f.uids[name], f.histories[name] = objects(f.Test, name, ".metadata.uid"), f.history(name)
		if len(f.uids[name]) == 0 || len(f.histories[name]) == 0 {
			f.Fatalf("%s has the objects %v and the history %v", name, f.uids[name], f.histories[name])
		}
	}
}

func (f fixture) history(name string) []v1alpha1.RevisionRecord {
	f.Helper()
	return f.Rollout(name+"-ship", func(*v1alpha1.ClusterSetRollout) error { return nil }).Status.History
}

// expectSameObjects compares UIDs with those from before the upgrade.
func (f fixture) expectSameObjects(name string, exceptKinds ...string) {
	f.Helper()
	before, now := maps.Clone(f.uids[name]), objects(f.Test, name, ".metadata.uid")
	for _, kind := range exceptKinds {
		isOfKind := func(object, _ string) bool { return strings.Contains(object, " "+kind+"/") }
		maps.DeleteFunc(before, isOfKind)
		maps.DeleteFunc(now, isOfKind)
	}
	if diff := cmp.Diff(before, now); diff != "" {
		f.Errorf("the objects of %s (-before +now):\n%s", name, diff)
	}
}

// expectRestarts expects that exactly the given Deployments have had one new pod template since the last call.
func (f fixture) expectRestarts(deployments ...string) {
	f.Helper()
	want := map[string]int{}
	for _, name := range deployments {
		want[name] = 1
	}
	if diff := cmp.Diff(want, f.workloads.takeRestarts()); diff != "" {
		f.Errorf("changes of pod templates (-want +got):\n%s", diff)
	}
}

// expectOwned expects an Application to have no children, and to own its objects itself.
func (f fixture) expectOwned(name string) {
	f.Helper()
	if children := upgrade.Children(f.Test, name); len(children) > 0 {
		f.Errorf("%s still has children for %v", name, children)
	}
	for object, owner := range objects(f.Test, name, `.metadata.labels.app\.oam\.dev/name`) {
		if owner != name {
			f.Errorf("%s belongs to %q, want %s", object, owner, name)
		}
	}
}

// expectVersions waits until the members, in order, have the given versions of the image.
func (f fixture) expectVersions(name string, versions ...string) {
	f.Helper()
	f.Eventually(func() error {
		images := objects(f.Test, name, ".spec.template.spec.containers[0].image")
		for i, version := range versions {
			if image := images[members[i]+" Deployment/web"]; !strings.HasSuffix(image, ":"+version) {
				return fmt.Errorf("%s has %q on %s, want version %s", name, image, members[i], version)
			}
		}
		return nil
	})
}

// awaitObjects waits until an Application has the given number of objects whose KIND/NAME starts with a prefix.
func (f fixture) awaitObjects(name, prefix string, want int) {
	f.Helper()
	f.Eventually(func() error {
		found := slices.DeleteFunc(slices.Sorted(maps.Keys(objects(f.Test, name, ".metadata.uid"))), func(o string) bool { return !strings.Contains(o, " "+prefix) })
		if len(found) != want {
			return fmt.Errorf("%s has %v, want %d", name, found, want)
		}
		return nil
	})
}

// awaitGone waits until the hub has nothing of an Application.
func (f fixture) awaitGone(name string) {
	f.Helper()
	f.Eventually(func() error { return f.Absent(f.User.Hub, user.Namespace, name, &v1beta1.Application{}) })
	f.Eventually(func() error {
		const kinds = "applications,applicationrevisions,resourcetrackers,clustersetrollouts,clusterinventories,policymarkers,configmaps,secrets"
		for object := range strings.Lines(f.Do("kubectl", "get", kinds, "--all-namespaces", "--output=name")) {
			// KubeVela also orphans the ConfigMaps that it made for the policies of the earlier release.
			if strings.Contains(object, name) && !strings.Contains(object, "/"+orphaned+".clusterset-") {
				return fmt.Errorf("the hub still has %s", object)
			}
		}
		return nil
	})
}
