package view

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	workflowv1alpha1 "github.com/kubevela/workflow/api/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/condition"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/view/viewtest"
)

var noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

func expect(t *testing.T, what string, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s: -want +got:\n%s", what, diff)
	}
}

func each[T any](list []T, describe func(T) string) (lines []string) {
	for _, item := range list {
		lines = append(lines, describe(item))
	}
	return lines
}

func describeAttention(a Attention) string {
	return fmt.Sprint(a.Health, " ", a.Application, a.Clusters)
}

// on returns a cluster whose name starts with its set, which is also its wave.
func on(name, reason string) v1alpha1.ClusterStatus {
	set, _, _ := strings.Cut(name, "-")
	return viewtest.Cluster(name, set, reason, "about "+name)
}

// deploy adds an Application with one step, and returns its rollout.
func (r *Records) deploy(namespace, name, reason string, clusters ...v1alpha1.ClusterStatus) *v1alpha1.ClusterSetRollout {
	app, rollout := viewtest.Application("ship"), viewtest.Rollout("ship", "shop-v2", reason, clusters...)
	app.Namespace, app.Name, rollout.Namespace, rollout.Spec.Application = namespace, name, namespace, name
	rollout.Status.Conditions[0].Message = "because " + reason
	r.Applications, r.Rollouts = append(r.Applications, *app), append(r.Rollouts, rollout)
	for _, c := range clusters {
		r.Inventories = append(r.Inventories, v1alpha1.ClusterInventory{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}, Spec: v1alpha1.ClusterInventorySpec{
			Application: name, Cluster: c.Name,
			Components: []v1alpha1.InventoryComponent{{Objects: []v1alpha1.InventoryObject{{Images: []string{name + ":" + strings.TrimPrefix(c.Revision, "shop-")}}}}},
		}})
	}
	return &r.Rollouts[len(r.Rollouts)-1]
}

func (r *Records) join(names ...string) {
	for _, name := range names {
		c := fleet.Cluster{Name: name}
		if set, _, inSet := strings.Cut(name, "-"); inSet {
			c.Labels = map[string]string{v1alpha1.LabelClusterSet: set}
		}
		r.Published = append(r.Published, c)
	}
}

func (r *Records) register(name string, expiresIn time.Duration) {
	registration := v1alpha1.ClusterRegistration{ObjectMeta: metav1.ObjectMeta{Name: name}}
	registration.Status.AtProvider = v1alpha1.ClusterRegistrationObservation{Stage: v1alpha1.StageJoined, CredentialsExpireAt: new(metav1.NewTime(noon.Add(expiresIn)))}
	r.Registrations = append(r.Registrations, registration)
}

func repaired(cluster string, ago time.Duration) v1alpha1.DriftRecord {
	return v1alpha1.DriftRecord{Cluster: cluster, Message: "put back spec.replicas", RepairedAt: metav1.NewTime(noon.Add(-ago))}
}

func sampleFleet() *Overview {
	var r Records
	r.join(fleet.Hub, "dev-1", "prod-1", "prod-2", "prod-3", "loner", "spare-1")
	r.register("prod-1", 24*time.Hour)
	r.register("prod-2", 365*24*time.Hour)
	r.deploy("web", "shop", v1alpha1.ReasonAwaitingApproval, on("dev-1", v1alpha1.ReasonHealthy), on("prod-1", v1alpha1.ReasonHealthy), on("prod-2", v1alpha1.ReasonAwaitingApproval)).
		Status.Waves[1].Unapproved = []string{"prod"}
	r.deploy("web", "blog", v1alpha1.ReasonHealthy, on("dev-1", v1alpha1.ReasonHealthy), on("loner", v1alpha1.ReasonHealthy)).
		Status.Drift = []v1alpha1.DriftRecord{repaired("dev-1", time.Minute), repaired("loner", 2*time.Hour)}
	r.deploy("ops", "agent", v1alpha1.ReasonClustersFailed, on("prod-1", v1alpha1.ReasonCheckFailed), on("prod-3", v1alpha1.ReasonUnreachable))
	return NewOverview(r, noon)
}

