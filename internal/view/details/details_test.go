package details

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/delivery/diff"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/hubtest"
	"github.com/flotilla-oam/flotilla/internal/view/viewtest"
)

const (
	clusters = `clusters: [{name: eu, labels: {cluster.open-cluster-management.io/clusterset: prod}}]`
	// Every password starts with this.
	password = "hunter2-password"
)

var (
	shop = client.ObjectKey{Namespace: "default", Name: "shop"}
	// asViewer refuses what the ClusterRole flotilla-viewer does not allow.
	asViewer = hubtest.Fail(http.StatusForbidden, func(r hubtest.Request) bool {
		return r.Cluster != "" || hubtest.For("secrets", "applicationrevisions", "resourcetrackers", "deployments")(r)
	})
)

// revision has a ConfigMap and a Secret whose values end in its number, and any further components.
func revision(t *testing.T, n int, more ...string) *v1beta1.ApplicationRevision {
	r := sourcetest.Revision(t, fmt.Sprintf(`components:
- name: web
  type: k8s-objects
  properties:
    objects:
    - {apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {version: "%d", size: small}}
    - {apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: %s-%[1]d}}
    - {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}
    - {apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: main, image: web}]}}
%[3]s
policies:
- {name: where, type: clusterset-topology, properties: {clusterSets: [prod]}}
- name: sizes
  type: clusterset-override
  properties:
    clusterSetOverrides:
    - clusterSetName: prod
      manifestOverrides:
      - {resourceIdentifier: {kind: ConfigMap, name: web}, override: {mergePatch: {data: {size: large}}}}
      - {resourceIdentifier: {kind: Secret, name: db}, override: {mergePatch: {stringData: {other: %[2]s-other}}}}
workflow: {steps: [{name: deploy, type: clusterset-deploy, properties: {policies: [where, sizes]}}]}`, n, password, strings.Join(more, "\n")))
	r.Name = fmt.Sprintf("shop-v%d", n)
	for _, definition := range r.Spec.ComponentDefinitions {
		definition.Namespace = oam.SystemDefinitionNamespace
	}
	return r
}

func inventoryOf(t *testing.T, r *v1beta1.ApplicationRevision) *v1alpha1.ClusterInventory {
	outcomes, problems := plan.AllSteps(t.Context(), r, sourcetest.Fleet(t, clusters))
	encoder, err := delivery.NewEncoder(&r.Spec.Application, delivery.NewKey())
	if len(problems) > 0 || err != nil {
		t.Fatal(problems, err)
	}
	component, err := encoder.Component(outcomes[0].Parts[0])
	if err != nil {
		t.Fatal(err)
	}
	component.Revision, component.Step = r.Name, "deploy"
	return &v1alpha1.ClusterInventory{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: v1alpha1.NameForCluster("shop", "eu"), Labels: map[string]string{v1alpha1.LabelApplication: "shop"}},
		Spec:       v1alpha1.ClusterInventorySpec{Application: "shop", Cluster: "eu", Components: []v1alpha1.InventoryComponent{component}},
	}
}

// hubAt returns a hub whose Application is at a revision, which is its nth.
func hubAt(t *testing.T, n int, latest *v1beta1.ApplicationRevision, objects ...client.Object) (*hubtest.Hub, *Reader) {
	app := latest.Spec.Application.DeepCopy()
	app.Status.LatestRevision = &common.Revision{Name: latest.Name, Revision: int64(n)}
	joined := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: fleet.SecretNamespace, Name: "eu", Labels: map[string]string{fleet.LabelCredentialType: "X509", v1alpha1.LabelClusterSet: "prod"}},
		Data:       map[string][]byte{"endpoint": []byte("https://eu.example.com"), "token": []byte(password)},
	}
	definitions := latest.Spec.ComponentDefinitions
	hub := hubtest.New(t, append(objects, app, latest, joined, hubtest.PublishedFleet(t, clusters), definitions["k8s-objects"], definitions["helmchart"])...)
	reader := New(func() *rest.Config { return hub.Config })
	reader.readTimeout, reader.planTimeout = 5*time.Minute, 5*time.Minute
	return hub, reader
}

func expectNoPassword(t *testing.T, shown any) {
	t.Helper()
	if text := diff.Text(shown); strings.Contains(text, password) {
		t.Errorf("a Secret's value is shown: %s", text)
	}
}

func expectProblem(t *testing.T, got *view.Problem, reason view.ProblemReason, saying string) {
	t.Helper()
	if got == nil || got.Reason != reason || !strings.Contains(got.Message, saying) || (got.Right != "") != (reason == view.ProblemForbidden) {
		t.Errorf("want %s with %q, got %#v", reason, saying, got)
	}
}

