package hub

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

type renderedCluster struct {
	Name    string                       `json:"name"`
	Objects []*unstructured.Unstructured `json:"objects"`
}

func (f fixture) flotilla(application string, args ...string) string {
	f.Helper()
	printed, err := f.User.RunOn(f.Context(), application, "flotilla", args...)
	f.Must(err)
	return printed
}

func (f fixture) render(application string) []renderedCluster {
	f.Helper()
	var rendered struct {
		Clusters []renderedCluster `json:"clusters"`
	}
	f.Must(json.Unmarshal([]byte(f.flotilla(application, "render", "-o", "json")), &rendered))
	return rendered.Clusters
}

func TestMembersGetWhatRenderPrints(t *testing.T) {
	files, err := filepath.Glob("testdata/corpus/*.yaml")
	if err != nil || len(files) == 0 {
		t.Fatalf("no corpus: %v", err)
	}
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".yaml")
		t.Run(name, func(t *testing.T) {
			f := parallel(t, "corpus-"+name)
			text, err := os.ReadFile(file)
			f.Must(err)
			application := f.fill(string(text))
			f.defineSet("staging", "member1")
			f.defineSet("prod", "member2")
			f.Up(application)
			f.Eventually(func() error {
				return errors.Join(f.readyDeployments("member1"), f.readyDeployments("member2"), suite.Contains(f.Status(f.name), "Healthy: ✅ Details: running "))
			})

			clusters := f.render(application)
			if len(clusters) != 2 {
				t.Fatalf("render printed %d clusters, want 2", len(clusters))
			}
			for _, cluster := range clusters {
				f.expectAsRendered(cluster)
			}
			f.flotilla(application, "diff", "--exit-code")
			f.flotilla(application, "diff", "--exit-code", "--live")
			f.flotilla(application, "validate", "--server")
		})
	}
}

// expectAsRendered compares each object with what the API server makes of the
// rendered one, so that server defaults are on both sides.
func (f fixture) expectAsRendered(cluster renderedCluster) {
	f.Helper()
	member := f.Cluster(cluster.Name)
	if len(cluster.Objects) == 0 {
		f.Errorf("render printed nothing for %s", cluster.Name)
	}
	for _, rendered := range cluster.Objects {
		live, want := rendered.DeepCopy(), rendered.DeepCopy()
		f.Must(member.Get(f.Context(), client.ObjectKeyFromObject(rendered), live))
		f.Must(member.Update(f.Context(), withVersionOf(want, live), client.DryRunAll))
		if diff := cmp.Diff(withoutManagedMetadata(want), withoutManagedMetadata(live)); diff != "" {
			f.Errorf("%s %s on %s differs (-rendered +live):\n%s", want.GetKind(), want.GetName(), cluster.Name, diff)
		}
	}
	var configMaps corev1.ConfigMapList
	f.Must(member.List(f.Context(), &configMaps, client.InNamespace(f.name)))
	for _, live := range configMaps.Items {
		if !slices.ContainsFunc(cluster.Objects, func(o *unstructured.Unstructured) bool { return o.GetName() == live.Name && o.GetNamespace() == f.name }) {
			f.Errorf("%s has ConfigMap %s, which render did not print", cluster.Name, live.Name)
		}
	}
}

func withVersionOf(object, live *unstructured.Unstructured) *unstructured.Unstructured {
	object.SetResourceVersion(live.GetResourceVersion())
	return object
}

// withoutManagedMetadata removes KubeVela's ownership labels and annotations, and the metadata that the server sets.
func withoutManagedMetadata(object *unstructured.Unstructured) map[string]any {
	isMark := func(key, _ string) bool {
		return strings.Contains(key, "oam.dev/") && !strings.HasPrefix(key, "flotilla.")
	}
	labels, annotations := object.GetLabels(), object.GetAnnotations()
	maps.DeleteFunc(labels, isMark)
	maps.DeleteFunc(annotations, isMark)
	fields := maps.Clone(object.Object)
	fields["metadata"] = map[string]any{"labels": maps.Collect(maps.All(labels)), "annotations": maps.Collect(maps.All(annotations))}
	return fields
}