func TestApplicationHealth(t *testing.T) {
	type rollouts = []v1alpha1.ClusterSetRollout
	failing := func(reason string) rollouts {
		return rollouts{viewtest.Rollout("ship", "shop-v2", v1alpha1.ReasonClustersFailed, on("a", reason))}
	}
	healthy := rollouts{ship(v1alpha1.ReasonHealthy)}
	steered := func(reason string, steering v1alpha1.SteeringStatus) rollouts {
		r := ship(reason)
		r.Status.Steering = &steering
		return rollouts{r}
	}
	noSteps := func(phase common.ApplicationPhase) func(*v1beta1.Application) {
		return func(app *v1beta1.Application) {
			ended(workflowv1alpha1.WorkflowStateSucceeded)(app)
			app.Spec.Workflow, app.Status.Phase = nil, phase
		}
	}
	for name, c := range map[string]struct {
		reason   string
		change   func(*v1beta1.Application)
		rollouts rollouts
		want     Health
	}{
		"Healthy":     {"Every step is ready.", nil, healthy, HealthHealthy},
		"Progressing": {"Clusters are changing.", nil, rollouts{ship(v1alpha1.ReasonProgressing)}, HealthProgressing},
		"Approval":    {"A gate is closed.", nil, rollouts{ship(v1alpha1.ReasonAwaitingApproval)}, HealthAwaitingApproval},
		"Paused":      {"Someone must resume it.", nil, steered(v1alpha1.ReasonPaused, v1alpha1.SteeringStatus{ApplicationUID: "first", Paused: true}), HealthPaused},
		"Held":        {"Nobody has paused a step that waits for another.", nil, steered(v1alpha1.ReasonPaused, v1alpha1.SteeringStatus{ApplicationUID: "first"}), HealthWaiting},
		"Recreated":   {"The success is that of a deleted Application.", nil, steered(v1alpha1.ReasonHealthy, v1alpha1.SteeringStatus{ApplicationUID: "earlier"}), HealthStale},
		"Switched":    {"A rollout is left from an earlier workflow.", noSteps(common.ApplicationUnhealthy), rollouts{ship(v1alpha1.ReasonSkipped)}, HealthDegraded},
		"Window":      {"The wait ends by itself.", nil, rollouts{ship(v1alpha1.ReasonOutsideWindow)}, HealthWaiting},
		"Invalid":     {"Only an edit helps.", nil, rollouts{ship(v1alpha1.ReasonInvalidPlan)}, HealthInvalid},
		"Tolerated":   {"A success may hide failed clusters.", nil, rollouts{ship(v1alpha1.ReasonFailuresTolerated)}, HealthDegraded},
		"Failed":      {"A workload has failed.", nil, failing(v1alpha1.ReasonCheckFailed), HealthFailed},
		"Unreachable": {"Nothing is known to be wrong with the revision.", nil, failing(v1alpha1.ReasonUnreachable), HealthUnreachable},
		"RolledBack":  {"The workflow's failure says less.", ended(workflowv1alpha1.WorkflowStateFailed), rollouts{ship(v1alpha1.ReasonRolledBack)}, HealthRolledBack},
		"OtherStep":   {"Ready rollouts do not hide a failed workflow.", ended(workflowv1alpha1.WorkflowStateFailed), healthy, HealthFailed},
		"Suspended":   {"Someone must resume the workflow.", func(app *v1beta1.Application) { app.Status.Workflow.Suspend = true }, rollouts{ship(v1alpha1.ReasonPending)}, HealthPaused},
		"NoRollout":   {"The controller has not seen it.", nil, nil, HealthStale},
		"Edited":      {"KubeVela has not seen the edit.", func(app *v1beta1.Application) { app.Generation++ }, healthy, HealthStale},
		"NoStatus":    {"It has just been created.", func(app *v1beta1.Application) { app.Status = common.AppStatus{} }, nil, HealthStale},
		"OldFailure":  {"It says nothing about the edit.", nil, rollouts{viewtest.Rollout("ship", "shop-v1", v1alpha1.ReasonRolledBack)}, HealthStale},
		"OldSuccess":  {"Nor does this.", nil, rollouts{viewtest.Rollout("ship", "shop-v1", v1alpha1.ReasonHealthy)}, HealthStale},
		"Deleting":    {"That is no failure.", func(app *v1beta1.Application) { app.DeletionTimestamp = &metav1.Time{Time: noon} }, healthy, HealthDeleting},
		"BuiltIn":     {"KubeVela's own steps deploy it.", noSteps(common.ApplicationRunning), nil, HealthHealthy},
		"Unhealthy":   {"KubeVela sees a problem.", noSteps(common.ApplicationUnhealthy), nil, HealthDegraded},
		"Unparsed": {"No revision will ever be made of the edit.", func(app *v1beta1.Application) {
			app.Status.Phase, app.Status.Conditions = common.ApplicationRendering, []condition.Condition{{Type: "Parsed", Status: corev1.ConditionFalse, Message: "no such type"}}
		}, healthy, HealthInvalid},
	} {
		t.Run(name, func(t *testing.T) {
			app := viewtest.Application("ship")
			if c.change != nil {
				c.change(app)
			}
			o := NewOverview(Records{Applications: []v1beta1.Application{*app}, Rollouts: c.rollouts}, noon)
			page, _ := o.Rollout("default", "shop")
			expect(t, c.reason, []Health{c.want, c.want}, []Health{o.Fleet().Rows[0].Health, page.Health})
			expect(t, "whether it needs a person", c.want.needsPerson(), len(page.Attention) > 0)
		})
	}
}

