package health

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/kubernetes"
)

func TestCheckNamesTheObject(t *testing.T) {
	for live, want := range map[string]Result{
		object("v1 ConfigMap", "data: {}"):                                       {},
		terminating(object("v1 ConfigMap", "data: {}")):                          waiting("ConfigMap shop/web: it is being deleted"),
		terminating(`{apiVersion: v1, kind: Namespace, metadata: {name: shop}}`): waiting("Namespace shop: it is being deleted"),
	} {
		if diff := cmp.Diff(want, Check(t.Context(), nil, parse(t, live))); diff != "" {
			t.Errorf("%s\n-want, +got:\n%s", live, diff)
		}
	}
}

func TestCheckBuildsOneClient(t *testing.T) {
	built := 0
	cluster := func() kubernetes.Interface {
		built++
		return fakeCluster(t, args{cluster: []string{replicaSet("new", ""), podOf("new", "new", crashing(3))}})
	}
	got := Check(t.Context(), cluster, parse(t, deployment("", unavailable)))
	if want := failed("Deployment shop/web: %s", inCrashLoop.Message); got != want || built != 1 {
		t.Errorf("got %v with %d clients, want %v with one", got, built, want)
	}
}

func TestALongMessageBecomesOneShortLine(t *testing.T) {
	got := waiting("%s", strings.Repeat("größer\n", 200)).about(parse(t, object("v1 Pod", "spec: {}"))).Message
	if len(got) > maxMessageBytes || !utf8.ValidString(got) || !strings.HasPrefix(got, "Pod shop/web: größer größer") {
		t.Errorf("got %d bytes: %q", len(got), got)
	}
}

func TestAnyKind(t *testing.T) {
	custom := func(status string) args { return args{live: object("example.com/v1 Database", "status: {"+status+"}")} }
	annotated := func(annotation string) string {
		return `{apiVersion: batch/v1, kind: Job, metadata: {name: web, annotations: {` + annotation + `}}, spec: {` + selector + `}}`
	}
	cases{
		"Ignored":           {"The annotation exempts an object.", args{live: annotated("flotilla.oam.dev/health: ignore")}, Result{}},
		"OtherValue":        {"No other value does.", args{live: annotated("flotilla.oam.dev/health: check"), cluster: []string{}}, waiting("it has not completed yet")},
		"IgnoredByKubeVela": {"KubeVela's annotation does, with any value.", args{live: annotated(`app.oam.dev/disable-health-check: ""`)}, Result{}},
		"IgnoredAndDeleted": {"An object that is going away is not deployed.", args{live: terminating(annotated("flotilla.oam.dev/health: ignore"))}, waiting("it is being deleted")},
		"NoConditions":      {"Many kinds have no status.", custom(""), Result{}},
		"Ready":             {"Ready is the usual condition.", custom(`conditions: [{type: Ready, status: "True"}]`), Result{}},
		"NotReady":          {"Its message is the cause.", custom(`conditions: [{type: Ready, status: "False", message: no disk}]`), waiting("no disk")},
		"Unknown":           {"Without a message, the reason is used.", custom(`conditions: [{type: Ready, status: Unknown, reason: Creating}]`), waiting("Ready is Unknown: Creating")},
		"ReadyBefore":       {"That was the previous spec.", custom(`conditions: [{type: Ready, status: "True", observedGeneration: 1}]`), notObserved},
		"Stalled":           {"Its controller has given up.", custom(`conditions: [{type: Stalled, status: "True", message: no such chart}]`), failed("no such chart")},
		"TextGeneration":    {"An odd status must not block for ever.", custom(`observedGeneration: "2"`), Result{}},
		"Autoscaler":        {"It may never have metrics.", args{live: object("autoscaling/v2 HorizontalPodAutoscaler", `status: {observedGeneration: 1, conditions: [{type: ScalingActive, status: "False"}]}`)}, Result{}},
		"DisruptionBudget":  {"It may never allow a disruption.", args{live: object("policy/v1 PodDisruptionBudget", "status: {observedGeneration: 0}")}, Result{}},
		"Ingress":           {"It may never get an address.", args{live: object("networking.k8s.io/v1 Ingress", "status: {loadBalancer: {}}")}, Result{}},
		"LoadBalancer":      {"It may never get an address.", args{live: object("v1 Service", "spec: {type: LoadBalancer, clusterIP: 10.0.0.1}")}, Result{}},
	}.run(t)
}

func TestClaim(t *testing.T) {
	pending := object("v1 PersistentVolumeClaim", "spec: {storageClassName: fast}, status: {phase: Pending}")
	class := func(mode string) []string {
		return []string{"{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, volumeBindingMode: " + mode + "}"}
	}
	unprovided := waiting("it is not bound, because StorageClass fast has not provided a volume yet")
	cases{
		"Bound":         {"It has its volume.", args{live: strings.Replace(pending, "Pending", "Bound", 1)}, Result{}},
		"Lost":          {"Its data is gone.", args{live: object("v1 PersistentVolumeClaim", "spec: {volumeName: disk}, status: {phase: Lost}")}, failed("its volume disk is lost")},
		"NoClass":       {"Nothing is due to provide a volume.", args{live: object("v1 PersistentVolumeClaim", "status: {phase: Pending}")}, Result{}},
		"FirstConsumer": {"Its pod may come later.", args{live: pending, cluster: class("WaitForFirstConsumer")}, Result{}},
		"ConsumerCame":  {"Now it waits for its volume.", args{live: strings.Replace(pending, "annotations: {", "annotations: {"+annotationSelectedNode+": node, ", 1), cluster: class("WaitForFirstConsumer")}, unprovided},
		"Immediate":     {"It should be bound.", args{live: pending, cluster: class("Immediate")}, unprovided},
		"MissingClass":  {"The class may come later.", args{live: pending, cluster: []string{}}, waiting("it is not bound, because StorageClass fast does not exist")},
		"Forbidden":     {"Tenants seldom may read classes.", args{live: pending, cluster: class("Immediate"), forbidden: []string{"storageclasses"}}, Result{}},
	}.run(t)
}
