package rights

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// Each test here has an author who is missing one right, and shows that Flotilla does not
// use its own rights instead. It then grants that right, which shows that nothing else was in the way.

// retry has the author try a refused revision again, and expects it to succeed.
func (a Author) retry() {
	a.Helper()
	a.Do("flotilla", "retry", a.Username, "--as="+a.Username)
	a.Succeeds(a.Username)
}

// expectForbidden waits for a cluster's status to quote that cluster's refusal of the author.
func (a Author) expectForbidden(cluster string, state v1alpha1.ClusterState, reason, action string) {
	a.Helper()
	a.ClusterStatus(a.Username+"-ship", cluster, state, reason, "forbidden", fmt.Sprintf("User %q cannot %s", a.Username, action))
}

// get reads the object that has the author's name.
func (a Author) get(cluster, namespace string, object client.Object) {
	a.Helper()
	a.Must(a.Cluster(cluster).Get(a.Context(), client.ObjectKey{Namespace: namespace, Name: a.Username}, object))
}

var writesConfigMaps = Rule("get, create, patch", "configmaps")

func TestWritingNeedsTheRight(t *testing.T) {
	a := newFixture(t).NewAuthor("writer", Rule("get", "configmaps"))
	a.Deploy(a.Application(configMap, ToBoth))
	for _, cluster := range BothClusters {
		a.expectForbidden(cluster, v1alpha1.ClusterFailed, v1alpha1.ReasonPreflightFailed, `patch resource "configmaps"`)
		a.Must(a.Absent(a.Cluster(cluster), user.Namespace, a.Username, &corev1.ConfigMap{}))
	}

	a.allow(writesConfigMaps)
	a.retry()
	for _, cluster := range BothClusters {
		a.get(cluster, user.Namespace, &corev1.ConfigMap{})
	}
}

func TestCreatingANamespaceNeedsTheRight(t *testing.T) {
	a := newFixture(t).NewAuthor("founder", writesConfigMaps)
	a.Deploy(a.Application(configMap, ToBoth+", namespace: "+a.Username))
	for _, cluster := range BothClusters {
		a.expectForbidden(cluster, v1alpha1.ClusterFailed, v1alpha1.ReasonPreflightFailed, `create resource "namespaces"`)
		a.Must(a.Absent(a.Cluster(cluster), "", a.Username, &corev1.Namespace{}))
	}

	a.allow(writesConfigMaps, Rule("create", "namespaces"))
	a.retry()
	for _, cluster := range BothClusters {
		a.get(cluster, a.Username, &corev1.ConfigMap{})
	}
}

func TestAdoptingNeedsTheRight(t *testing.T) {
	a := newFixture(t).NewAuthor("adopter", Rule("get, create", "configmaps"))
	for _, cluster := range BothClusters {
		a.applyOn(cluster, `{apiVersion: v1, kind: ConfigMap, metadata: {name: adopter, namespace: default}, data: {a: theirs}}`)
	}
	expectValue := func(want string) {
		t.Helper()
		for _, cluster := range BothClusters {
			var live corev1.ConfigMap
			if a.get(cluster, user.Namespace, &live); live.Data["a"] != want {
				t.Errorf("%s has the value %q, want %q", cluster, live.Data["a"], want)
			}
		}
	}
	a.Deploy(a.Application(configMap, ToBoth, `{name: adopt, type: take-over, properties: {rules: [{selector: {resourceTypes: [ConfigMap]}}]}}`))
	for _, cluster := range BothClusters {
		a.expectForbidden(cluster, v1alpha1.ClusterFailed, v1alpha1.ReasonPreflightFailed, `patch resource "configmaps"`)
	}
	expectValue("theirs")

	a.allow(writesConfigMaps)
	a.retry()
	expectValue("b")
}

func TestPruningNeedsTheRight(t *testing.T) {
	for pruned, kept := range map[string]string{Member: fleet.Hub, fleet.Hub: Member} {
		t.Run(pruned, func(t *testing.T) {
			a := newFixture(t).NewAuthor("pruner-of-"+pruned, writesConfigMaps)
			a.Deploy(a.Application(configMap, ToBoth))
			a.Running(a.Username)
			a.Deploy(a.Edit(a.Application(configMap, "clusters: ["+kept+"]"), "policies: [where]", "policies: [where], prune: true"))
			a.expectForbidden(pruned, v1alpha1.ClusterInProgress, v1alpha1.ReasonPruning, `delete resource "configmaps"`)
			a.get(pruned, user.Namespace, &corev1.ConfigMap{})

			a.allow(writesConfigMaps, Rule("delete", "configmaps"))
			a.Eventually(func() error { return a.Absent(a.Cluster(pruned), user.Namespace, a.Username, &corev1.ConfigMap{}) })
			a.get(kept, user.Namespace, &corev1.ConfigMap{})
		})
	}
}

func TestDeletingAnApplicationsObjectsNeedsTheRight(t *testing.T) {
	a := newFixture(t).NewAuthor("deleter", writesConfigMaps)
	a.Deploy(a.Application(configMap, ToBoth))
	a.Running(a.Username)
	a.Do("kubectl", "delete", "application", a.Username, "--as="+a.Username, "--wait=false")
	for _, cluster := range BothClusters {
		a.expectForbidden(cluster, v1alpha1.ClusterInProgress, v1alpha1.ReasonDeleting, `delete resource "configmaps"`)
		a.get(cluster, user.Namespace, &corev1.ConfigMap{})
	}

	a.allow(writesConfigMaps, Rule("delete", "configmaps"))
	a.Do("kubectl", "wait", "--for=delete", "application/"+a.Username, "--timeout="+a.Limit.String())
	for _, cluster := range BothClusters {
		a.Must(a.Absent(a.Cluster(cluster), user.Namespace, a.Username, &corev1.ConfigMap{}))
	}
}

func TestCopyingThroughRefObjectsNeedsTheRightToRead(t *testing.T) {
	writes := Rule("create, patch", "secrets, namespaces")
	a := newFixture(t).NewAuthor("copier", writes)
	a.Do("kubectl", "create", "secret", "generic", a.Username, "--from-literal=password="+Password)
	application := a.Application(`type: ref-objects, properties: {objects: [{resource: secret, name: copier}]}`, ToBoth+", namespace: "+a.Username)
	a.Must(refusal(a.ApplyAs(a.Username, application), "forbidden", `User "copier" cannot get resource "secrets"`))
	for _, cluster := range BothClusters {
		a.Must(a.Absent(a.Cluster(cluster), a.Username, a.Username, &corev1.Secret{}))
	}

	a.allow(writes, Rule("get", "secrets"))
	a.Deploy(application)
	a.Running(a.Username)
	for _, cluster := range BothClusters {
		var copied corev1.Secret
		if a.get(cluster, a.Username, &copied); string(copied.Data["password"]) != Password {
			t.Errorf("the copy on %s has another value", cluster)
		}
	}
}
