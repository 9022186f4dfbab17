package hub

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/plan/expiry"
	"github.com/flotilla-oam/flotilla/internal/view"
)

// The expiry is the first policy of every Application here.
const (
	removeExpiry = `[{"op": "remove", "path": "/spec/policies/0"}]`
	farFuture    = `"at": "2999-01-01T00:00:00Z"`
)

func setExpiry(properties string) string {
	return `[{"op": "replace", "path": "/spec/policies/0/properties", "value": {` + properties + `}}]`
}

func expiresIn(d time.Duration) string {
	return fmt.Sprintf(`"at": %q`, time.Now().Add(d).UTC().Format(time.RFC3339))
}

func (f fixture) patchApplication(jsonPatch string, options ...client.PatchOption) error {
	app := &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: user.Namespace, Name: f.name}}
	return f.User.Hub.Patch(f.Context(), app, client.RawPatch(types.JSONPatchType, []byte(jsonPatch)), options...)
}

// expireIn tries again if the hub is so slow that the time has passed.
func (f fixture) expireIn(d time.Duration) {
	f.Helper()
	f.Eventually(func() error { return f.patchApplication(setExpiry(expiresIn(d))) })
}

func (f fixture) expectPatchRefused(jsonPatch string, fragments ...string) {
	f.Helper()
	f.Must(suite.Contains(fmt.Sprint(f.patchApplication(jsonPatch)), fragments...))
}

// awaitExpiry waits until both the condition and flotilla status have a state, with a message that contains every fragment.
func (f fixture) awaitExpiry(want v1alpha1.ExpiryState, fragments ...string) {
	f.Helper()
	reason := string(want)
	if want == v1alpha1.ExpiryScheduled {
		reason = ""
	}
	f.Eventually(func() error {
		app, err := f.User.Application(f.Context(), f.name)
		if err != nil {
			return err
		}
		if c := app.Status.GetCondition(v1alpha1.ConditionExpiring); string(c.Reason) != reason {
			return fmt.Errorf("the condition is %+v, want the reason %q", c, reason)
		}
		var status view.Status
		if err := json.Unmarshal([]byte(f.Do("flotilla", "status", f.name, "--output=json")), &status); err != nil {
			return err
		}
		if status.Expiry == nil || status.Expiry.State != want {
			return fmt.Errorf("flotilla status has the expiry %+v, want %s", status.Expiry, want)
		}
		return suite.Contains(status.Expiry.Message, fragments...)
	})
}

func (f fixture) awaitExpiryEvent(state v1alpha1.ExpiryState) {
	f.Helper()
	f.Eventually(func() error {
		var events corev1.EventList
		err := f.User.Hub.List(f.Context(), &events, client.InNamespace(user.Namespace), client.MatchingFields{"involvedObject.name": f.name, "reason": string(state)})
		if err == nil && len(events.Items) == 0 {
			return fmt.Errorf("the Application has no Event %s", state)
		}
		return err
	})
}

// undeletable has the shop deploy one ConfigMap as a service account that may not delete Applications, until the
// returned function is called.
func (s *shop) undeletable() (allow func()) {
	s.Helper()
	s.annotations = "app.oam.dev/service-account-name: NAME"
	s.grant(fleet.Hub, "deploy", "configmaps", "policymarkers", "clustersetrollouts", "clustergateways/proxy")
	s.grant("member2", "all", "*")
	s.components, s.steps = parts{component("settings", configMap("settings", versionedSettings))}, parts{step("prod", "")}
	s.policies = parts{policy("flotilla-expiry", "after: 24h"), topology("prod", "clusterSets: [NAME-prod], namespace: NAME")}
	return func() { s.grant(fleet.Hub, "delete", "applications") }
}

