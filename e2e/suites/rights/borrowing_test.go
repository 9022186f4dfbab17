package rights

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// Each test here has an author who lacks one right, and shows that Flotilla does not
// lend it. It then grants that right, which shows that nothing else was in the way.

var bothClusters = []string{member, fleet.Hub}

// An author is a user who may deploy, and has an Application of the same name.
type author struct {
	fixture
	name string
}

// newAuthor gives a user some rules on the hub and on the member.
func (f fixture) newAuthor(name string, rules ...string) author {
	f.Helper()
	f.Do("kubectl", "create", "rolebinding", name+"-deploys", "--clusterrole=flotilla-deployer", "--user="+name)
	f.Do("kubectl", "create", "clusterrolebinding", name+"-reaches", "--clusterrole=reach-member", "--user="+name)
	f.ExplainFailure(name)
	a := author{f, name}
	a.allow(rules...)
	return a
}

// allow replaces the author's rules.
func (a author) allow(rules ...string) {
	a.Helper()
	for _, cluster := range bothClusters {
		a.applyOn(cluster, fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %[1]s}, rules: [%[2]s]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: %[1]s},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[1]s}, subjects: [{kind: User, name: %[1]s}]}`, a.name, strings.Join(rules, ", ")))
	}
}

func rule(verbs, resources string) string {
	return fmt.Sprintf(`{apiGroups: ["", apps], resources: [%s], verbs: [%s]}`, resources, verbs)
}

// applyOn applies manifests to a cluster as its administrator.
func (f fixture) applyOn(cluster, manifests string) {
	f.Helper()
	args := []string{"apply", "--validate=false"}
	if cluster == member {
		args = append(args, f.viaGateway())
	}
	_, err := f.User.RunOn(f.Context(), "---\n"+manifests, "kubectl", args...)
	f.Must(err)
}

const toBoth = "clusters: [member, local]"

// application has one component, and may have further policies.
func (a author) application(component, topology string, policies ...string) string {
	return fmt.Sprintf(`apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: %[1]s}
spec:
  components: [{name: %[1]s, %[2]s}]
  policies: [{name: where, type: clusterset-topology, properties: {%[3]s}}, %[4]s]
  workflow:
    steps: [{name: ship, type: clusterset-deploy, properties: {policies: [where]}}]