func describe(c Changes) []string {
	lines := []string{c.From + " to " + c.To}
	for _, o := range c.Objects {
		line := fmt.Sprint(o.Action, " ", o.Kind)
		for _, f := range o.Fields {
			line += fmt.Sprintf(" %s: %v to %v", f.Path, f.Old, f.New)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestChanges(t *testing.T) {
	v1, v2 := revision(t, 1), revision(t, 2)
	edit := []string{"shop-v1 to shop-v2", "changed ConfigMap data.version: 1 to 2", fmt.Sprintf("changed Secret stringData.password: %s to %[1]s", diff.Masked)}
	for name, c := range map[string]struct {
		reason  string
		latest  int
		objects []client.Object
		rules   []hubtest.Rule
		want    []string
	}{
		"Waiting": {"A viewer sees what an approval would change.", 2, []client.Object{inventoryOf(t, v1)}, []hubtest.Rule{asViewer}, edit},
		"Done":    {"The revision before comes from KubeVela.", 2, []client.Object{inventoryOf(t, v2), v1}, nil, edit},
		"First": {
			"The first revision adds everything.", 1, []client.Object{inventoryOf(t, v1)}, []hubtest.Rule{asViewer},
			[]string{" to shop-v1", "added ConfigMap", "added Secret", "added Service", "added Pod"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			hub, reader := hubAt(t, c.latest, revision(t, c.latest), c.objects...)
			hub.SetRules(c.rules...)
			got := reader.Changes(t.Context(), shop, "eu")
			if d := cmp.Diff(c.want, describe(got)); d != "" || got.Problem != nil {
				t.Errorf("%s\nproblem: %v\n-want +got:\n%s", c.reason, got.Problem, d)
			}
			expectNoPassword(t, got)
		})
	}
}

func TestChangesThatCannotBeKnown(t *testing.T) {
	v2 := revision(t, 2)
	hub, reader := hubAt(t, 2, v2, inventoryOf(t, v2))
	expectProblem(t, reader.Changes(t.Context(), shop, "eu").Problem, view.ProblemNotFound, "flotilla rollback shop --to shop-v1 --dry-run -n default")
	expectProblem(t, reader.Changes(t.Context(), client.ObjectKey{Namespace: "default", Name: "gone"}, "eu").Problem, view.ProblemNotFound, `no Application "gone"`)
	hub.SetRules(asViewer)
	expectProblem(t, reader.Changes(t.Context(), shop, "eu").Problem, view.ProblemForbidden, `get on applicationrevisions.core.oam.dev in namespace "default"`)

	edited := revision(t, 3).Spec.Application
	edited.Generation, edited.Status.LatestRevision = 1, &common.Revision{Name: "shop-v2", Revision: 2}
	hub.Put(&edited)
	expectProblem(t, reader.Changes(t.Context(), shop, "eu").Problem, view.ProblemUnavailable, "has not made a revision")
}

func TestAViewerSeesWhichComponentsHaveChangedButNoEarlierValue(t *testing.T) {
	began := time.Unix(1e9, 0)
	inventory, rollout := inventoryOf(t, revision(t, 2)), viewtest.Rollout("deploy", "shop-v2", v1alpha1.ReasonHealthy)
	inventory.Spec.Components[0].ChangedAt = new(metav1.NewMicroTime(began.Add(time.Second)))
	inventory.Spec.Components = append(inventory.Spec.Components,
		v1alpha1.InventoryComponent{Name: "untouched", Revision: "shop-v2", ChangedAt: new(metav1.NewMicroTime(began.Add(-time.Second)))})
	rollout.Labels = map[string]string{v1alpha1.LabelApplication: "shop"}
	rollout.Status.History = []v1alpha1.RevisionRecord{
		{Revision: "shop-v1", Outcome: v1alpha1.OutcomeCompleted},
		{Revision: "shop-v2", Outcome: v1alpha1.OutcomeCompleted, StartedAt: metav1.NewTime(began)},
	}
	hub, reader := hubAt(t, 2, revision(t, 2), inventory, &rollout, revision(t, 1))
	hub.SetRules(asViewer)
	got := reader.Changes(t.Context(), shop, "eu")
	expectProblem(t, got.Problem, view.ProblemForbidden, "get on applicationrevisions")
	if want := "the components that shop-v2 has added or changed on this cluster are: web"; !slices.Contains(got.Notes, want) || len(got.Objects) > 0 {
		t.Errorf("want only the note %q, got %+v", want, got)
	}
}

func TestAViewerSeesWhatALaterStepWouldStillChange(t *testing.T) {
	inventory := inventoryOf(t, revision(t, 1))
	inventory.Spec.Components = append(inventory.Spec.Components, v1alpha1.InventoryComponent{Name: "first", Revision: "shop-v2"})
	hub, reader := hubAt(t, 2, revision(t, 2), inventory)
	hub.SetRules(asViewer)
	got := reader.Changes(t.Context(), shop, "eu")
	if got.Problem != nil || got.From != "shop-v1" || len(got.Objects) != 2 || !strings.Contains(fmt.Sprint(got.Notes), "get on applicationrevisions") {
		t.Errorf("want the changes that remain, and the right for the rest, got %+v", got)
	}
}

func TestChangesSayWhatChangedInAChart(t *testing.T) {
	chart := func(n int) string {
		return fmt.Sprintf(`- {name: db, type: helmchart, properties: {chart: {source: db, repoURL: "https://charts.invalid", version: %d.0.0}, values: {password: %s-%[1]d}}}`, n, password)
	}
	_, reader := hubAt(t, 2, revision(t, 2, chart(2)), inventoryOf(t, revision(t, 2)), revision(t, 1, chart(1)))
	got := reader.Changes(t.Context(), shop, "eu")
	if want := `component "db" are: chart (from version 1.0.0 to 2.0.0), values`; got.Problem != nil || !strings.Contains(fmt.Sprint(got.Notes), want) {
		t.Errorf("want a note with %s, got %+v", want, got)
	}
	expectNoPassword(t, got)
}

func TestAChangeToAChartAloneIsNotReportedAsNoChange(t *testing.T) {
	chart := `- {name: db, type: helmchart, properties: {chart: {source: db, repoURL: "https://charts.invalid", version: 1.0.0}}}`
	latest := revision(t, 1, chart)
	latest.Name = "shop-v2"
	_, reader := hubAt(t, 2, latest, inventoryOf(t, revision(t, 1)))
	expectProblem(t, reader.Changes(t.Context(), shop, "eu").Problem, view.ProblemUnavailable, "the difference is not known")
}

func TestExplainSaysThatTheClusterHasAnotherRevision(t *testing.T) {
	for reason, want := range map[string]string{
		v1alpha1.ReasonAwaitingApproval: "[these are the rules of shop-v2, but this cluster runs shop-v1, whose rules may differ]",
		v1alpha1.ReasonHealthy:          "[]",
	} {
		rollout := viewtest.Rollout("deploy", "shop-v2", reason, viewtest.Cluster("eu", "all", reason, ""))
		rollout.Labels = map[string]string{v1alpha1.LabelApplication: "shop"}
		_, reader := hubAt(t, 2, revision(t, 2), &rollout)
		if got := reader.Explain(t.Context(), shop, "eu"); got.Problem != nil || fmt.Sprint(got.Notes) != want {
			t.Errorf("want the notes %s, got %v and %v", want, got.Notes, got.Problem)
		}
	}
}

func TestExplainForAViewer(t *testing.T) {
	hub, reader := hubAt(t, 1, revision(t, 1))
	hub.SetRules(asViewer)
	got := reader.Explain(t.Context(), shop, "eu")
	if got.Problem != nil || len(got.Objects) != 2 {
		t.Fatalf("want the ConfigMap and the Secret, got %+v", got)
	}
	if f := got.Objects[0].Fields[0]; f.Path != "data.size" || f.Base != "small" || f.Writes[0].Value != "large" || f.Writes[0].Policy != "sizes" {
		t.Errorf("want the rule that set the size, got %+v", f)
	}
	expectNoPassword(t, got)

	hub.SetRules(hubtest.Fail(http.StatusForbidden, hubtest.For("secrets", "configmaps")))
	expectProblem(t, reader.Explain(t.Context(), shop, "eu").Problem, view.ProblemForbidden, "flotilla-viewer")
}

func TestNoChartIsFetched(t *testing.T) {
	repository := hubtest.New(t)
	repository.SetRules(func(_ http.ResponseWriter, r hubtest.Request) bool {
		t.Errorf("the chart's repository was asked for %s", r.HTTP.URL)
		return false
	})
	chart := fmt.Sprintf(`- {name: db, type: helmchart, properties: {chart: {source: db, repoURL: %q, version: 1.0.0}, values: {password: %s}}}`, repository.Config.Host, password)
	_, reader := hubAt(t, 2, revision(t, 2, chart), inventoryOf(t, revision(t, 1)))
	changes, explained := reader.Changes(t.Context(), shop, "eu"), reader.Explain(t.Context(), shop, "eu")
	if changes.Problem != nil || len(changes.Objects) != 2 || !strings.Contains(fmt.Sprint(changes.Notes), `component "db" are not compared`) {
		t.Errorf("want the other component's changes and a note, got %+v", changes)
	}
	if explained.Problem != nil || !strings.Contains(fmt.Sprint(explained.Notes), `component "db" are not explained`) {
		t.Errorf("want a note, got %+v", explained)
	}
	expectNoPassword(t, []any{changes, explained})
}

// runningHub has a Service, and a pod that has restarted and prints its password.
func runningHub(t *testing.T) (*hubtest.Hub, *Reader, hubtest.Rule) {
	named := metav1.ObjectMeta{Namespace: "default", Name: "web"}
	pod := &corev1.Pod{ObjectMeta: named}
	pod.Spec.Containers = []corev1.Container{{Name: "main", EnvFrom: []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "web"}}}}}}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "main", RestartCount: 1, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}}
	v1 := revision(t, 1)
	hub, reader := hubAt(t, 1, v1, inventoryOf(t, v1), pod, &corev1.Secret{ObjectMeta: named, Data: map[string][]byte{"password": []byte(password)}},
		&corev1.Service{ObjectMeta: named, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}}})
	logs := func(w http.ResponseWriter, r hubtest.Request) bool {
		if r.Subresource == "log" {
			_, _ = fmt.Fprintf(w, "\x1b[31mprevious=%s\x1b[0m\nlogin with %s failed\n", r.HTTP.URL.Query().Get("previous"), password)
		}
		return r.Subresource == "log"
	}
	hub.SetRules(logs)
	return hub, reader, logs
}

