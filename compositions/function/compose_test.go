package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestCompose(t *testing.T) {
	first := []string{nameNamespace, nameProviderConfig, nameRegistration}
	base := append(slices.Clone(first), nameVCluster)
	all := append([]string{"addon-ingress", "addon-knative"}, base...)
	const noAddress = "waiting for the hub to give the load balancer vcluster-shop/shop-external an address"
	type want struct {
		resources      []string
		stage, message string
		failed         bool
	}
	for name, c := range map[string]struct {
		reason string
		given  func(*observation)
		want   want
	}{
		"New": {
			"No chart is installed before its namespace has Pod Security on.",
			func(*observation) {},
			want{first, stageNamespace, "creating vcluster-shop", false},
		},
		"ExistingNamespace": {
			"Somebody else's namespace is not adopted.",
			func(o *observation) { o.sameName["Namespace"] = metadata{Name: "vcluster-shop"} },
			want{nil, stageNamespace, "Namespace vcluster-shop already exists; delete it, or give the vCluster another name", true},
		},
		"OldNamespaceTerminating": {
			"The environment waits for a namespace that is being deleted.",
			func(o *observation) {
				o.sameName["Namespace"] = metadata{Name: "vcluster-shop", DeletionTimestamp: "2026-01-01T00:00:00Z"}
			},
			want{nil, stageNamespace, "waiting for the old Namespace vcluster-shop to go", false},
		},
		"OwnerLost": {
			"A refusal would delete a running vCluster, as after a restore from backup.",
			func(o *observation) {
				o.reach(t, "TLS", "no connection")
				o.sameName["Namespace"] = metadata{}
			},
			want{base, "TLS", "no connection", false},
		},
		"NoAddress": {
			"The chart waits for the address that its certificate must cover.",
			func(o *observation) {
				o.env.Spec.Expose = exposeLoadBalancer
				o.apply(t)
			},
			want{append([]string{nameLoadBalancer}, first...), stageExpose, noAddress, false},
		},
		"ExposedLater": {
			"A running vCluster is kept while its new load balancer has no address.",
			func(o *observation) {
				o.becomeReady(t)
				o.env.Spec.Expose = exposeLoadBalancer
			},
			want{slices.Insert(slices.Clone(all), 2, nameLoadBalancer), stageExpose, noAddress, false},
		},
		"EndpointMoves": {
			"The environment is not ready while the hub uses the old endpoint.",
			func(o *observation) {
				o.becomeReady(t)
				o.env.Spec.Expose, o.env.Spec.Host = exposeIngress, "shop.example.com"
				o.apply(t)
				o.deploy(nameVCluster)
			},
			want{slices.Insert(slices.Clone(all), 2, nameIngress), stageCredentials, "moving to https://shop.example.com:443", false},
		},
		"ChartFails": {
			"Helm's error is the message.",
			func(o *observation) {
				o.reach(t, stageCredentials, "waiting")
				r := o.releases[nameVCluster]
				r.Status.Conditions = conditions{{Type: "Synced", Status: "False", Message: "chart not found"}}
				o.releases[nameVCluster] = r
			},
			want{base, stageVCluster, "chart not found", false},
		},
		"JoinFails": {
			"A join that gave up fails the environment.",
			func(o *observation) {
				o.reach(t, "DNS", "never resolved")
				o.registration.Status.AtProvider.Failed = true
			},
			want{base, "DNS", "never resolved", true},
		},
		"Joined": {
			"An add-on waits until the add-ons before it are ready.",
			func(o *observation) { o.reach(t, stageJoined, "knative is waiting") },
			want{append([]string{"addon-knative"}, base...), stageAddOns, "knative is waiting", false},
		},
		"Ready": {
			"The environment is ready when every check passes.",
			func(o *observation) { o.becomeReady(t) },
			want{all, stageReady, "joined, and its add-ons serve", false},
		},
		"Expiring": {
			"Expiring credentials are reported, even though the environment is ready.",
			func(o *observation) {
				o.becomeReady(t)
				o.registration.Status.Conditions = append(conditions{{Type: "CredentialsExpiring", Status: "True", Message: "they end soon"}}, isReady...)
			},
			want{all, stageReady, "joined, and its add-ons serve; they end soon", false},
		},
		"Outage": {
			"Add-ons that exist are kept when their checks stop passing.",
			func(o *observation) {
				o.becomeReady(t)
				s := &o.registration.Status
				s.Conditions, s.AtProvider.PassedChecks, s.AtProvider.Message = nil, nil, "no answer"
			},
			want{all, stageAddOns, "no answer", false},
		},
		"SetChanged": {
			"A step must not go on while the cluster is still in its old set.",
			func(o *observation) {
				o.becomeReady(t)
				o.env.Spec.ClusterSet = "staging"
			},
			want{all, stageJoined, "waiting for Flotilla's controller", false},
		},
		"VersionChanged": {
			"A Release's old readiness does not count for a new version.",
			func(o *observation) {
				o.becomeReady(t)
				o.env.Spec.Version = "0.36.2"
				o.apply(t)
			},
			want{all, stageVCluster, "installing the chart", false},
		},
		"PodRestarting": {
			"An upgrade lasts until the new pod is ready.",
			func(o *observation) {
				o.becomeReady(t)
				o.controlPlane.Status.UpdateRevision = "new"
			},
			want{all, stageVCluster, "waiting for its pod in vcluster-shop to be ready", false},
		},
		"PodBlocked": {
			"The reason why the pod cannot run is in the message.",
			func(o *observation) {
				o.becomeReady(t)
				o.controlPlane.Status.ReadyReplicas = 0
				o.registration.Status.Conditions = conditions{{Type: "PodsBlocked", Status: "True", Message: "no node fits"}}
			},
			want{all, stageVCluster, "waiting for its pod in vcluster-shop to be ready; no node fits", false},
		},
		"AddOnChanged": {
			"Checks that pass on an add-on's old version do not count.",
			func(o *observation) {
				o.becomeReady(t)
				o.env.Spec.AddOns = map[string]addOnChoice{"knative": {Version: "2.0.0"}}
				o.apply(t)
			},
			want{all, stageAddOns, "knative: installing the chart", false},
		},
		"AddOnUpgraded": {
			"After Helm has upgraded an add-on, its checks must run again.",
			func(o *observation) {
				o.becomeReady(t)
				o.deploy("addon-knative")
			},
			want{all, stageJoined, "waiting for Flotilla's controller", false},
		},
	} {
		t.Run(name, func(t *testing.T) {
			o := newObservation()
			c.given(&o)
			resources, s := o.mustCompose(t)
			got := want{slices.Sorted(maps.Keys(resources)), s.Stage, s.Message, s.Failed}
			if diff := cmp.Diff(c.want, got, cmp.AllowUnexported(want{})); diff != "" || s.ObservedGeneration != 3 {
				t.Errorf("%s\ngeneration %d, -want +got:\n%s", c.reason, s.ObservedGeneration, diff)
			}
		})
	}
}

