package notify

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/controller/ledger"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

var (
	epoch = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	up    = gateway.Reachability{Up: true}
	down  = gateway.Reachability{Down: "connection refused"}
)

// A watcher is a target that was created at the epoch, with facts and a clock that a test changes.
type watcher struct {
	*testing.T
	facts
	spec v1alpha1.NotificationTargetSpec
	box  *outbox
	now  time.Time
}

func newWatcher(t *testing.T, clusters int) *watcher {
	w := &watcher{T: t, box: &outbox{Since: epoch}, now: epoch}
	for i := range clusters {
		w.clusters = append(w.clusters, cluster{name: fmt.Sprint("c", i), reach: up})
	}
	return w
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (w *watcher) addApplication(namespace, name string, labels map[string]string) *v1alpha1.ClusterSetRolloutStatus {
	status := &v1alpha1.ClusterSetRolloutStatus{}
	w.applications = append(w.applications, application{
		NamespacedName: types.NamespacedName{Namespace: namespace, Name: name}, uid: types.UID(name), labels: labels,
		statuses: []*v1alpha1.ClusterSetRolloutStatus{status},
	})
	return status
}

func (w *watcher) reach(status *v1alpha1.ClusterSetRolloutStatus, m v1alpha1.Milestone) {
	w.now = w.now.Add(time.Microsecond)
	m.Time, m.Revision = metav1.NewMicroTime(w.now), "web-v2"
	status.Milestones = append(status.Milestones, m)
}

func (w *watcher) repair(status *v1alpha1.ClusterSetRolloutStatus, cluster string) {
	record := rollout.NewDriftRecord(cluster, v1alpha1.ObjectReference{Kind: "Service", Name: "web"}, "Service web had been deleted", w.now)
	status.Drift = rollout.MergeDrift([]v1alpha1.DriftRecord{record}, status.Drift)
}

// poll collects once, and keeps only what would be stored.
func (w *watcher) poll() {
	w.Helper()
	s, err := newSelection(w.spec)
	must(w, err)
	w.box.collect(s, w.facts, w.now)
	stored, err := json.Marshal(w.box)
	must(w, err)
	w.box = &outbox{}
	must(w, json.Unmarshal(stored, w.box))
	w.now = w.now.Add(pollInterval)
}

func (w *watcher) pollFor(d time.Duration) {
	w.Helper()
	for end := w.now.Add(d); w.now.Before(end); {
		w.poll()
	}
}

// expect polls, and takes the pending messages, whose summaries must each contain one of the fragments in turn.
func (w *watcher) expect(fragments ...string) {
	w.Helper()
	w.poll()
	var got []string
	for _, m := range w.box.Pending {
		got = append(got, m.Summary)
	}
	if w.box.Pending = nil; !slices.EqualFunc(got, fragments, strings.Contains) {
		w.Errorf("want messages with %q, got %q", fragments, got)
	}
}

func TestAMessageSaysWhatHappenedWhyAndWhatToRun(t *testing.T) {
	const status = "flotilla status web -n shop"
	for name, tc := range map[string]struct {
		milestone v1alpha1.Milestone
		want      []string
	}{
		"Started": {
			v1alpha1.Milestone{Event: v1alpha1.EventStarted, ClusterCount: 1000},
			[]string{"shop/web: web-v2 has started to roll out to 1000 clusters", "it is the latest revision, and has passed its dry run", status + " --watch"},
		},
		"AwaitingApproval": {
			v1alpha1.Milestone{Event: v1alpha1.EventAwaitingApproval, Message: "why", Sets: []string{"eu", "us"}, Unapproved: []string{"us"}},
			[]string{"shop/web: web-v2 is waiting for the approval of us", "why", "flotilla approve web -n shop --revision web-v2 --set us"},
		},
		"AlreadyApproved": {
			v1alpha1.Milestone{Event: v1alpha1.EventAwaitingApproval, Message: "why", Sets: []string{"eu"}},
			[]string{"shop/web: web-v2 was waiting for the approval of eu", "why\nthe approval is no longer needed", status},
		},
		"SucceededWithFailures": {
			v1alpha1.Milestone{Event: v1alpha1.EventSucceeded, Message: "within maxFailures, b failed", ClusterCount: 1},
			[]string{"shop/web: web-v2 has been rolled out to 1 cluster", "within maxFailures, b failed", status},
		},
		"Failed": {
			v1alpha1.Milestone{Event: v1alpha1.EventFailed, Message: "crash loop", RolledBackTo: "web-v1"},
			[]string{"shop/web: web-v2 has failed, and a rollback to web-v1 has begun", "crash loop", status},
		},
		"RollbackFailed": {
			v1alpha1.Milestone{Event: v1alpha1.EventFailed, Action: v1alpha1.ActionRollback, Message: "why", RolledBackTo: "web-v1", ClusterCount: 2},
			[]string{"shop/web: the rollback from web-v2 to web-v1 has failed on 2 clusters", "why", status},
		},
		"RolledBack": {
			v1alpha1.Milestone{Event: v1alpha1.EventRolledBack, Message: "crash loop", RolledBackTo: "web-v1"},
			[]string{
				"shop/web: web-v2 has been rolled back to web-v1",
				"crash loop\nthe Application's spec is still that of web-v2; change it, or try it again with flotilla retry web -n shop --revision web-v2", status,
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWatcher(t, 0)
			w.reach(w.addApplication("shop", "web", nil), tc.milestone)
			w.pollFor(time.Minute)
			var got []string
			for _, m := range w.box.Pending {
				got = append(got, m.Summary, m.Cause, m.Command)
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("-want, +got:\n%s", diff)
			}
		})
	}
}

func TestSelectors(t *testing.T) {
	gold := map[string]string{"tier": "gold"}
	isGold := &metav1.LabelSelector{MatchLabels: gold}
	for name, tc := range map[string]struct {
		spec v1alpha1.NotificationTargetSpec
		want []string
	}{
		"None":       {v1alpha1.NotificationTargetSpec{}, []string{"shop/web", "blog/wiki", "3 clusters"}},
		"Event":      {v1alpha1.NotificationTargetSpec{Events: []v1alpha1.NotificationEvent{v1alpha1.EventFailed}}, []string{"blog/wiki"}},
		"Namespace":  {v1alpha1.NotificationTargetSpec{Namespaces: []string{"blog"}}, []string{"blog/wiki", "cluster c1"}},
		"Label":      {v1alpha1.NotificationTargetSpec{ApplicationSelector: isGold}, []string{"shop/web", "cluster c0"}},
		"Cluster":    {v1alpha1.NotificationTargetSpec{ClusterSelector: isGold}, []string{"shop/web", "blog/wiki", "cluster c2"}},
		"AllMustFit": {v1alpha1.NotificationTargetSpec{Namespaces: []string{"blog"}, ApplicationSelector: isGold}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWatcher(t, 3)
			web, wiki := w.addApplication("shop", "web", gold), w.addApplication("blog", "wiki", nil)
			web.CanaryClusters, wiki.Clusters = []v1alpha1.ClusterStatus{{Name: "c0"}}, []v1alpha1.ClusterStatus{{Name: "c1"}}
			w.spec, w.clusters[2].labels = tc.spec, gold
			for i := range w.clusters {
				w.clusters[i].reach = down
			}
			w.reach(web, v1alpha1.Milestone{Event: v1alpha1.EventStarted})
			w.reach(wiki, v1alpha1.Milestone{Event: v1alpha1.EventFailed})
			w.pollFor(minOutage)
			w.expect(tc.want...)
		})
	}
}

