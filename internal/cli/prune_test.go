package cli

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view/viewtest"
)

const departedInventories = `
- spec:
    cluster: both
    components:
      - {name: web, departed: true, objects: [{apiVersion: v1, kind: Service, namespace: shop, name: web}]}
      - {name: agent, objects: [{apiVersion: v1, kind: ConfigMap, namespace: shop, name: agent}]}
    dropped: [{name: old, objects: [{apiVersion: v1, kind: ConfigMap, namespace: shop, name: waits}]}]
- spec:
    cluster: here
    components: [{name: web, objects: [{apiVersion: v1, kind: Secret, namespace: default, name: dns, onHub: true}]}]
- spec:
    cluster: old
    components:
      - name: web
        objects:
          - {apiVersion: v1, kind: Service, namespace: shop, name: web}
          - {apiVersion: v1, kind: PersistentVolumeClaim, namespace: shop, name: data}
          - {apiVersion: v1, kind: Secret, namespace: default, name: dns, onHub: true}
      - {name: chart, namespace: shop, delegated: true}
    dropped: [{name: older, objects: [{apiVersion: v1, kind: ConfigMap, namespace: shop, name: waits}]}]
- spec:
    cluster: pruned
    dropped: [{name: web, objects: [{apiVersion: v1, kind: PersistentVolumeClaim, namespace: shop, name: data}]}]`

// departures returns a hub with four clusters: one selected, one departed, one departed from one of two steps, and
// one already pruned.
func departures(t *testing.T) hubState {
	old, both, pruned := viewtest.Cluster("old", "", "Departed", ""), viewtest.Cluster("both", "", "Departed", ""), viewtest.Cluster("pruned", "", "Departed", "")
	old.Components["chart"], pruned.Components = v1alpha1.ComponentCompliant, nil
	m := hubState{app: viewtest.Application("ship", "watch"), rollouts: []v1alpha1.ClusterSetRollout{
		viewtest.Rollout("ship", "shop-v2", "Healthy", old, both, viewtest.Cluster("here", "all", "Healthy", ""), pruned),
		viewtest.Rollout("watch", "shop-v2", "Healthy", viewtest.Cluster("both", "all", "Healthy", "")),
	}}
	if err := yaml.UnmarshalStrict([]byte(departedInventories), &m.inventories); err != nil {
		t.Fatal(err)
	}
	return m
}

func TestPrune(t *testing.T) {
	t.Parallel()
	const prune, listing = "prune HUB shop", `Cluster both, which keeps the components of the steps that still select it:
  delete  Service shop/web

Cluster old:
  delete  Service shop/web
  retain  PersistentVolumeClaim shop/data
  keep    Secret default/dns, on the hub (still needed)
  delete  the objects of component shop/chart, which is delegated to KubeVela
  delete  ConfigMap shop/waits

Cluster pruned:
  retain  PersistentVolumeClaim shop/data

`
	now, stale, collected, detached, busy := departures(t), stateAt("shop-v1", "Healthy"), departures(t), departures(t), departures(t)
	collected.app.Spec.Policies = []v1beta1.AppPolicy{{Name: "gc", Type: "garbage-collect", Properties: &runtime.RawExtension{
		Raw: []byte(`{"rules": [{"selector": {"resourceTypes": ["PersistentVolumeClaim"]}, "strategy": "onAppUpdate"}]}`),
	}}}
	detached.rollouts[0].Status.Clusters[0].Detached = true
	busy.rollouts[0].Status.Clusters[0].Reason = v1alpha1.ReasonPruning
	cases := map[string]struct {
		reason, line string
		states       []hubState
		refuses      bool
		want         result
		sent         []string
	}{
		"All":         {"Each cluster that would change is named.", prune + " --yes", []hubState{stale, now}, false, result{0, listing + "pruning\npruning\n", ""}, []string{"both", "old"}},
		"Unconfirmed": {"The end of input counts as no.", prune, []hubState{now}, false, result{1, listing, "Prune shop from both, old? [y/N]"}, nil},
		"One":         {"The others are left alone.", prune + " -y --cluster old", []hubState{now}, false, result{0, "Cluster old:", ""}, []string{"old"}},
		"Refused":     {"One refusal does not hide the next.", prune + " -y", []hubState{now}, true, result{1, "", "cluster both: refused: pruning\ncluster old: refused"}, []string{"both", "old"}},
		"Retained":    {"There is nothing to ask for.", prune + " --cluster pruned", []hubState{now}, false, result{0, "data\n\nThere is nothing to prune.", ""}, nil},
		"Collected":   {"A rule may name a claim.", prune + " -y --cluster pruned", []hubState{collected}, false, result{0, "delete  PersistentVolumeClaim", ""}, []string{"pruned"}},
		"Detached":    {"Nothing can be deleted there.", prune + " -y --cluster old", []hubState{detached}, false, result{0, "forget  Service shop/web", ""}, []string{"old"}},
		"Busy":        {"It is not asked for twice.", prune + " -y --cluster old", []hubState{busy}, false, result{1, "", "being pruned already"}, nil},
		"None":        {"A pipeline may always prune.", prune, []hubState{stateAt("shop-v2", "Healthy")}, false, result{0, "There is nothing to prune.", ""}, nil},
		"Selected":    {"It must depart first.", prune + " -y --cluster here", []hubState{now}, false, result{1, "", `"here" has not departed`}, nil},
		"Typo":        {"The nearest is offered.", prune + " -y --cluster olt", []hubState{now}, false, result{1, "", `did you mean "old"?`}, nil},
		"Unset":       {"An empty name does not mean all clusters.", prune + " -y --cluster ''", []hubState{now}, false, result{2, "", "--cluster needs a name"}, nil},
		"Stale":       {"An outdated status is not used.", prune + " -y --timeout 3s", []hubState{stale}, false, result{1, "", "no request was made"}, nil},
		"Clusters":    {"Departed clusters are offered.", "__complete " + prune + " --cluster ''", []hubState{busy}, false, result{0, "both\npruned\n:4\n", ""}, nil},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			hub := &mockHub{states: c.states, answer: v1alpha1.RolloutRequestStatus{Answer: v1alpha1.AnswerAccepted, Message: "pruning"}}
			if c.refuses {
				hub.answer.Answer = v1alpha1.AnswerRefused
			}
			hub.run(t, c.line).check(t, c.reason, c.want)
			var want, got []v1alpha1.RolloutRequestSpec
			for _, cluster := range c.sent {
				want = append(want, v1alpha1.RolloutRequestSpec{Application: "shop", Action: "prune", Revision: "shop-v2", Cluster: cluster, User: "ada"})
			}
			for _, request := range hub.requests {
				got = append(got, request.Spec)
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%s\nrequests: -want +got:\n%s", c.reason, diff)
			}
		})
	}
}
