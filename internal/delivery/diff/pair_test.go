package diff

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
)

func parse(t *testing.T, text string) map[string]any {
	t.Helper()
	var object map[string]any
	if err := kyaml.Unmarshal([]byte("---\n{"+text+"}"), &object); err != nil {
		t.Fatal(err)
	}
	return object
}

func TestLiveObjects(t *testing.T) {
	ours := func(fields string) string {
		return "{manager: flotilla, operation: Apply, fieldsV1: {" + fields + "}},"
	}
	edited := func(fields string) string {
		return "{manager: kubectl-edit, operation: Update, fieldsV1: {" + fields + "}},"
	}
	scaled := func(by string) string {
		return "{manager: " + by + `, operation: Update, subresource: scale, fieldsV1: {"f:spec": {"f:replicas": {}}}},`
	}
	once := func(when velav1alpha1.ApplyOnceAffectStrategy) delivery.Rules {
		return delivery.Rules{ApplyOnce: &velav1alpha1.ApplyOnceStrategy{Path: []string{"data.a"}, ApplyOnceAffectStrategy: when}}
	}
	const web = `'k:{"name":"web"}': {".": {}, "f:name": {}, "f:image": {}}`
	cases := map[string]struct {
		reason, planned, live, managers string
		// recorded is the same as planned unless it is given.
		recorded string
		rules    delivery.Rules
		want     []string
	}{
		"Defaults": {
			reason: "Only the fields that are ours count.", planned: "spec: {a: 1, gone: null}, status: {}",
			live: "spec: {a: 1, b: 2}, status: {c: 3}", managers: ours(`"f:spec": {"f:a": {}}`),
		},
		"Drift": {
			reason: "A planned field counts, whoever owns it now.", planned: "data: {a: x, b: x}", live: "data: {a: edited, theirs: z}",
			managers: ours(`"f:type": {}`) + edited(`"f:data": {"f:a": {}, "f:theirs": {}}`), want: []string{`changed data.a "edited" "x"`, `added data.b null "x"`},
		},
		"Dropped": {
			reason: "What we own goes, though the record has moved on.", planned: "data: {a: x}", live: "data: {a: x, b: old}",
			managers: ours(`"f:data": {"f:a": {}, "f:b": {}}`), want: []string{`removed data.b "old" null`},
		},
		"Ceded": {
			reason: "A dropped field that another client owns stays.", planned: "data: {a: x}", recorded: "data: {a: x, b: old}", live: "data: {a: x, b: new}",
			managers: ours(`"f:data": {"f:a": {}}`) + edited(`"f:data": {"f:b": {}}`),
		},
		"Atomic": {
			reason:  "Inside a value that is owned whole, the record tells a dropped field from a default.",
			planned: "ports: [{port: 80}]", recorded: "ports: [{port: 80, endPort: 90}, {port: 443}]",
			live: "ports: [{port: 80, endPort: 90, protocol: TCP}, {port: 443, protocol: TCP}]", managers: ours(`"f:ports": {}`),
			want: []string{"removed ports[0].endPort 90 null", `removed ports[1] {"port":443} null`},
		},
		"Arguments": {
			reason: "An item that was added to a list that nobody can share is drift.", planned: "args: [a]", live: "args: [a, b]",
			managers: ours(`"f:type": {}`) + edited(`"f:args": {}`), want: []string{`changed args ["a","b"] ["a"]`},
		},
		"Sidecar": {
			reason: "Others' items are theirs.", planned: "containers: [{name: web, image: w}]", live: "containers: [{name: mesh, image: m}, {name: web, image: w, tty: true}]",
			managers: ours(`"f:containers": {` + web + "}"),
		},
		"DroppedItem": {
			reason: "Our own item goes.", planned: "containers: []", live: "containers: [{name: web, image: w, tty: true}]",
			managers: ours(`"f:containers": {` + web + "}"), want: []string{`removed containers[name=web] {"image":"w","name":"web"} null`},
		},
		"DefaultKey": {
			reason: "The plan need not give every key of an item.", planned: "ports: [{port: 53}, {port: 53, protocol: UDP}]",
			live:     "ports: [{port: 53, protocol: TCP}, {port: 53, protocol: UDP}]",
			managers: ours(`"f:ports": {'k:{"port":53,"protocol":"TCP"}': {"f:port": {}}, 'k:{"port":53,"protocol":"UDP"}': {"f:port": {}, "f:protocol": {}}}`),
		},
		"Quantities": {
			reason: "Only a quantity may be written otherwise.", planned: `limits: {cpu: 0.5, memory: 1024Mi, pods: 2}, data: {v: "1.0"}`,
			live: `limits: {cpu: 500m, memory: 1Gi, pods: "3"}, data: {v: "1"}`, want: []string{`changed data.v "1" "1.0"`, `changed limits.pods "3" 2`},
		},
		"Zeros": {
			reason: "A server leaves out or fills in what is empty.", planned: `spec: {hostIPC: false, type: "", env: [], resources: {}}`,
			live: "spec: {type: ClusterIP}", managers: ours(`"f:spec": {"f:hostIPC": {}, "f:type": {}, "f:resources": {}}`),
		},
		"ZerosThatCount": {
			reason: "One that is new, or that a client has changed, is a difference.", planned: "spec: {automount: false, replicas: 0, surge: 0}", recorded: "spec: {replicas: 0, surge: 2}",
			live: "spec: {replicas: 3, surge: 2}", managers: ours(`"f:spec": {"f:surge": {}}`) + scaled("kubectl"),
			want: []string{"added spec.automount null false", "changed spec.replicas 3 0", "changed spec.surge 2 0"},
		},
		"Autoscaled": {reason: "The replicas are the autoscaler's.", planned: "spec: {replicas: 1}", live: "spec: {replicas: 3}", managers: scaled("kube-controller-manager")},
		"Secret": {
			reason: "Text is compared with what is stored, and masked.", planned: "apiVersion: v1, kind: Secret, stringData: {same: a, other: b}",
			live: "apiVersion: v1, kind: Secret, data: {same: YQ==, other: YQ==}", want: []string{`changed data.other "` + Masked + `" "` + Masked + `"`},
		},
		"ReadOnly":  {reason: "It is never written.", planned: "data: {a: x}", live: "data: {a: z}", rules: delivery.Rules{ReadOnly: true}},
		"ApplyOnce": {reason: "Its drift is meant.", planned: "data: {a: x}", live: "data: {a: z}", rules: once(velav1alpha1.ApplyOnceStrategyOnAppStateKeep)},
		"ApplyOnceEdited": {
			reason: "An update does write it.", planned: "data: {a: x}", recorded: "data: {a: w}", live: "data: {a: z}",
			rules: once(velav1alpha1.ApplyOnceStrategyOnAppStateKeep), want: []string{`changed data.a "z" "x"`},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			recordOf := func(text string) *record {
				return &record{objectItem(parse(t, text+", metadata: {name: it}"), false), v1alpha1.InventoryObject{Digest: text}, tc.rules}
			}
			// The ownership labels are never a difference.
			const marked = `{manager: flotilla, operation: Apply, fieldsV1: {"f:metadata": {"f:labels": {"f:app.oam.dev/name": {}}}}},`
			live := parse(t, tc.live+", metadata: {name: it, labels: {app.oam.dev/name: shop}, managedFields: ["+marked+tc.managers+"]}")
			p := pair{recordOf(tc.planned), recordOf(tc.planned), &unstructured.Unstructured{Object: live}}
			if tc.recorded != "" {
				p.recorded = recordOf(tc.recorded)
			}
			has, wants := p.sides(&v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Name: "shop"}})
			got := lines(Compare(State{"a": {{Content: has}}}, State{"a": {{Content: wants}}}))
			if len(got) > 0 {
				got = got[1:]
			}
			if d := cmp.Diff(tc.want, got); d != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, d)
			}
		})
	}
}
