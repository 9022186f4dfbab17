package main

import (
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func testWorld() world {
	w := world{composed: map[string]observed{}, rivals: map[string]observed{}}
	w.env.Metadata = metadata{Name: "shop", UID: "mine", Generation: 3}
	w.env.Spec.ClusterSet = "prod"
	w.input = input{VCluster: chart{Name: "vcluster"}, AddOns: []addOn{{Name: "knative"}, {Name: "ingress", After: []string{"knative"}}}}
	return w
}

func with(conditions ...condition) observed {
	var o observed
	o.Status.Conditions = conditions
	return o
}

var isReady = condition{Type: "Ready", Status: "True"}

// installed gives a world a running vCluster and a registration at some stage.
func installed(w *world, stage, message string, passed ...string) {
	var joining observed
	joining.Spec = registration(w.env, w.input.AddOns).Spec.(registrationSpec)
	at := &joining.Status.AtProvider
	at.Stage, at.Message, at.PassedChecks = stage, message, passed
	if len(passed) == len(w.input.AddOns) {
		joining.Status.Conditions = []condition{isReady}
	}
	maps.Copy(w.composed, map[string]observed{nameNamespace: {}, nameProviderConfig: {}, nameVCluster: with(isReady), nameRegistration: joining})
}

func TestCompose(t *testing.T) {
	first := []string{nameNamespace, nameProviderConfig, nameRegistration}
	base := append(slices.Clone(first), nameVCluster)
	all := append([]string{"addon-ingress", "addon-knative"}, base...)
	type want struct {
		resources      []string
		stage, message string
		failed         bool
	}
	for name, c := range map[string]struct {
		reason string
		given  func(*world)
		want   want
	}{
		"New": {
			"No chart is installed before its namespace has Pod Security on.",
			func(*world) {},
			want{first, stageNamespace, "creating vcluster-shop", false},
		},
		"ExistingNamespace": {
			"Somebody else's namespace is not adopted.",
			func(w *world) { w.rivals["Namespace"] = observed{Metadata: metadata{Name: "vcluster-shop"}} },
			want{nil, stageNamespace, "Namespace vcluster-shop already exists; delete it, or give the vCluster another name", true},
		},
		"OldNamespaceGoing": {
			"One that is being deleted is waited for.",
			func(w *world) {
				w.rivals["Namespace"] = observed{Metadata: metadata{Name: "vcluster-shop", DeletionTimestamp: "2026-01-01T00:00:00Z"}}
			},
			want{nil, stageNamespace, "waiting for the old Namespace vcluster-shop to go", false},
		},
		"OwnerLost": {
			"A refusal would delete a running vCluster, as after a restore from backup.",
			func(w *world) {
				installed(w, "TLS", "no connection")
				w.rivals["Namespace"] = observed{}
			},
			want{base, "TLS", "no connection", false},
		},
		"ChartFails": {
			"Helm's error is the message.",
			func(w *world) {
				installed(w, "Credentials", "waiting")
				w.composed[nameVCluster] = with(condition{Type: "Synced", Status: "False", Message: "chart not found"})
			},
			want{base, stageVCluster, "chart not found", false},
		},
		"JoinFails": {
			"A join that gave up fails the environment.",
			func(w *world) {
				installed(w, "DNS", "never resolved")
				joining := w.composed[nameRegistration]
				joining.Status.AtProvider.Failed = true
				w.composed[nameRegistration] = joining
			},
			want{base, "DNS", "never resolved", true},
		},
		"Joined": {
			"An add-on waits until those that it comes after serve.",
			func(w *world) { installed(w, stageJoined, "knative is waiting") },
			want{append([]string{"addon-knative"}, base...), stageAddOns, "knative is waiting", false},
		},
		"Ready": {
			"The environment is ready when every check passes.",
			func(w *world) { installed(w, stageJoined, "", "knative", "ingress") },
			want{all, stageReady, "joined, and its add-ons serve", false},
		},
		"Outage": {
			"Add-ons that exist are kept when their checks stop passing.",
			func(w *world) {
				installed(w, stageJoined, "no answer")
				w.composed["addon-knative"], w.composed["addon-ingress"] = with(isReady), with(isReady)
			},
			want{all, stageAddOns, "no answer", false},
		},
		"SetChanged": {
			"A step must not go on while the cluster is still in its old set.",
			func(w *world) {
				installed(w, stageJoined, "", "knative", "ingress")
				w.env.Spec.ClusterSet = "staging"
			},
			want{all, stageJoined, "waiting for Flotilla's controller", false},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := testWorld()
			c.given(&w)
			resources, s := compose(w)
			got := want{slices.Sorted(maps.Keys(resources)), s.Stage, s.Message, s.Failed}
			if diff := cmp.Diff(c.want, got, cmp.AllowUnexported(want{})); diff != "" || s.ObservedGeneration != 3 {
				t.Errorf("%s\ngeneration %d, -want +got:\n%s", c.reason, s.ObservedGeneration, diff)
			}
		})
	}
}

func TestTheEndpointIsInTheCertificate(t *testing.T) {
	w := testWorld()
	w.input.VCluster.Values = map[string]any{"controlPlane": map[string]any{"other": true}}
	want := map[string]any{
		"controlPlane":     map[string]any{"other": true, "proxy": map[string]any{"extraSANs": []string{"shop.vcluster-shop.svc"}}},
		"exportKubeConfig": map[string]any{"server": "https://shop.vcluster-shop.svc:443"},
	}
	if diff := cmp.Diff(want, vclusterRelease(w.env, w.input).Spec.(*releaseSpec).ForProvider.Values); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