func TestTheEndpointIsInTheCertificate(t *testing.T) {
	const inside = "shop.vcluster-shop.svc"
	for name, c := range map[string]struct {
		expose, host, addresses string
		endpoint                string
		names                   []any
	}{
		"ClusterIP":  {"", "", `[]`, insideEndpoint, []any{"own", inside}},
		"Address":    {exposeLoadBalancer, "", `[{"ip": "192.0.2.1"}]`, "https://192.0.2.1:443", []any{"own", inside, "192.0.2.1"}},
		"IPv6":       {exposeLoadBalancer, "", `[{"ip": "2001:db8::1"}]`, "https://[2001:db8::1]:443", []any{"own", inside, "2001:db8::1"}},
		"HostName":   {exposeLoadBalancer, "", `[{"ip": "192.0.2.1", "hostname": "lb.example"}]`, "https://lb.example:443", []any{"own", inside, "lb.example"}},
		"OwnName":    {exposeLoadBalancer, "shop.example", `[{"ip": "192.0.2.1"}]`, "https://shop.example:443", []any{"own", inside, "shop.example"}},
		"ViaIngress": {exposeIngress, "shop.example", `[]`, "https://shop.example:443", []any{"own", inside, "shop.example"}},
	} {
		t.Run(name, func(t *testing.T) {
			o := newObservation()
			o.env.Spec.Expose, o.env.Spec.Host = c.expose, c.host
			o.env.Spec.Values = decode[tree](t, `{"controlPlane": {"proxy": {"extraSANs": ["own"]}}, "exportKubeConfig": {"server": "elsewhere"}}`)
			o.loadBalancer = decode[loadBalancer](t, `{"status": {"loadBalancer": {"ingress": `+c.addresses+`}}}`)
			o.reach(t, stageJoined, "")
			o.loadBalancer = loadBalancer{} // An address that vanishes changes nothing.
			o.apply(t)

			want := tree{"controlPlane": nested(c.names, "proxy", "extraSANs"), "exportKubeConfig": tree{"server": c.endpoint}}
			if diff := cmp.Diff(want, o.releases[nameVCluster].Spec.ForProvider.Values); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}

func TestSeveralReplicasElectALeader(t *testing.T) {
	for values, want := range map[string]any{
		`{}`: false,
		`{"controlPlane": {"statefulSet": {"highAvailability": {"replicas": 1}}}}`: false,
		`{"controlPlane": {"statefulSet": {"highAvailability": {"replicas": 3}}}}`: nil,
	} {
		o := newObservation()
		o.input.OneReplicaValues, o.env.Spec.Values = tree{"elect": false}, decode[tree](t, values)
		if got := o.vclusterSpec("0.36.1", o.endpoint()).ForProvider.Values["elect"]; got != want {
			t.Errorf("with the values %s, elect is %v, want %v", values, got, want)
		}
	}
}

func TestOnlyTheSpecChangesTheVersion(t *testing.T) {
	o := newObservation()
	o.becomeReady(t)
	o.input.VCluster.Version, o.controlPlane = "0.40.0", controlPlane{}
	for asked, want := range map[string]string{"": "0.36.1", "0.36.0": "0.36.0", "0.37.0": "0.37.0", "0.35.9": "cannot take its data back to 0.35.9"} {
		o.env.Spec.Version = asked
		got, err := o.version()
		if got != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("asking for %q gives %q and %v, want %q", asked, got, err, want)
		}
	}
}

func TestAChangeThatHelmNeverDeployedCanBeReverted(t *testing.T) {
	o := newObservation()
	o.becomeReady(t)
	for _, version := range []string{"0.99.0", "0.98.0", "", ""} {
		o.env.Spec.Version = version
		o.apply(t)
	}
	if annotations := o.releases[nameVCluster].Metadata.Annotations; o.env.Status.Stage != stageReady || len(annotations) != 1 {
		t.Errorf("the status is %+v, and the Release has the annotations %v", o.env.Status, annotations)
	}
}

func TestALoadBalancersPortIsInTheEndpoint(t *testing.T) {
	o := newObservation()
	o.input.LoadBalancerPort = 6443
	o.becomeReady(t)
	o.env.Spec.Expose = exposeLoadBalancer
	if o.apply(t); o.installedEndpoint() != insideEndpoint {
		t.Errorf("with no address yet, the endpoint has moved to %s", o.installedEndpoint())
	}
	o.loadBalancer = decode[loadBalancer](t, hasAddress)
	for own, want := range map[int32]int32{0: 6443, 7443: 7443} {
		o.env.Spec.Port = own
		o.apply(t)
		if port := o.loadBalancerService().Spec.(serviceSpec).Ports[0].Port; port != want || o.installedEndpoint() != fmt.Sprint("https://192.0.2.1:", want) {
			t.Errorf("the Service has the port %d, and the endpoint is %s; want %d", port, o.installedEndpoint(), want)
		}
	}
}

func TestTheChartsUserIDsAreRemovedIfThePlatformAssignsThem(t *testing.T) {
	o := newObservation()
	o.input.AssignedUserIDs = true
	got := lookup(o.vclusterSpec("0.36.1", o.endpoint()).ForProvider.Values, "controlPlane", "statefulSet", "security", "containerSecurityContext")
	if diff := cmp.Diff(tree{"runAsUser": nil, "runAsGroup": nil}, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestAnAddOnCanStartOnceAnotherIsInstalled(t *testing.T) {
	for waitFor, want := range map[string]bool{"": false, "Installed": true} {
		o := newObservation()
		o.input.AddOns[1].WaitFor = waitFor
		o.reach(t, stageJoined, "knative is waiting")
		o.apply(t)
		if o.has("addon-ingress") {
			t.Errorf("with waitFor %q, it starts before the other is installed", waitFor)
		}
		o.deploy("addon-knative")
		if o.apply(t); o.has("addon-ingress") != want {
			t.Errorf("with waitFor %q, whether it starts before the other is ready is not %t", waitFor, want)
		}
	}
}