func TestEveryHealthHasWords(t *testing.T) {
	expect(t, "how many there are", len(healthWords), len(Healths))
	for _, health := range Healths {
		if health.Label() == "" || health.Tone() == "" {
			t.Errorf("%s has no label or tone", health)
		}
	}
}

func describeRow(row FleetRow) string {
	cells := each(row.Cells, func(c Cell) string {
		if c.Health == "" {
			return "-"
		}
		return fmt.Sprintf("%s %s %d/%d %v", c.Health, c.Cluster, c.Clusters.Complete, c.Clusters.Total, c.Versions)
	})
	return row.Name + ": " + strings.Join(cells, " | ")
}

func TestFleet(t *testing.T) {
	f := sampleFleet().Fleet()
	expect(t, "what needs a person", []string{
		"failed agent[prod-1 prod-3]", "unreachable [prod-3]", "awaitingApproval shop[prod-2]", "expiring [prod-1]", "drifted blog[dev-1]",
	}, each(f.Attention, describeAttention))
	expect(t, "why", []string{
		"because ClustersFailed", "about prod-3", "because AwaitingApproval",
		"the credentials expire on 2026-03-03 at 12:00 UTC; renew the cluster's kubeconfig", "cluster dev-1: put back spec.replicas",
	}, each(f.Attention, func(a Attention) string { return a.Why }))
	expect(t, "the next commands", []string{
		"flotilla retry agent -n ops --revision shop-v2", "flotilla doctor", "flotilla approve shop --set prod -n web --revision shop-v2", "flotilla doctor", "",
	}, each(f.Attention, func(a Attention) string { return strings.Join(a.Next, "; ") }))
	expect(t, "the columns", []string{"dev", "prod", ""}, f.Sets)
	expect(t, "the grid", []string{
		"agent: - | failed prod-1 0/2 [{shop-v2 [agent:v2] 2}] | -",
		"blog: healthy dev-1 1/1 [{shop-v2 [blog:v2] 1}] | - | healthy loner 1/1 [{shop-v2 [blog:v2] 1}]",
		"shop: healthy dev-1 1/1 [{shop-v2 [shop:v2] 1}] | awaitingApproval prod-2 1/2 [{shop-v2 [shop:v2] 1} {shop-v1 [shop:v1] 1}] | -",
	}, each(f.Rows, describeRow))
	expect(t, "the counts", []HealthCount{{HealthFailed, 1}, {HealthAwaitingApproval, 1}, {HealthDrifted, 1}, {HealthHealthy, 1}}, f.Counts)
	expect(t, "the clusters, without the unused hub", 6, f.Clusters)

	r := sampleFleet().records
	expect(t, "flotilla list", Applications(r.Applications, r.Rollouts, r.Inventories)[2], f.Rows[2].Application)
}