func TestOnlyWhatStillWaitsIsReplayed(t *testing.T) {
	for name, selectLater := range map[string]func(*watcher){
		"NewTarget":     func(w *watcher) { w.box = &outbox{Since: w.now} },
		"WiderSelector": func(*watcher) {},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWatcher(t, 0)
			w.spec.Namespaces = []string{"other"}
			web := w.addApplication("shop", "web", nil)
			w.repair(web, "a")
			w.reach(web, v1alpha1.Milestone{Event: v1alpha1.EventStarted})
			w.reach(web, v1alpha1.Milestone{Event: v1alpha1.EventAwaitingApproval, Sets: []string{"staging"}})
			w.reach(web, v1alpha1.Milestone{Event: v1alpha1.EventAwaitingApproval, Sets: []string{"prod"}, Unapproved: []string{"prod"}})
			w.expect()
			w.spec.Namespaces = nil
			selectLater(w)
			w.expect("is waiting for the approval of prod")
			w.expect()
		})
	}
}

func TestRolloutsThatDifferOrComeBackRepeatNothing(t *testing.T) {
	w := newWatcher(t, 0)
	web := w.addApplication("shop", "web", nil)
	w.reach(web, v1alpha1.Milestone{Event: v1alpha1.EventStarted})
	w.applications[0].statuses = append(w.applications[0].statuses, web.DeepCopy())
	w.reach(web, v1alpha1.Milestone{Event: v1alpha1.EventSucceeded})
	w.repair(web, "a")
	w.expect("reverted", "started", "rolled out")

	applications := w.applications
	w.applications = nil
	if w.pollFor(keepCursor + time.Minute); len(w.box.Cursors) > 0 {
		t.Errorf("the cursors %v are kept", w.box.Cursors)
	}
	w.applications = applications
	w.expect()
}

func TestALargeOutageSendsAHandful(t *testing.T) {
	w := newWatcher(t, 1000)
	// A fleet of this size is probed in 150 s.
	for i := range 500 {
		if w.clusters[i].reach = down; i%17 == 0 {
			w.poll()
		}
	}
	w.pollFor(20 * time.Minute)
	reported := 0
	for _, m := range w.box.Pending {
		reported += m.ClusterCount
	}
	if len(w.box.Pending) > 4 || reported != 500 {
		t.Errorf("want at most 4 messages for 500 clusters, got %d for %d", len(w.box.Pending), reported)
	}
}

