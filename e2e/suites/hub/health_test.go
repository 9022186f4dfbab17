package hub

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

const webApplication = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: NAME, labels: {team: shop}}
spec:
  components:
    - name: web
      type: webservice
      properties: {image: "web:1", ports: [{port: 80, expose: true}]}
      traits: [{type: hpa, properties: {max: 4}}]
  policies:
    - {name: where, type: clusterset-topology, properties: {clusters: [member1], namespace: NAME}}
    - name: tweaks
      type: clusterset-override
      properties:
        clusterSetOverrides:
          - clusterSelector: {}
            manifestOverrides:
              - resourceIdentifier: {kind: Deployment}
                override:
                  mergePatch: {spec: {replicas: 2, template: {spec: {containers: [{name: web, env: [{name: TEXT, value: '\(x) ${y}'}]}]}}}}
              - resourceIdentifier: {kind: Service}
                override:
                  specOverride: [{op: replace, path: /spec/ports/0/port, value: 8080}]
                  metadataOverride: {name: front, labels: {team: null}}
              - resourceIdentifier: {kind: HorizontalPodAutoscaler}
                override:
                  mergePatch: {spec: {maxReplicas: 9}}
  workflow:
    steps:
      - {name: ship, type: clusterset-deploy, properties: {policies: [where, tweaks]}}
`

// becomeReady does for a Deployment what its pods would, for the lab has none.
func (f fixture) becomeReady(cluster string) {
	f.Helper()
	member := f.Cluster(cluster)
	f.Eventually(func() error {
		var d appsv1.Deployment
		if err := member.Get(f.Context(), types.NamespacedName{Namespace: f.name, Name: "web"}, &d); err != nil {
			return err
		}
		n := *d.Spec.Replicas
		d.Status = appsv1.DeploymentStatus{ObservedGeneration: d.Generation, Replicas: n, UpdatedReplicas: n, ReadyReplicas: n}
		return member.Status().Update(f.Context(), &d)
	})
}

func TestMembersGetWhatRenderPrints(t *testing.T) {
	f := parallel(t, "as-rendered")
	application := f.fill(webApplication)
	f.Up(application)
	f.ClusterStatus("as-rendered-ship", "member1", v1alpha1.ClusterInProgress, v1alpha1.ReasonProgressing, "web: Ready:0/2")
	f.becomeReady("member1")
	f.Running(f.name)

	printed, err := f.User.RunOn(t.Context(), application, "flotilla", "render", "-o", "json")
	f.Must(err)
	var rendered struct {
		Clusters []struct{ Objects []*unstructured.Unstructured }
	}
	f.Must(json.Unmarshal([]byte(printed), &rendered))
	if len(rendered.Clusters) != 1 || len(rendered.Clusters[0].Objects) != 3 {
		t.Fatalf("want one cluster with three objects:\n%s", printed)
	}
	for _, want := range rendered.Clusters[0].Objects {
		live := want.DeepCopy()
		f.Must(f.Cluster("member1").Get(t.Context(), client.ObjectKeyFromObject(want), live))
		if diff := cmp.Diff(any(want.Object), onlyFieldsOf(want.Object, live.Object)); diff != "" {
			t.Errorf("%s differs (-rendered +live):\n%s", want.GetKind(), diff)
		}
		if got, wanted := live.GetLabels()["team"], want.GetLabels()["team"]; got != wanted || live.GetLabels()[v1alpha1.LabelParent] != "" {
			t.Errorf("%s has labels of its child Application: %v", want.GetKind(), live.GetLabels())
		}
	}
}

// onlyFieldsOf drops from a live value the map keys that the server and KubeVela added.
func onlyFieldsOf(want, live any) any {
	switch live := live.(type) {
	case map[string]any:
		wanted, _ := want.(map[string]any)
		kept := map[string]any{}
		for key := range wanted {
			kept[key] = onlyFieldsOf(wanted[key], live[key])
		}
		return kept
	case []any:
		wanted, _ := want.([]any)
		for i := range min(len(wanted), len(live)) {
			live[i] = onlyFieldsOf(wanted[i], live[i])
		}
	}
	return live
}

func TestAClusterFailsAtItsDeadline(t *testing.T) {
	f := parallel(t, "deadline")
	f.Up(f.Edit(f.fill(webApplication), "{policies:", "{rolloutStrategy: {progressDeadline: 15s}, policies:"))
	f.Fails(f.name, "1 of 1 clusters failed", "member1", "not healthy within 15s")
	status := f.ClusterStatus("deadline-ship", "member1", v1alpha1.ClusterFailed, v1alpha1.ReasonDeadlineExceeded)
	if state := status.Components["web"]; state != v1alpha1.ComponentTimeout {
		t.Errorf("the component is %s, want timeout", state)
	}

	f.becomeReady("member1")
	f.ClusterStatus("deadline-ship", "member1", v1alpha1.ClusterComplete, v1alpha1.ReasonHealthy)
}

func TestTheParentFollowsAClusterThatStopsAnswering(t *testing.T) {
	f := parallel(t, "cut-off")
	config := f.kubeconfig("member3")
	endpoint, err := user.NewLateEndpoint(config, 7501)
	f.Must(err)
	open, cut := context.WithCancel(t.Context())
	defer cut()
	f.Must(endpoint.Open(open))
	f.join(config, "clusterSet: cut-off-prod")
	f.Running(f.name + "-join")
	f.defineSet("staging", "member1")
	f.Up(f.fill(settingsApplication))
	f.Running(f.name)

	cut()
	f.ClusterStatus("cut-off-ship", f.name, v1alpha1.ClusterFailed, v1alpha1.ReasonUnreachable)
	f.StatusSays(f.name, "Healthy: ❌", "Details: unhealthy", "healthy on 1 of 2 clusters", "does not answer")

	f.Must(endpoint.Open(t.Context()))
	f.StatusSays(f.name, "Healthy: ✅", "Details: running")
}