func TestFilter(t *testing.T) {
	f := sampleFleet().Fleet()
	before := each(f.Rows, describeRow)
	for filter, want := range map[Filter]string{
		{}:                          `[agent blog shop] ["dev" "prod" ""] 5`,
		{Namespace: "web"}:          `[blog shop] ["dev" "prod" ""] 2`,
		{Set: "prod"}:               `[agent shop] ["prod"] 4`,
		{Set: "dev"}:                `[blog shop] ["dev"] 1`,
		{Health: HealthDrifted}:     `[blog] ["dev" ""] 1`,
		{Health: HealthHealthy}:     `[blog] ["dev" ""] 0`,
		{Health: HealthUnreachable}: `[] [] 1`,
		{Query: " WEB/  shop:v1 "}:  `[shop] ["dev" "prod"] 1`,
		{Query: "prod-3"}:           `[agent] ["prod"] 2`,
		{Query: "<b>.*"}:            `[] [] 0`,
	} {
		got := f.Filter(filter)
		expect(t, fmt.Sprintf("%+v", filter), want, fmt.Sprintf("%v %q %d", each(got.Rows, func(r FleetRow) string { return r.Name }), got.Sets, len(got.Attention)))
		for _, row := range got.Rows {
			expect(t, "the cells of "+row.Name, got.Sets, each(row.Cells, func(c Cell) string { return c.Set }))
		}
	}
	expect(t, "the fleet that other tabs share", before, each(f.Rows, describeRow))

	for filter, want := range map[Filter][]string{
		{Set: "prod", Query: "web/shop"}: {"prod-1", "prod-2"},
		{Query: "clusterset=spare"}:      {"spare-1"},
		{Health: HealthExpiring}:         {"prod-1"},
		{Namespace: "ops"}:               {"prod-1", "prod-3"},
	} {
		expect(t, fmt.Sprintf("clusters for %+v", filter), want, each(FilterClusters(sampleFleet().Clusters(), filter), func(c ClusterRow) string { return c.Name }))
	}
}

func TestAnOutageOfManyClustersIsOneItem(t *testing.T) {
	var r Records
	var clusters []v1alpha1.ClusterStatus
	for i := range maxUngrouped + 1 {
		clusters = append(clusters, on(fmt.Sprint("edge-", i), v1alpha1.ReasonUnreachable))
	}
	r.deploy("web", "shop", v1alpha1.ReasonProgressing, clusters...)
	items := NewOverview(r, noon).Fleet().Attention
	expect(t, "the items", []string{"6 clusters, such as edge-0: about edge-0"}, each(items, func(a Attention) string { return a.Why }))
}

func TestAPausedClusterNeedsAPersonWhileAllIsHealthy(t *testing.T) {
	var r Records
	r.deploy("web", "shop", v1alpha1.ReasonHealthy, on("a", v1alpha1.ReasonHealthy)).Status.PausedClusters = []v1alpha1.PausedCluster{{Name: "a"}}
	expect(t, "the items", []string{"paused shop[a]"}, each(NewOverview(r, noon).Fleet().Attention, describeAttention))
}

func TestAPageSuggestsNoRetryThatWouldBeRefused(t *testing.T) {
	for refusal, want := range map[string][]string{
		"":                   {"flotilla doctor", "flotilla retry shop -n web --revision shop-v2"},
		"nothing has failed": {"flotilla doctor"},
	} {
		var r Records
		r.deploy("web", "shop", v1alpha1.ReasonClustersFailed, on("a", v1alpha1.ReasonUnreachable)).
			Status.Steering = &v1alpha1.SteeringStatus{ApplicationUID: "first", Retry: v1alpha1.Prospect{Refusal: refusal}}
		page, _ := NewOverview(r, noon).Rollout("web", "shop")
		expect(t, fmt.Sprintf("the commands if the refusal is %q", refusal), want, page.Commands)
	}
}

func describeStep(s Step) string {
	describe := func(c ClusterProgress) string {
		return strings.TrimSpace(fmt.Sprint(c.Name, " ", c.Health, " ", c.Cause))
	}
	waves := each(s.Waves, func(w Wave) string {
		return fmt.Sprintf("%s %s%v %q", w.Name, w.Health, w.Unapproved, each(w.Clusters, describe))
	})
	return fmt.Sprintf("%s %s: %s %q", s.Name, s.Health, strings.Join(waves, ", "), each(s.Others, describe))
}