func TestLogsAreMaskedOrWithheld(t *testing.T) {
	hub, reader, logs := runningHub(t)
	got := reader.Logs(t.Context(), shop, "eu")
	if got.Problem != nil || len(got.Logs) != 2 || !got.Logs[0].Previous {
		t.Fatalf("want the log of the crash, and then the current one, got %+v", got)
	}
	if d := cmp.Diff([]string{"previous=true", "login with " + diff.Masked + " failed"}, got.Logs[0].Lines); d != "" {
		t.Errorf("-want +got:\n%s", d)
	}

	hub.SetRules(logs, hubtest.Fail(http.StatusForbidden, hubtest.For("secrets")))
	got = reader.Logs(t.Context(), shop, "eu")
	expectProblem(t, got.Problem, view.ProblemForbidden, `get on secrets in namespace "default" of cluster "eu"`)
	expectNoPassword(t, got)
}

func TestURLs(t *testing.T) {
	_, reader, _ := runningHub(t)
	got := reader.URLs(t.Context(), shop, "eu")
	if got.Problem != nil || len(got.URLs) != 1 || got.URLs[0].URL != "http://web.default.svc:80" || got.URLs[0].PortForward != "flotilla port-forward shop --cluster eu -n default" {
		t.Errorf("want the Service with the command that reaches it, got %+v", got)
	}
}

