package doctor

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"

	"github.com/flotilla-oam/flotilla"
)

var (
	noon      = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	forbidden = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no"))
)

func deployment(wanted, ready int32, args ...string) (d appsv1.Deployment) {
	d.Spec.Replicas, d.Status.ReadyReplicas, d.Spec.Template.Spec.Containers = &wanted, ready, []corev1.Container{{Args: args}}
	return d
}

func lease(holder string, age time.Duration) (f fact[coordinationv1.Lease]) {
	f.value.Spec = coordinationv1.LeaseSpec{HolderIdentity: &holder, RenewTime: new(metav1.NewMicroTime(noon.Add(-age))), LeaseDurationSeconds: new(int32(15))}
	return f
}

// The operations suite tests the checks on a real hub. These are the cases that a lab cannot produce.
func TestChecks(t *testing.T) {
	authenticating := fact[[]appsv1.Deployment]{value: []appsv1.Deployment{deployment(1, 1, "--feature-gates=A=false, AuthenticateApplication= true")}}
	controller := func(args ...string) fact[appsv1.Deployment] {
		return fact[appsv1.Deployment]{value: deployment(2, 2, args...)}
	}
	denied := errors.New(`admission webhook "x" denied the request: builtin package "ext/flotilla" undefined`)
	for name, c := range map[string]struct {
		got      Finding
		state    State
		contains string
	}{
		"OldKubernetes":      {checkKubernetes(version.Info{GitVersion: "v1.29.9"}), Fault, "too old"},
		"VendorsSuffix":      {checkKubernetes(version.Info{GitVersion: "v1.30.0-eks-036c24b"}), OK, "v1.30.0-eks"},
		"PinnedImage":        {checkVersion("KubeVela", tagOf("example.com:5000/vela-core:v1.11.2@sha256:ab"), oldestKubeVela), OK, "v1.11.2"},
		"DigestAlone":        {checkVersion("KubeVela", tagOf("example.com:5000/vela-core@sha256:12"), oldestKubeVela), Unchecked, "not a version"},
		"OtherRelease":       {checkRelease("v0.2.0", "0.3.0"), Warning, "0.2.0, but this CLI is 0.3.0"},
		"OneReplicaDown":     {checkDeployment(deployment(2, 1)), Warning, "1 of 2"},
		"AllReplicasDown":    {checkDeployment(deployment(2, 0)), Fault, "0 of 2"},
		"Leader":             {checkLeader(lease("pod_1234", 14*time.Second), noon), OK, "pod leads"},
		"LeaseExpired":       {checkLeader(lease("pod_1234", 16*time.Second), noon), Fault, "16s ago"},
		"LeaseReleased":      {checkLeader(lease("", 0), noon), Fault, "no replica leads"},
		"Firewall":           {checkProvider(apierrors.NewTimeoutError("", 0)), Unchecked, "NetworkPolicy"},
		"NoWebhook":          {checkPackage(cuexFacts{}), Unchecked, "did not validate"},
		"UnknownUsers":       {checkPackage(cuexFacts{ours: denied, users: fact[[]string]{err: forbidden}}), Unchecked, "has not loaded"},
		"BareFlag":           {checkAuthentication(authenticating, controller("--impersonate-users")), OK, "so is"},
		"LastOccurrenceWins": {checkAuthentication(authenticating, controller("--impersonate-users", "--impersonate-users=false")), Fault, "is off"},
		"HubFails":           {checkDefinitions(fact[[]string]{err: errors.New("etcd is away")}), Fault, "etcd is away"},
		"HiddenCrossplane":   {crossplaneFacts{core: fact[[]appsv1.Deployment]{err: forbidden}}.checkCore(), Unchecked, "you may not"},
		"NoCrossplane":       {crossplaneFacts{}.checkCore(), Fault, "app=crossplane"},
	} {
		if c.got.State != c.state || !strings.Contains(c.got.Message, c.contains) || (c.state == OK) != (c.got.Fix == "") {
			t.Errorf("%s: want %s, saying %q, with a fix unless it is ok; got %+v", name, c.state, c.contains, c.got)
		}
	}
}

func TestClustersWithTheSameProblemShareAFinding(t *testing.T) {
	in := func(d time.Duration) *metav1.Time { return new(metav1.NewTime(noon.Add(d))) }
	const day = 24 * time.Hour
	var got []string
	for _, f := range checkClusters(fleetFacts{clusters: []cluster{
		{"a", reachable, nil}, {"b", reachable, in(31 * day)}, {"c", reachable, in(9 * day)}, {"d", noResponse, in(2 * day)},
		{"e", credentialsRejected, in(-day)}, {"f", noResponse, in(-day)}, {"g", credentialsRejected, nil}, {"h", notProbed, nil},
	}}, noon) {
		got = append(got, string(f.State)+" "+f.Message)
	}
	want := []string{
		"ok 3 of 8 are reachable, and accept their credentials",
		"unchecked not checked before the timeout: h",
		"fault credentials refused: g",
		"fault no answer in 5s: d, f",
		"fault credentials expired: e, f",
		"warning credentials expire soon, the first on 2026-01-03: c, d",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestTheOldestVersionsMatchTheAddonsMetadata(t *testing.T) {
	for _, want := range []string{`vela: ">=` + oldestKubeVela.String() + `"`, `kubernetes: ">=` + oldestKubernetes.String() + `"`} {
		if !strings.Contains(string(flotilla.Metadata), want) {
			t.Errorf("metadata.yaml does not say %s", want)
		}
	}
}

func TestTheTimeComesFromTheHub(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Date", noon.Format(http.TimeFormat))
		_, _ = w.Write([]byte("{}"))
	}))
	defer server.Close()
	f, err := Gather(t.Context(), &rest.Config{Host: server.URL})
	if err != nil || f.now.Sub(noon).Abs() > time.Minute {
		t.Errorf("want %s, got %s and error %v", noon, f.now, err)
	}
}