func TestAnExpiryWarnsAndThenDeletesInOrder(t *testing.T) {
	s := newShop(t, "expiring", "member2")
	s.defineNotedType()
	s.components = parts{
		component("settings", configMap("settings", versionedSettings)),
		with(component("web", deployment("web", works)), "dependsOn: [settings]"), source, consumer,
	}
	s.policies = append(parts{policy("flotilla-expiry", "after: 24h"), policy("garbage-collect", "order: dependency")}, s.policies...)
	s.oneStep("")
	s.ship()
	s.awaitExpiry(v1alpha1.ExpiryScheduled)
	s.Do("kubectl", "label", "applications.core.oam.dev", s.name, "notify="+s.name)
	s.ship() // The label reaches the workloads with the next revision.
	told := s.newReceiver("told", http.StatusOK, "events: [Expiring, Expired], "+ownApplication)
	child, err := s.User.Application(t.Context(), v1alpha1.NameForCluster(s.name, "member2"))
	if s.Must(err); expiry.Has(child) {
		t.Errorf("the delegated Application has the expiry: %+v", child.Spec.Policies)
	}

	s.expectPatchRefused(setExpiry(`"after": "1s"`), `"1s" counts from the Application's creation`, "deleted at once")
	s.expectPatchRefused(setExpiry(`"at": "2020-01-01T00:00:00Z"`), `"2020-01-01T00:00:00Z" has passed`)
	s.expectPatchRefused(setExpiry(`"after": "7d"`), `"7d" is not a positive duration`)
	_, err = s.User.RunOn(t.Context(), `{apiVersion: core.oam.dev/v1alpha1, kind: Policy, metadata: {name: ttl}, type: flotilla-expiry, properties: {after: 1h}}`,
		"kubectl", "apply", "--dry-run=server")
	s.Must(suite.Contains(fmt.Sprint(err), "would delete nothing"))

	// An edit of the policy is a revision that writes no workload.
	before := s.snapshot(firstTwo, "ConfigMap/settings", theDeployment)
	s.Must(suite.Contains(s.Do("kubectl", "patch", "applications.core.oam.dev", s.name, "--type=json", "--patch="+setExpiry(`"after": "2h", "warnBefore": "2h"`)),
		`Warning: policy "flotilla-expiry" will delete the Application at`))
	s.awaitExpiry(v1alpha1.ExpirySoon, "to keep it")
	s.awaitExpiryEvent(v1alpha1.ExpirySoon)
	s.Must(suite.Contains(s.Do("flotilla", "status", s.name), "Expiry: the Application will be deleted at", "kubectl edit"))
	s.Must(suite.Contains(told.await("Expiring")[0].Cause, "to keep it"))
	s.Running(s.name)
	before.expectUnwritten()

	release := s.holdDeletion("member2", theDeployment)
	// With so short a warning there is no second message Expiring.
	s.Eventually(func() error { return s.patchApplication(setExpiry(expiresIn(2*time.Second) + `, "warnBefore": "1ms"`)) })
	s.awaitExpiry(v1alpha1.ExpiryExpired)
	s.awaitExpiryEvent(v1alpha1.ExpiryExpired)
	s.awaitGone(only("member1"), "ConfigMap/settings", theDeployment)
	if s.get("member2", "ConfigMap/settings").GetDeletionTimestamp() != nil {
		t.Error("the ConfigMap is deleted before the Deployment that depends on it")
	}
	s.expectPatchRefused(setExpiry(farFuture), expiry.TooLate)
	s.expectPatchRefused(removeExpiry, expiry.TooLate)

	release()
	s.awaitRemoved()
	s.Must(s.missing(firstTwo, "ConfigMap/settings", "ConfigMap/consumer", theDeployment))
	told.await("Expiring", "Expired")
}

func TestARefusedExpiryIsTriedAgainAndNoRollbackRepeatsIt(t *testing.T) {
	s := newShop(t, "overdue", "member2")
	allow := s.undeletable()
	s.policies.put(policy("flotilla-expiry", "after: 1s"))
	s.ship()
	s.awaitExpiry(v1alpha1.ExpiryRefused, s.fill(`User "system:serviceaccount:default:NAME" cannot delete`))

	s.policies.put(policy("flotilla-expiry", "after: 24h"))
	s.ship()
	s.runAction(v1alpha1.ActionRollback, "--yes")
	s.expectVersion(1, "member2")
	out, err := s.User.Run(t.Context(), "vela", "up", s.name, "--revision="+s.revision(1), "--publish-version=again")
	s.Must(suite.Contains(fmt.Sprint(out, err), `"1s" counts from the Application's creation`))
	s.awaitExpiry(v1alpha1.ExpiryScheduled)

	s.expireIn(2 * time.Second)
	s.awaitExpiry(v1alpha1.ExpiryRefused)
	allow()
	s.awaitRemoved()
}