func TestAClusterIsHealthyOnlyIfARolloutWouldShowAnOutage(t *testing.T) {
	var r Records
	r.join("prod-1", "prod-2", "prod-3")
	r.deploy("web", "shop", v1alpha1.ReasonRollingBack, on("prod-1", v1alpha1.ReasonHealthy), on("prod-2", v1alpha1.ReasonRollingBack), on("prod-3", v1alpha1.ReasonClusterPaused))
	expect(t, "the clusters", []string{"healthy", "joined", "joined"}, each(NewOverview(r, noon).Clusters(), func(c ClusterRow) string { return string(c.Health) }))
}

func TestARecreatedApplicationHasNothingOfTheEarlierOne(t *testing.T) {
	var r Records
	earlier := r.deploy("web", "shop", v1alpha1.ReasonHealthy, on("prod-1", v1alpha1.ReasonHealthy))
	earlier.Status.Steering = &v1alpha1.SteeringStatus{ApplicationUID: "earlier"}
	earlier.Status.History = []v1alpha1.RevisionRecord{{Revision: "shop-v2", Outcome: v1alpha1.OutcomeCompleted}}
	page, _ := NewOverview(r, noon).Rollout("web", "shop")
	expect(t, "its history", 0, len(page.History))
	expect(t, "what flotilla status says", InProgress, StatusOf(&r.Applications[0], r.Rollouts).State)
}

func TestRolloutPage(t *testing.T) {
	first := viewtest.Rollout("first", "shop-v2", v1alpha1.ReasonHealthy, on("dev-1", v1alpha1.ReasonHealthy), viewtest.Cluster("old", "", v1alpha1.ReasonDeparted, ""))
	second := viewtest.Rollout("second", "shop-v2", v1alpha1.ReasonClustersFailed,
		on("dev-1", v1alpha1.ReasonPending), on("prod-1", v1alpha1.ReasonHealthy), on("prod-2", v1alpha1.ReasonCheckFailed))
	second.Status.Waves[0].Unapproved = []string{"dev"}
	second.Status.History = []v1alpha1.RevisionRecord{{Revision: "shop-v1"}, {Revision: "shop-v2"}}
	r := Records{Applications: []v1beta1.Application{*viewtest.Application("first", "second", "third")}, Rollouts: []v1alpha1.ClusterSetRollout{second, first}}
	o := NewOverview(r, noon)
	page, _ := o.Rollout("default", "shop")
	expect(t, "the steps", []string{
		`first healthy: dev healthy[] ["dev-1 healthy"] ["old departed"]`,
		`second failed: dev waiting[dev] ["dev-1 waiting"], prod failed[] ["prod-2 failed about prod-2" "prod-1 healthy"] []`,
		`third waiting:  []`,
	}, each(page.Steps, describeStep))
	expect(t, "the history", []string{"shop-v2", "shop-v1"}, each(page.History, func(r v1alpha1.RevisionRecord) string { return r.Revision }))
	expect(t, "the shared history", "shop-v1", second.Status.History[0].Revision)
	for choice, want := range map[[2]string]string{{}: "second prod-2", {"first", ""}: "first dev-1", {"", "dev-1"}: "second dev-1", {"first", "prod-1"}: " "} {
		got, found := page.Select(choice[0], choice[1])
		expect(t, fmt.Sprint("the selection for ", choice), []any{want, want != " "}, []any{got.Step + " " + got.Name, found})
	}
	dev, _ := o.Cluster("dev-1")
	expect(t, "a cluster that one step has not reached", "waiting shop-v1 2", fmt.Sprint(dev.Applications[0].Health, " ", dev.Applications[0].Revision, " ", len(dev.Applications[0].Steps)))

	r.Applications[0].Generation++
	o = NewOverview(r, noon)
	page, _ = o.Rollout("default", "shop")
	expect(t, "the steps after an edit", []string{
		`first stale: dev stale[] ["dev-1 stale"] ["old stale"]`,
		`second stale: dev stale[] ["dev-1 stale"], prod stale[] ["prod-1 stale" "prod-2 stale"] []`,
		`third waiting:  []`,
	}, each(page.Steps, describeStep))
	expect(t, "the grid after an edit", []string{"shop: stale dev-1 0/3 [{shop-v2 [] 2} {shop-v1 [] 1}]"}, each(o.Fleet().Rows, describeRow))
	if _, found := o.Rollout("default", "other"); found {
		t.Error("found an Application that does not exist")
	}
}