`, a.name, component, topology, strings.Join(policies, ", "))
}

func (a author) deploy(application string) {
	a.Helper()
	a.Must(a.as(a.name, application))
}

// retry has the author try a refused revision again, and expects it to succeed.
func (a author) retry() {
	a.Helper()
	a.Do("flotilla", "retry", a.name, "--as="+a.name)
	a.Succeeds(a.name)
}

// expectForbidden waits for a cluster's status to quote that cluster's refusal of the author.
func (a author) expectForbidden(cluster string, state v1alpha1.ClusterState, reason, deed string) {
	a.Helper()
	a.ClusterStatus(a.name+"-ship", cluster, state, reason, "forbidden", fmt.Sprintf("User %q cannot %s", a.name, deed))
}

// get reads the object that has the author's name.
func (a author) get(cluster, namespace string, object client.Object) {
	a.Helper()
	a.Must(a.Cluster(cluster).Get(a.Context(), client.ObjectKey{Namespace: namespace, Name: a.name}, object))
}

var writesConfigMaps = rule("get, create, patch", "configmaps")

func TestWritingNeedsTheRight(t *testing.T) {
	a := newFixture(t).newAuthor("writer", rule("get", "configmaps"))
	a.deploy(a.application(configMap, toBoth))
	for _, cluster := range bothClusters {
		a.expectForbidden(cluster, v1alpha1.ClusterFailed, v1alpha1.ReasonPreflightFailed, `patch resource "configmaps"`)
		a.Must(a.Absent(a.Cluster(cluster), user.Namespace, a.name, &corev1.ConfigMap{}))
	}

	a.allow(writesConfigMaps)
	a.retry()
	for _, cluster := range bothClusters {
		a.get(cluster, user.Namespace, &corev1.ConfigMap{})
	}
}

func TestCreatingANamespaceNeedsTheRight(t *testing.T) {
	a := newFixture(t).newAuthor("founder", writesConfigMaps)
	a.deploy(a.application(configMap, toBoth+", namespace: "+a.name))
	for _, cluster := range bothClusters {
		a.expectForbidden(cluster, v1alpha1.ClusterFailed, v1alpha1.ReasonPreflightFailed, `create resource "namespaces"`)
		a.Must(a.Absent(a.Cluster(cluster), "", a.name, &corev1.Namespace{}))
	}

	a.allow(writesConfigMaps, rule("create", "namespaces"))
	a.retry()
	for _, cluster := range bothClusters {
		a.get(cluster, a.name, &corev1.ConfigMap{})
	}
}

func TestAdoptingNeedsTheRight(t *testing.T) {
	a := newFixture(t).newAuthor("adopter", rule("get, create", "configmaps"))
	for _, cluster := range bothClusters {
		a.applyOn(cluster, `{apiVersion: v1, kind: ConfigMap, metadata: {name: adopter, namespace: default}, data: {a: theirs}}`)
	}
	expectValue := func(want string) {
		t.Helper()
		for _, cluster := range bothClusters {
			var live corev1.ConfigMap
			if a.get(cluster, user.Namespace, &live); live.Data["a"] != want {
				t.Errorf("%s has the value %q, want %q", cluster, live.Data["a"], want)
			}
		}
	}
	a.deploy(a.application(configMap, toBoth, `{name: adopt, type: take-over, properties: {rules: [{selector: {resourceTypes: [ConfigMap]}}]}}`))
	for _, cluster := range bothClusters {
		a.expectForbidden(cluster, v1alpha1.ClusterFailed, v1alpha1.ReasonPreflightFailed, `patch resource "configmaps"`)
	}
	expectValue("theirs")

	a.allow(writesConfigMaps)
	a.retry()
	expectValue("b")
}

func TestPruningNeedsTheRight(t *testing.T) {
	for pruned, kept := range map[string]string{member: fleet.Hub, fleet.Hub: member} {
		t.Run(pruned, func(t *testing.T) {
			a := newFixture(t).newAuthor("pruner-of-"+pruned, writesConfigMaps)
			a.deploy(a.application(configMap, toBoth))
			a.Running(a.name)
			a.deploy(a.Edit(a.application(configMap, "clusters: ["+kept+"]"), "policies: [where]", "policies: [where], prune: true"))
			a.expectForbidden(pruned, v1alpha1.ClusterInProgress, v1alpha1.ReasonPruning, `delete resource "configmaps"`)
			a.get(pruned, user.Namespace, &corev1.ConfigMap{})

			a.allow(writesConfigMaps, rule("delete", "configmaps"))
			a.Eventually(func() error { return a.Absent(a.Cluster(pruned), user.Namespace, a.name, &corev1.ConfigMap{}) })
			a.get(kept, user.Namespace, &corev1.ConfigMap{})
		})
	}
}

func TestDeletingAnApplicationsObjectsNeedsTheRight(t *testing.T) {
	a := newFixture(t).newAuthor("deleter", writesConfigMaps)
	a.deploy(a.application(configMap, toBoth))
	a.Running(a.name)
	a.Do("kubectl", "delete", "application", a.name, "--as="+a.name, "--wait=false")
	for _, cluster := range bothClusters {
		a.expectForbidden(cluster, v1alpha1.ClusterInProgress, v1alpha1.ReasonDeleting, `delete resource "configmaps"`)
		a.get(cluster, user.Namespace, &corev1.ConfigMap{})
	}

	a.allow(writesConfigMaps, rule("delete", "configmaps"))
	a.Do("kubectl", "wait", "--for=delete", "application/"+a.name, "--timeout="+a.Limit.String())
	for _, cluster := range bothClusters {
		a.Must(a.Absent(a.Cluster(cluster), user.Namespace, a.name, &corev1.ConfigMap{}))
	}
}

func TestCopyingThroughRefObjectsNeedsTheRightToRead(t *testing.T) {
	writes := rule("create, patch", "secrets, namespaces")
	a := newFixture(t).newAuthor("copier", writes)
	a.Do("kubectl", "create", "secret", "generic", a.name, "--from-literal=password="+password)
	application := a.application(`type: ref-objects, properties: {objects: [{resource: secret, name: copier}]}`, toBoth+", namespace: "+a.name)
	a.Must(refusal(a.as(a.name, application), "forbidden", `User "copier" cannot get resource "secrets"`))
	for _, cluster := range bothClusters {
		a.Must(a.Absent(a.Cluster(cluster), a.name, a.name, &corev1.Secret{}))
	}

	a.allow(writes, rule("get", "secrets"))
	a.deploy(application)
	a.Running(a.name)
	for _, cluster := range bothClusters {
		var copied corev1.Secret
		if a.get(cluster, a.name, &copied); string(copied.Data["password"]) != password {
			t.Errorf("the copy on %s has another value", cluster)
		}
	}
}

const crashingDeployment = `type: k8s-objects, properties: {objects: [{apiVersion: apps/v1, kind: Deployment, spec: {
    selector: {matchLabels: {app: %[1]s}},
    template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: app, image: "registry.example.com/storefront:crashes"}]}}}}]}`

func TestAStatusQuotesLogsOnlyWithTheRightToReadThem(t *testing.T) {
	const logged = "the shelves have collapsed"
	f := newFixture(t)
	deploys := []string{rule("get, create, patch, delete", "deployments"), rule("list", "replicasets, pods")}
	barred, allowed := f.newAuthor("logs-barred", deploys...), f.newAuthor("logs-allowed", append(deploys, rule("get", "pods/log"))...)
	for _, a := range []author{barred, allowed} {
		a.deploy(a.application(fmt.Sprintf(crashingDeployment, a.name), toBoth))
	}
	for _, cluster := range bothClusters {
		f.ClusterStatus(allowed.name+"-ship", cluster, v1alpha1.ClusterFailed, v1alpha1.ReasonUnhealthy, "exit code 3", logged)
		f.ClusterStatus(barred.name+"-ship", cluster, v1alpha1.ClusterFailed, v1alpha1.ReasonUnhealthy, "exit code 3")
	}
	shown := f.Do("kubectl", "get", "application/"+barred.name, "clustersetrollout/"+barred.name+"-ship", "--output=yaml")
	for _, object := range []string{barred.name, barred.name + "-ship"} {
		shown += f.Do("kubectl", "get", "events", "--field-selector=involvedObject.name="+object, "--output=yaml")
	}
	if suite.Says(shown, logged) == nil {
		t.Errorf("a log is shown that the author may not read:\n%s", shown)
	}
	f.Do("kubectl", "delete", "application", barred.name, allowed.name)
}
