package doctor

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A fakeHub has the response for each path, in YAML. It ignores selectors, unless a path ends in "?" and a
// label selector.
type fakeHub map[string]string

const (
	pathSystem   = "/api/v1/namespaces/flotilla-system/"
	pathSettings = pathSystem + "configmaps/flotilla-doctor"
	pathOriginal = "/api/v1/namespaces/vela-system/secrets/login"
	pathCopier   = "/api/v1/namespaces/vela-system/pods?app.kubernetes.io/name=flotilla-pull-secret"
	pathClasses  = "/apis/storage.k8s.io/v1/storageclasses"
	pathNodes    = "/api/v1/nodes"
	pathPolicies = "/apis/networking.k8s.io/v1/networkpolicies"
	pathPolicy   = "/apis/networking.k8s.io/v1/namespaces/flotilla-system/networkpolicies/flotilla-probe"
	pathLease    = "/apis/coordination.k8s.io/v1/namespaces/flotilla-system/leases/flotilla"
	pathJoins    = "/apis/flotilla.oam.dev/v1alpha1/clusterregistrations"
	pathSpaces   = "/api/v1/namespaces"

	nodeA    = `{metadata: {name: a, labels: {pool: dev}}, spec: {taints: [{key: dev, effect: NoSchedule}]}, status: {allocatable: {memory: 4Gi}, conditions: [{type: Ready, status: "True"}]}}`
	nodeB    = `{metadata: {name: b}}`
	password = "an-example-password"
)

func login(password string) string {
	config := `{"auths": {"https://registry.example.com/v1/": {"password": "` + password + `"}}}`
	return `{type: kubernetes.io/dockerconfigjson, data: {.dockerconfigjson: ` + base64.StdEncoding.EncodeToString([]byte(config)) + `}}`
}

// healthyHub returns a hub with two nodes, a pull Secret and the isolated vCluster shop.
func healthyHub() fakeHub {
	return fakeHub{
		"/version": "{}",
		"/apis/core.oam.dev/v1beta1/namespaces/vela-system/applications/addon-flotilla": "{}",
		"/apis/apps/v1/namespaces/flotilla-system/deployments/flotilla":                 "spec: {template: {spec: {containers: [{args: [--vclusters]}]}}}",
		"/apis/flotilla.oam.dev/v1alpha1/vclusterenvironments":                          "items: [{metadata: {name: shop}}]",
		"/apis/storage.k8s.io/v1/csinodes":                                              "items: [{spec: {drivers: [{name: ebs.csi.aws.com}]}}]",
		"/api/v1/pods":                                                                  "items: [{spec: {containers: [{resources: {requests: {memory: 1Gi}}}]}}]",
		"/api/v1/persistentvolumes":                                                     "{}",
		pathCopier:                                                                      "{}",
		"/api/v1/namespaces/crossplane/pods":                                            "{}",
		"/api/v1/namespaces/crossplane/secrets/flotilla-pull":                           login(password),
		pathSystem + "secrets/flotilla-pull":                                            login(password),

		pathSystem + "pods": `items: [{metadata: {name: probe, labels: {app.kubernetes.io/name: flotilla-probe}}, status: {podIP: 10.0.0.1, conditions: [{type: Ready, status: "True"}]}}]`,
		pathOriginal:        login(password),
		pathLease:           "spec: {holderIdentity: leader, leaseDurationSeconds: 3600, renewTime: " + time.Now().UTC().Format("2006-01-02T15:04:05.000000Z") + "}",
		pathClasses:         `items: [{metadata: {name: gp2, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}, provisioner: kubernetes.io/aws-ebs}]`,
		pathNodes:           "items: [" + nodeA + ", " + nodeB + "]",
		pathPolicy:          "{}",
		pathPolicies:        "items: [{metadata: {namespace: vcluster-shop}}]",
		pathJoins:           "items: []",
		pathSpaces: `items: [{metadata: {name: default}}, {metadata: {name: vcluster-shop, labels: {flotilla.oam.dev/isolated: "true"},
  annotations: {flotilla.oam.dev/network: "{}", flotilla.oam.dev/network-applied: "{}"}}}]`,
		pathSettings: `data:
  parameters: '{"registry": "registry.example.com/platform", "pullSecret": "login", "crossplaneNamespace": "crossplane",
    "nodeSelector": {"pool": "dev"}, "tolerations": [{"key": "dev", "operator": "Exists"}]}'
  network: '[{"pod": "probe", "from": "b", "to": "a", "dnsOverUDP": true, "dnsOverTCP": true, "allowed": true, "denied": false}]'`,
	}
}

func (h fakeHub) examine(t *testing.T) Report {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		text, known := h[r.URL.Path+"?"+r.URL.Query().Get("labelSelector")]
		if !known {
			text, known = h[r.URL.Path]
		}
		body, err := yaml.YAMLToJSON([]byte(text))
		if err != nil {
			t.Errorf("%s: %v", r.URL.Path, err)
		}
		if w.Header().Set("Content-Type", "application/json"); !known {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = w.Write(body)
	}))
	defer server.Close()
	facts, err := Gather(t.Context(), &rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	return Evaluate(facts, "")
}