func TestPlots(t *testing.T) {
	sample := func(second int, failed bool, success, latency string) v1alpha1.CheckSample {
		return v1alpha1.CheckSample{At: metav1.Unix(int64(second), 0), Failed: failed, CheckNumbers: v1alpha1.CheckNumbers{SuccessPercent: success, LatencyP95Milliseconds: latency}}
	}
	var c ClusterProgress
	c.Checks = []v1alpha1.CheckStatus{{Name: "waiting"}, {Name: "requests", Series: &v1alpha1.CheckSeries{
		Min: v1alpha1.CheckNumbers{SuccessPercent: "99"}, Max: v1alpha1.CheckNumbers{LatencyP95Milliseconds: "250"},
		Samples: []v1alpha1.CheckSample{sample(1, false, "99", "NaN"), sample(2, true, "100", "300")},
	}}}
	checks := c.CheckResults()
	expect(t, "a check without measurements", Check{CheckStatus: c.Checks[0]}, checks[0])
	expect(t, "the verdicts", []Sample{{time.Unix(1, 0), false}, {time.Unix(2, 0), true}}, checks[1].Samples)
	expect(t, "the plots", []Plot{
		{Name: "Success", Unit: "%", Min: new(99.0), Points: []Point{{time.Unix(1, 0), 99, false}, {time.Unix(2, 0), 100, false}}},
		{Name: "Latency p95", Unit: "ms", Max: new(250.0), Points: []Point{{time.Unix(2, 0), 300, true}}},
	}, checks[1].Plots)
}

func TestClusterPage(t *testing.T) {
	o := sampleFleet()
	expect(t, "the clusters", []string{
		"dev-1 vela healthy [dev]", "loner vela healthy []", "prod-1 kubeconfig expiring [prod]", "prod-2 kubeconfig healthy [prod]",
		"prod-3 vela unreachable [prod]", "spare-1 vela joined [spare]",
	}, each(o.Clusters(), func(c ClusterRow) string { return fmt.Sprintf("%s %s %s %v", c.Name, c.Origin, c.Health, c.Sets) }))

	page, _ := o.Cluster("dev-1")
	expect(t, "the labels", map[string]string{v1alpha1.LabelClusterSet: "dev"}, page.Labels)
	expect(t, "what runs there", []string{"blog healthy shop-v2 [blog:v2]", "shop healthy shop-v2 [shop:v2]"},
		each(page.Applications, func(d Deployment) string {
			return fmt.Sprintf("%s %s %s %v", d.Application, d.Health, d.Revision, d.Images)
		}))
	expect(t, "recent drift", []string{"drifted blog[dev-1]"}, each(page.Attention, describeAttention))

	page, _ = o.Cluster("loner")
	expect(t, "old drift is listed, and needs nobody", []int{1, 0}, []int{len(page.Drift), len(page.Attention)})
	if _, found := o.Cluster("nowhere"); found {
		t.Error("found a cluster that does not exist")
	}
}

// BenchmarkFleet has each of 100 Applications on each of 1,000 clusters.
func BenchmarkFleet(b *testing.B) {
	var r Records
	var clusters []v1alpha1.ClusterStatus
	for i := range 1000 {
		clusters = append(clusters, on(fmt.Sprintf("set%d-%d", i%10, i), v1alpha1.ReasonHealthy))
		r.join(clusters[i].Name)
	}
	for i := range 100 {
		r.deploy("default", fmt.Sprint("app-", i), v1alpha1.ReasonHealthy, clusters...)
	}
	for b.Loop() {
		if rows := NewOverview(r, noon).Fleet().Filter(Filter{Query: "app"}).Rows; len(rows) != 100 {
			b.Fatalf("got %d rows", len(rows))
		}
	}
}