func TestAClusterThatCannotBeRead(t *testing.T) {
	hub, reader, _ := runningHub(t)
	hub.SetRules(asViewer)
	expectProblem(t, reader.URLs(t.Context(), shop, "eu").Problem, view.ProblemForbidden, "clustergateways/proxy")
	expectProblem(t, reader.Logs(t.Context(), shop, "eu").Problem, view.ProblemForbidden, "clustergateways/proxy")

	reader.readTimeout, reader.planTimeout = 200*time.Millisecond, 200*time.Millisecond
	hub.SetRules(hubtest.Hang(func(r hubtest.Request) bool { return r.Cluster != "" }))
	expectProblem(t, reader.Logs(t.Context(), shop, "eu").Problem, view.ProblemTimedOut, `the logs on cluster "eu"`)
	hub.SetRules(hubtest.Hang(hubtest.All))
	expectProblem(t, reader.Explain(t.Context(), shop, "eu").Problem, view.ProblemTimedOut, "took longer than")
}

func TestAPanicIsAProblem(t *testing.T) {
	_, problem := within(t.Context(), time.Minute, &rest.Config{}, "it", func(context.Context, *rest.Config) (int, error) { panic("oops") })
	expectProblem(t, problem, view.ProblemUnavailable, "oops")
}

func TestCredentials(t *testing.T) {
	hub, reader := hubAt(t, 1, revision(t, 1))
	if got := reader.Credentials(t.Context(), "eu"); got != (Credentials{Endpoint: "https://eu.example.com"}) {
		t.Errorf("want only the endpoint, got %+v", got)
	}
	hub.SetRules(asViewer)
	expectProblem(t, reader.Credentials(t.Context(), "eu").Problem, view.ProblemForbidden, `get on secrets in namespace "vela-system"`)
}