func TestWhatVClustersNeed(t *testing.T) {
	// An edit replaces text in the response for a path. If old is empty, it removes the response.
	type edit struct{ path, old, replacement string }
	type want struct {
		state    State
		contains string
	}
	oneNode, sameNode := edit{pathNodes, ", " + nodeB, ""}, edit{pathSettings, `"from": "b"`, `"from": "a"`}
	noUDP, unenforced := edit{pathSettings, `UDP": true`, `UDP": false`}, edit{pathSettings, `"denied": false`, `"denied": true`}
	noResponse := edit{pathSettings, "true", "false"}
	open := edit{pathSpaces, `isolated: "true"`, `other: "true"`}
	both := func(w want) map[string]want { return map[string]want{"dns": w, "networkpolicy": w} }
	blocked := func(name string) string {
		return `{metadata: {name: ` + name + `}, status: {conditions: [{type: PodsBlocked, status: "True", reason: Unschedulable, message: no room}]}}`
	}

	for name, c := range map[string]struct {
		edits []edit
		// Every other check must be ok.
		want map[string]want
	}{
		"Healthy":        {nil, map[string]want{"dns": {OK, "from the node b to a"}, "pull-secret": {OK, "logins for registry.example.com"}, "nodes": {OK, "1 of 2"}}},
		"NoDefaultClass": {[]edit{{pathClasses, `"true"`, `"false"`}}, map[string]want{"storage": {Fault, "no default StorageClass"}}},
		"NoDriver":       {[]edit{{pathClasses, "aws-ebs", "gce-pd"}}, map[string]want{"storage": {Fault, "pd.csi.storage.gke.io, which no node has"}}},
		"NoFreeVolume":   {[]edit{{pathClasses, "aws-ebs", "no-provisioner"}}, map[string]want{"storage": {Warning, "no free volume"}}},
		"OwnProvisioner": {[]edit{{pathClasses, "kubernetes.io/aws-ebs", "rancher.io/local-path"}}, map[string]want{"storage": {OK, "only a claim can show"}}},
		"Tainted":        {[]edit{{pathNodes, "key: dev", "key: gpu"}}, map[string]want{"nodes": {Fault, "outside vclusterNodeSelector pool=dev: b; tainted gpu:NoSchedule: a"}}},
		"Cordoned":       {[]edit{{pathNodes, "spec: {", "spec: {unschedulable: true, "}}, map[string]want{"nodes": {Fault, "cordoned: a"}}},
		"LittleMemory":   {[]edit{{pathNodes, "4Gi", "2Gi"}}, map[string]want{"nodes": {Warning, "1024 MiB"}}},
		"NoMemory":       {[]edit{{pathNodes, "4Gi", "1124Mi"}}, map[string]want{"nodes": {Warning, "the most is 100 MiB"}}},
		"NoPullSecret":   {[]edit{{path: pathOriginal}}, map[string]want{"pull-secret": {Fault, "--docker-server=registry.example.com "}}},
		"OpaqueSecret":   {[]edit{{pathOriginal, "kubernetes.io/dockerconfigjson", "Opaque"}}, map[string]want{"pull-secret": {Fault, "is not a"}}},
		"StaleCopy":      {[]edit{{pathOriginal, login(password), login("renewed")}}, map[string]want{"pull-secret": {Fault, "Secret flotilla-system/flotilla-pull is missing, or differs"}}},
		"NoImageForTheCopier": {[]edit{{pathCopier, "{}",
			`items: [{metadata: {namespace: vela-system, name: p}, status: {containerStatuses: [{name: c, image: i, state: {waiting: {reason: ErrImagePull}}}]}}]`}},
			map[string]want{"images": {Fault, "vela-system/p"}}},
		"NoImage": {[]edit{{"/api/v1/namespaces/crossplane/pods", "{}",
			`items: [{metadata: {namespace: crossplane, name: f}, status: {containerStatuses: [{name: c, image: i, state: {waiting: {reason: ErrImagePull, message: 401 Unauthorized}}}]}}]`}},
			map[string]want{"images": {Fault, "crossplane/f; in the first, container c cannot pull image i: it does not exist or access is denied"}}},
		"OneNode":                 {[]edit{oneNode, sameNode}, map[string]want{"dns": {Unchecked, "the hub has one node"}}},
		"AllOnOneNode":            {[]edit{sameNode}, map[string]want{"dns": {Unchecked, "are all on a"}}},
		"UDPBlocked":              {[]edit{noUDP}, map[string]want{"dns": {Fault, "(UDP), which a vCluster's DNS uses, is blocked between the nodes b and a"}}},
		"BlockedInANode":          {[]edit{oneNode, sameNode, noUDP}, map[string]want{"dns": {Fault, "between pods on the node a"}}},
		"FirewallForAll":          {[]edit{noResponse}, map[string]want{"dns": {Fault, "UDP and TCP"}, "networkpolicy": {Unchecked, "does not answer either"}}},
		"OnlyDNSOpened":           {[]edit{{pathSettings, `"allowed": true`, `"allowed": false`}}, map[string]want{"networkpolicy": {Unchecked, "ports 1054 and 1055"}}},
		"ControllerEgressBlocked": {[]edit{noResponse, sameNode}, both(want{Unchecked, "egress"})},
		"ReportOfOldPods":         {[]edit{{pathSettings, `"probe"`, `"gone"`}}, both(want{Unchecked, "not checked yet"})},
		"ProbeIsDown":             {[]edit{{pathSystem + "pods", `"True"`, `"False"`}}, both(want{Unchecked, "no pod of flotilla-probe is ready"})},
		"NoLeader":                {[]edit{{path: pathLease}}, both(want{Unchecked, "lead"})},
		"NoProbePolicy":           {[]edit{{path: pathPolicy}, unenforced}, both(want{Unchecked, "flotilla-probe is missing"})},
		"Unenforced":              {[]edit{unenforced}, map[string]want{"networkpolicy": {Fault, "are not isolated: shop"}}},
		"NotIsolated":             {[]edit{open, unenforced}, map[string]want{"networkpolicy": {Warning, "enforces no"}, "isolation": {Warning, ": shop\nset network: {isolated: true}"}}},
		"Orphan":                  {[]edit{{pathSpaces, "name: default", "name: vcluster-old, labels: {flotilla.oam.dev/vcluster: old}"}}, map[string]want{"isolation": {Warning, ": old\n"}}},
		"NotAppliedYet":           {[]edit{{pathSpaces, `applied: "{}"`, `applied: earlier`}}, map[string]want{"isolation": {Fault, "out of date: shop"}}},
		"PolicyDeleted":           {[]edit{{pathPolicies, "vcluster-shop", "other"}}, map[string]want{"isolation": {Fault, "-n vcluster-shop"}}},
		"Blocked":                 {[]edit{{pathJoins, "[]", "[" + blocked("shop") + ", " + blocked("till") + "]"}}, map[string]want{"vclusters": {Fault, "shop: no room; the same for till"}}},
	} {
		t.Run(name, func(t *testing.T) {
			hub := healthyHub()
			for _, e := range c.edits {
				if !strings.Contains(hub[e.path], e.old) {
					t.Fatalf("%s does not say %q", e.path, e.old)
				}
				if hub[e.path] = strings.ReplaceAll(hub[e.path], e.old, e.replacement); e.old == "" {
					delete(hub, e.path)
				}
			}
			wanted := map[string]want{}
			for _, check := range []string{"images", "pull-secret", "storage", "nodes", "dns", "networkpolicy", "isolation", "publishing", "vclusters"} {
				wanted[check] = want{state: OK}
			}
			maps.Copy(wanted, c.want)
			report := hub.examine(t)
			for check, w := range wanted {
				got := slices.DeleteFunc(slices.Clone(report.Findings), func(f Finding) bool { return f.Check != check })
				if len(got) != 1 || got[0].State != w.state || !strings.Contains(got[0].Message+"\n"+got[0].Fix, w.contains) || (w.state == OK) != (got[0].Fix == "") {
					t.Errorf("%s: want %s, saying %q, with a fix unless it is ok; got %+v", check, w.state, w.contains, got)
				}
			}
			if all, _ := json.Marshal(report); strings.Contains(string(all), password) {
				t.Error("the report has the password")
			}
		})
	}
}