func TestAnExtensionEitherWinsOrIsToldThatItLost(t *testing.T) {
	// KubeVela leaves a paused Application alone, so only the finalizer keeps it.
	const held = `{apiVersion: core.oam.dev/v1beta1, kind: Application,
  metadata: {name: NAME, namespace: default, finalizers: [example.com/hold], labels: {controller.core.oam.dev/pause: "true"}},
  spec: {components: [], policies: [{name: ttl, type: flotilla-expiry, properties: {after: 24h}}]}}`
	f := parallel(t, "raced")
	racers := make([]fixture, 8)
	for i := range racers {
		racers[i] = fixture{f.Test, fmt.Sprint(f.name, i)}
		f.Apply(racers[i].fill(held))
	}
	var deadline time.Time
	f.Eventually(func() (err error) {
		deadline = time.Now().Add(4 * time.Second).Truncate(time.Second)
		for _, r := range racers {
			err = errors.Join(err, r.patchApplication(setExpiry(fmt.Sprintf(`"at": %q`, deadline.Format(time.RFC3339)))))
		}
		return err
	})
	// The first is not extended. The others are, from just before the deadline to just after it.
	answers := make([]error, len(racers))
	var extending sync.WaitGroup
	for i := 1; i < len(racers); i++ {
		extending.Add(1)
		time.AfterFunc(time.Until(deadline)+time.Duration(i-4)*25*time.Millisecond, func() {
			defer extending.Done()
			answers[i] = racers[i].patchApplication(setExpiry(farFuture))
		})
	}
	extending.Wait()
	racers[0].awaitExpiry(v1alpha1.ExpiryExpired)
	for i := 1; i < len(racers); i++ {
		t.Logf("extension %d: %v", i, answers[i])
		switch {
		case answers[i] == nil:
			racers[i].awaitExpiry(v1alpha1.ExpiryScheduled)
		case strings.Contains(answers[i].Error(), expiry.TooLate):
			racers[i].awaitExpiry(v1alpha1.ExpiryExpired)
		default:
			t.Errorf("extension %d has neither won nor been told that it lost", i)
		}
	}
	for _, r := range racers {
		f.Do("kubectl", "delete", "applications.core.oam.dev", r.name, "--wait=false")
		f.Must(r.patchApplication(`[{"op": "remove", "path": "/metadata/finalizers"}]`))
	}
}

func TestAnOrphanedApplicationLeavesNoExpiryBehind(t *testing.T) {
	f := parallel(t, "unmarked")
	f.Up(f.fill(`{apiVersion: core.oam.dev/v1beta1, kind: Application, metadata: {name: NAME}, spec: {policies: [` + policy("flotilla-expiry", "after: 24h") + `],
  components: [{name: c, type: k8s-objects, properties: {objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: NAME}}]}}]}}`))
	f.Running(f.name)
	marker := client.ObjectKey{Namespace: user.Namespace, Name: f.name + ".flotilla-expiry"}
	f.Must(f.User.Hub.Get(t.Context(), marker, &v1alpha1.PolicyMarker{}))
	f.Do("vela", "delete", f.name, "--orphan", "--yes")
	f.Eventually(func() error { return f.Absent(f.User.Hub, marker.Namespace, marker.Name, &v1alpha1.PolicyMarker{}) })
}

// TestAnExpiryOutlastsTheController is not parallel, because it stops the controller.
func TestAnExpiryOutlastsTheController(t *testing.T) {
	s := fixture{suite.New(t, limit), "outlasting"}.openShop("member2")
	allow := s.undeletable() // However slowly the first controller stops, it deletes nothing.
	s.ship()
	s.expireIn(4 * time.Second)
	func() {
		defer s.scaleController(2)
		s.scaleController(0)
		s.Eventually(func() error {
			return suite.Contains(fmt.Sprint(s.patchApplication(setExpiry(farFuture), client.DryRunAll)), "failed calling webhook", "expiry")
		})
		s.Must(s.patchApplication(removeExpiry, client.DryRunAll))
		allow()
	}()
	s.awaitRemoved()
	s.Must(s.missing(only("member2"), "ConfigMap/settings"))
}