func TestTakingAnOverrideAwayRestoresTheBase(t *testing.T) {
	f := parallel(t, "restored")
	overridden := f.deploySettings()
	const patch = `specOverride: [{op: replace, path: /data/greeting, value: "hello from ${cluster.name}"}]`
	renamedAbsent := func() error { return f.Absent(f.Cluster("member2"), f.name, "renamed", &corev1.ConfigMap{}) }

	f.Up(f.Edit(overridden, patch, "mergePatch: {data: {extra: more}}"))
	f.Running(f.name)
	f.expectGreeting("member2", "hello")

	f.Up(f.Edit(overridden, patch, "metadataOverride: {name: renamed}"))
	f.Running(f.name)
	f.Eventually(func() error { return f.settingsAbsent("member2") })
	if renamedAbsent() == nil {
		t.Error("the ConfigMap is not there under its new name")
	}

	f.Up(f.Edit(overridden, patch, "mergePatch: {data: {extra: more}}"))
	f.Running(f.name)
	f.Eventually(renamedAbsent)
	f.Up(f.Edit(overridden, "[where, per-set]", "[where, per-set], components: [settings]"))
	f.Running(f.name)
	if diff := cmp.Diff(map[string]string{"greeting": "hello from member2"}, f.settings("member2").Data); diff != "" {
		t.Errorf("the added key was not removed (-want +got):\n%s", diff)
	}
}

// This test is not parallel, because a render lists every set of a cluster, and other tests add the members to their
// sets.
func TestCommandsAgainstTheHub(t *testing.T) {
	f := fixture{suite.New(t, limit), "commands"}
	application := f.deploySettings()
	changed := f.Edit(application, "hello from", "goodbye from")

	printed, err := f.User.RunOn(t.Context(), changed, "flotilla", "diff", "--exit-code", "--context=hub")
	if err == nil || !strings.Contains(err.Error(), "exit status 3") || strings.Contains(printed, "member1") {
		t.Errorf("want exit status 3 and a change to member2 alone, got %v:\n%s", err, printed)
	}
	f.Must(suite.Contains(printed, "member2", "hello from member2", "goodbye from member2"))
	f.flotilla(changed, "validate")
	f.Must(suite.Contains(f.flotilla(changed, "explain", "--cluster=member2"), "commands-prod", "goodbye from member2"))

	// The inventory must contain a definition that only the hub has.
	f.Apply(`{apiVersion: core.oam.dev/v1beta1, kind: TraitDefinition, metadata: {name: stamp, namespace: vela-system},
  spec: {schematic: {cue: {template: "patch: data: version: context.clusterVersion.gitVersion"}}}}`)
	stamped := f.Edit(changed, "      type: k8s-objects\n", "      type: k8s-objects\n      traits: [{type: stamp}]\n")
	inventory, listed := filepath.Join(t.TempDir(), "fleet.yaml"), f.Do("flotilla", "inventory", "--crds=")
	f.Must(os.WriteFile(inventory, []byte(listed), 0o600))
	online, offline := f.flotilla(stamped, "render"), f.flotilla(stamped, "render", "--inventory", inventory, "--kubeconfig=/dev/null")
	f.Must(suite.Contains(online, "version: v1."))
	if diff := cmp.Diff(online, offline); diff != "" {
		t.Errorf("render differs (-against the hub +offline):\n%s", diff)
	}
	if strings.Contains(listed, "tls.key") || strings.Contains(listed, "PRIVATE KEY") {
		t.Error("the inventory has credentials")
	}
}

func TestASecretLosesItsOwnKeysAndNoOthers(t *testing.T) {
	f := parallel(t, "secret-keys")
	f.defineSet("staging", "member1")
	f.defineSet("prod", "member2")
	const patch = `specOverride: [{op: replace, path: /data/greeting, value: "hello from ${cluster.name}"}]`
	application := f.Edit(f.Edit(f.fill(settingsApplication), "ConfigMap", "Secret"), "data: {greeting: hello}", "data: {base: YQ==}")
	f.Up(f.Edit(application, patch, "mergePatch: {metadata: {labels: {tier: gold}}, stringData: {token: hunter2}}"))
	f.Running(f.name)
	f.Do("kubectl", "--context=member2", "--namespace="+f.name, "patch", "secret", "settings", `--patch={"stringData":{"theirs":"b"}}`)

	f.Up(f.Edit(application, patch, "mergePatch: {}"))
	f.Running(f.name)
	var secret corev1.Secret
	f.Must(f.Cluster("member2").Get(t.Context(), client.ObjectKey{Namespace: f.name, Name: "settings"}, &secret))
	if diff := cmp.Diff(map[string][]byte{"base": []byte("a"), "theirs": []byte("b")}, secret.Data); diff != "" || secret.Labels["tier"] != "" {
		t.Errorf("labels %v, data -want +got:\n%s", secret.Labels, diff)
	}
	for key, value := range secret.Annotations {
		if strings.Contains(value, "hunter2") {
			t.Errorf("annotation %s has the Secret's value", key)
		}
	}
}