func TestPublishing(t *testing.T) {
	published := func(name, message string, status *v1alpha1.PublishedStatus) (e v1alpha1.VClusterEnvironment) {
		e.Name, e.Spec.Publish, e.Status.Message, e.Status.Published = name, &v1alpha1.PublishSpec{Via: "Gateway"}, message, status
		return e
	}
	environments := []v1alpha1.VClusterEnvironment{
		{},
		published("served", "", &v1alpha1.PublishedStatus{Domain: "served.example.com"}),
		published("waiting", "the hub has no Gateway", nil),
		published("unknown", "", &v1alpha1.PublishedStatus{Domain: "unknown.example.com", Address: "192.0.2.1"}),
		published("offline", "", &v1alpha1.PublishedStatus{Domain: "offline.example.com"}),
	}
	lookups := map[string]error{"unknown.example.com": &net.DNSError{IsNotFound: true}, "offline.example.com": errors.New("timeout")}
	want := []string{
		"warning waiting is not published yet: the hub has no Gateway",
		"warning *.unknown.example.com, the domain of unknown, does not resolve from this machine; add a DNS record *.unknown.example.com that leads to 192.0.2.1",
		"unchecked cannot look up *.offline.example.com",
	}
	got := checkPublishing(fact[[]v1alpha1.VClusterEnvironment]{value: environments}, lookups)
	if !slices.EqualFunc(got, want, func(f Finding, w string) bool {
		return strings.HasPrefix(fmt.Sprintf("%s %s; %s", f.State, f.Message, f.Fix), w)
	}) {
		t.Errorf("want findings that start with %q, got %+v", want, got)
	}
	if got := checkPublishing(fact[[]v1alpha1.VClusterEnvironment]{value: environments[:2]}, lookups); len(got) != 1 || got[0].State != OK {
		t.Errorf("want all to be well with a domain that resolves, got %+v", got)
	}
}
