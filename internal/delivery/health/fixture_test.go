package health

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/kubernetes/scheme"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/yaml"
)

// The tests run at noon. Every container's log in the fake cluster is "fake logs".
const (
	noon    = "2026-01-01T12:00:00Z"
	justNow = "2026-01-01T11:59:58Z"
	earlier = "2026-01-01T11:58:00Z"
	longAgo = "2026-01-01T09:00:00Z"
)

type args struct {
	live string
	// cluster has the other objects. If it is nil, the check must make no request.
	cluster []string
	// forbidden names the resources that the user may not read.
	forbidden []string
}

type cases map[string]struct {
	reason string
	args   args
	want   Result
}

func (all cases) run(t *testing.T) {
	t.Helper()
	now, err := time.Parse(time.RFC3339, noon)
	if err != nil {
		t.Fatal(err)
	}
	for name, tc := range all {
		t.Run(name, func(t *testing.T) {
			cluster := fakeCluster(t, tc.args)
			c := checker{now: now, cluster: func() kubernetes.Interface {
				if tc.args.cluster == nil {
					t.Errorf("%s\nThe check asked for the cluster, which it should not need.", tc.reason)
				}
				return cluster
			}}
			if diff := cmp.Diff(tc.want, c.check(t.Context(), parse(t, tc.args.live))); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func fakeCluster(t *testing.T, a args) *fake.Clientset {
	t.Helper()
	var objects []runtime.Object
	for _, manifest := range a.cluster {
		object, _, err := scheme.Codecs.UniversalDeserializer().Decode([]byte("---\n"+manifest), nil, nil)
		if err != nil {
			t.Fatalf("%v in %s", err, manifest)
		}
		objects = append(objects, object)
	}
	cluster := fake.NewSimpleClientset(objects...)
	cluster.PrependReactor("*", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
		resource := action.GetResource().GroupResource()
		return slices.Contains(a.forbidden, resource.Resource), nil, apierrors.NewForbidden(resource, "", errors.New("no right"))
	})
	return cluster
}

func parse(t *testing.T, manifest string) *unstructured.Unstructured {
	t.Helper()
	var live unstructured.Unstructured
	if err := yaml.Unmarshal([]byte(manifest), &live); err != nil {
		t.Fatalf("%v in %s", err, manifest)
	}
	return &live
}

// object returns the manifest of shop/web at generation 2, applied at the time
// earlier. The kind starts with the API version.
func object(kind, fields string) string {
	apiVersion, kind, _ := strings.Cut(kind, " ")
	return fmt.Sprintf(`{apiVersion: %s, kind: %s, metadata: {name: web, namespace: shop, uid: web, generation: 2,
		annotations: {deprecated.daemonset.template.generation: new},
		managedFields: [{manager: flotilla, time: %q}, {manager: controller, subresource: status, time: %q}]}, %s}`,
		apiVersion, kind, earlier, noon, fields)
}

func withMetadata(manifest, fields string) string {
	return strings.Replace(manifest, "metadata: {", "metadata: {"+fields+", ", 1)
}

func terminating(manifest string) string {
	return withMetadata(manifest, "deletionTimestamp: "+justNow)
}

// podOf returns a pod whose owner has the given UID. Every label that identifies a template has the value revision.
func podOf(owner, revision, status string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: web-%[2]s, namespace: shop, creationTimestamp: %[4]q,
		ownerReferences: [{uid: %[1]s, controller: true}],
		labels: {app: web, controller-revision-hash: %[2]s, pod-template-generation: %[2]s, serving.knative.dev/revision: %[2]s, serving.knative.dev/service: web}},
		spec: {containers: [{name: app, envFrom: [{secretRef: {name: database}}]}]}, status: {%[3]s}}`, owner, revision, status, longAgo)
}

func container(fields string) string {
	return `containerStatuses: [{name: app, image: "shop/web:2", ` + fields + `}]`
}

func crashing(restarts int) string {
	return container(fmt.Sprintf(`restartCount: %d, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1}}`, restarts))
}

func stuck(reason, message string) string {
	return container(fmt.Sprintf(`state: {waiting: {reason: %s, message: %q}}`, reason, message))
}

func event(at, message string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Event, metadata: {name: event, namespace: shop},
		involvedObject: {fieldPath: "spec.containers{app}"}, lastTimestamp: %q, message: %q}`, at, message)
}

const (
	selector = "selector: {matchLabels: {app: web}}"

	insecurePod = `pods "web-x7k2p" is forbidden: violates PodSecurity "baseline:latest": host namespaces (hostPID=true)`
	quotaFull   = `pods "web-x7k2p" is forbidden: exceeded quota: compute, requested: cpu=500m,pods=1, used: cpu=1,pods=2, limited: cpu=1,pods=2`
	noSuchImage = `rpc error: code = NotFound desc = failed to pull and unpack image "docker.io/shop/web:2": failed to resolve reference "docker.io/shop/web:2": docker.io/shop/web:2: not found`
)

var (
	inCrashLoop        = failed("container app is in a crash loop (exit code 1): fake logs")
	beingRestarted     = waiting("container app exited (exit code 1), and is being restarted")
	imageMissing       = failed("container app cannot pull image shop/web:2: it does not exist; check its name and tag")
	permanentlyRefused = failed(`its pods are refused: violates PodSecurity "baseline:latest": host namespaces (hostPID=true)`)
)
