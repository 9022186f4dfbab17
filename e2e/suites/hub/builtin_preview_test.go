package hub

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

func TestAnApplicationWithBuiltInStepsIsPreviewedAndSwitchesWithNoRestart(t *testing.T) {
	const (
		where    = "{clusters: [member1], namespace: NAME}"
		builtIn  = "workflow: {ref: NAME}"
		switched = "policies: [{name: NAME, type: topology, properties: " + where + "}], workflow: {steps: [{name: ship, type: clusterset-deploy, properties: {policies: [NAME]}}]}"
		viewer   = " --as=NAME"
	)
	s := newShop(t, "followed", "member2")
	application := func(setting, rest string) string {
		return s.fill(fmt.Sprintf(`{apiVersion: core.oam.dev/v1beta1, kind: Application, metadata: {name: NAME, namespace: %s}, spec: {components: [
  {name: note, type: NAME-note@v1},
  {name: web, type: webservice, properties: {image: %s}, traits: [{type: storage, properties: {configMap: [{name: conf, mountPath: /conf, data: {key: %s}}]}}]}],
  %s}}`, user.Namespace, works, setting, rest))
	}
	workflow := func(stepType string) string {
		return s.fill(fmt.Sprintf("{apiVersion: core.oam.dev/v1alpha1, kind: Workflow, metadata: {name: NAME, namespace: %s}, steps: [{name: ship, type: %s, properties: {policies: [NAME]}}]}", user.Namespace, stepType))
	}
	restartHashes := func() map[string]string {
		hashes, _, err := unstructured.NestedStringMap(s.get("member1", "Deployment/web").Object, "spec", "template", "metadata", "annotations")
		s.Must(err)
		return hashes
	}
	for _, text := range []string{"pinned", "current"} {
		s.define("ComponentDefinition", "NAME-note", "workload: {type: autodetects.core.oam.dev}", fmt.Sprintf(`output: {apiVersion: "v1", kind: "ConfigMap", data: text: %q}`, text))
	}
	s.create("member1", namespace("NAME")) // KubeVela's built-in step does not create the namespace.
	s.Do("kubectl", "create", "rolebinding", s.name, "--clusterrole=flotilla-viewer", "--user="+s.name)
	s.Apply(workflow("deploy"))
	s.Apply(s.fill(fmt.Sprintf("{apiVersion: core.oam.dev/v1alpha1, kind: Policy, metadata: {name: NAME, namespace: %s}, type: topology, properties: %s}", user.Namespace, where)))
	s.Apply(application("old", builtIn))
	s.Running(s.name)
	s.expectField("member1", "ConfigMap/note", "data.text", "pinned")
	before := restartHashes()

	s.Eventually(func() error { // The controller gives a new viewer its rights in vela-system.
		out, _ := s.User.RunOn(t.Context(), application("old", builtIn), "flotilla", "render", "--as="+s.name)
		return suite.Contains(out, "# cluster: member1", "text: pinned")
	})
	s.exitsOn(strings.Replace(application("old", builtIn), "@v1", "@v9", 1), "render"+viewer, 1, "there is no DefinitionRevision followed-note-v9")
	s.exitsOn(application("old", switched), "diff --exit-code"+viewer, 0)
	s.exitsOn(application("new", switched), "diff --exit-code"+viewer, 3, `"old" -> "new"`)

	for manifest, refusal := range map[string]string{
		workflow("clusterset-deploy"): "would never start",
		application("old", strings.Replace(switched, "policies: [{", "policies: [{name: envs, type: env-binding, properties: {envs: []}}, {", 1)): `policy "envs" would be ignored`,
	} {
		out, _ := s.User.RunOn(t.Context(), manifest, "kubectl", "apply", "--dry-run=server")
		s.Must(suite.Contains(out, refusal))
	}

	s.Apply(application("old", switched))
	s.Running(s.name)
	s.expectField("member1", "ConfigMap/note", "data.text", "pinned")
	if diff := cmp.Diff(before, restartHashes()); diff != "" || len(before) != 1 {
		t.Errorf("want the one restart hash of %v kept, got (-before +after):\n%s", before, diff)
	}
	s.exitsOn(application("old", switched), "diff --exit-code"+viewer, 0)

	s.Apply(application("new", switched))
	s.Running(s.name)
	for key, hash := range before {
		if restartHashes()[key] == hash {
			t.Errorf("%s is still %s, so no pod restarts for the new setting", key, hash)
		}
	}
}