func TestOutages(t *testing.T) {
	w := newWatcher(t, 2)
	stay := func(cluster int, reach gateway.Reachability, d time.Duration) {
		w.clusters[cluster].reach = reach
		w.pollFor(d)
	}
	stay(0, down, pollInterval)
	stay(0, up, time.Minute)
	w.expect()

	stay(0, down, minOutage)
	w.expect("cannot reach cluster c0")
	stay(1, down, 2*minOutage)
	stay(1, up, firstGap)
	w.expect("could not reach cluster c1 for a while")

	// Neither flapping, nor a restart of the controller, which forgets the probes, is a new outage.
	for range 10 {
		stay(0, up, time.Minute)
		stay(0, down, time.Minute)
	}
	stay(0, gateway.Reachability{}, 2*minRecovery)
	stay(0, down, time.Minute)
	w.expect()

	stay(0, up, minRecovery+time.Minute)
	stay(0, down, minOutage)
	w.expect("cannot reach cluster c0")
}

func TestCredentialsAreReportedBeforeAndAfterTheyExpire(t *testing.T) {
	w := newWatcher(t, 500)
	for i := range w.clusters {
		w.clusters[i].expiry.reason = v1alpha1.ReasonExpiresSoon
	}
	w.expect("500 clusters expire soon")
	w.clusters[0].expiry.message = "a later date"
	w.clusters[1].expiry.reason = v1alpha1.ReasonExpired
	w.clusters[2].expiry.reason = ""
	w.expect()
	w.clusters[2].expiry.reason = v1alpha1.ReasonExpiresSoon
	w.pollFor(2 * maxGap)
	w.expect("cluster c1 have expired, and those of cluster c2 expire soon")
}

func TestDriftInTheSameSecondIsNotMissed(t *testing.T) {
	w := newWatcher(t, 0)
	web := w.addApplication("shop", "web", nil)
	w.repair(web, "b")
	w.expect("shop/web: Flotilla has reverted")
	w.now = epoch
	w.repair(web, "a")
	if w.pollFor(2 * maxGap); len(w.box.Pending) != 1 || w.box.Pending[0].Cause != "cluster a: Service web had been deleted" {
		t.Errorf("want one message about cluster a, got %+v", w.box.Pending)
	}
}

func TestDriftDoesNotFlood(t *testing.T) {
	for name, tc := range map[string]struct{ applications, clusters, minutes, most int }{
		"ManyClusters":     {1, 500, 1, 3},
		"ManyApplications": {60, 20, 1, 6},
		"EndlessFight":     {1, 1, 6 * 60, 12},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWatcher(t, 0)
			for i := range tc.applications {
				w.addApplication("shop", fmt.Sprint("app", i), nil)
			}
			// Each cluster is checked once a minute.
			const polls = int(time.Minute / pollInterval)
			for poll := range tc.minutes * polls {
				for i := poll % polls; i < tc.applications*tc.clusters; i += polls {
					w.repair(w.applications[i%tc.applications].statuses[0], fmt.Sprint("c", i/tc.applications))
				}
				w.poll()
			}
			if w.pollFor(maxGap); len(w.box.Pending) == 0 || len(w.box.Pending) > tc.most {
				t.Errorf("want 1 to %d messages, got %d", tc.most, len(w.box.Pending))
			}
		})
	}
}

func TestAFullOutboxDropsTheOldestAndFitsInASecret(t *testing.T) {
	w, random := newWatcher(t, 0), rand.NewChaCha8([32]byte{})
	text := func(size int) string {
		data := make([]byte, size/2)
		_, _ = random.Read(data) // It cannot fail.
		return hex.EncodeToString(data)
	}
	const applications = 3000
	for range applications {
		m := v1alpha1.Milestone{Event: v1alpha1.EventFailed, Message: text(2 * maxCause)}
		for range maxClusters {
			m.Clusters = append(m.Clusters, text(62))
		}
		w.reach(w.addApplication(text(30), text(30), nil), m)
	}
	w.poll()
	if first := w.box.Pending[0].Subject.Name; len(w.box.Pending) != maxPending || w.box.Dropped != applications-maxPending || first != w.applications[w.box.Dropped].Name {
		t.Errorf("got %d messages from %s on, and %d dropped", len(w.box.Pending), first, w.box.Dropped)
	}
	stored, err := json.Marshal(w.box)
	if must(t, err); len(ledger.Compress(stored)) > corev1.MaxSecretSize {
		t.Errorf("the outbox has %d bytes", len(ledger.Compress(stored)))
	}
}

func TestARepairIsNewsAlthoughAnotherStepHasListedALaterOne(t *testing.T) {
	w := newWatcher(t, 0)
	first, delayed := w.addApplication("shop", "web", nil), &v1alpha1.ClusterSetRolloutStatus{}
	w.repair(delayed, "c0")
	w.now = w.now.Add(2 * time.Second)
	w.repair(first, "c1")
	w.expect("has reverted")
	w.applications[0].statuses = append(w.applications[0].statuses, delayed)
	w.pollFor(firstGap)
	w.expect("has reverted")
	w.pollFor(maxDriftGap)
	w.expect()
}
