package hub

import (
	"strings"
	"testing"

	"github.com/kubevela/pkg/controller/reconciler"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

// operator returns the flag that has a command run as someone who has only the role flotilla-operator.
func (f fixture) operator() string {
	f.Helper()
	f.Do("kubectl", "create", "rolebinding", f.name+"-operator", "--clusterrole=flotilla-operator", "--user="+f.name+"-operator")
	return "--as=" + f.name + "-operator"
}

func (f fixture) expectNotMentioned(text string, fragments ...string) {
	f.Helper()
	for _, fragment := range fragments {
		if strings.Contains(text, fragment) {
			f.Errorf("%q must not be in:\n%s", fragment, text)
		}
	}
}

func TestAHotFixStaysUntilItsClusterIsResumed(t *testing.T) {
	const thePassword = "Secret/password"
	s := newShop(t, "hot-fix", "member2, member3")
	asOperator := s.operator()
	s.defineNotedType()
	s.components.put(source, consumer, component("password", secret("password", "value: first-password")))
	s.ship()

	out, err := s.User.Run(t.Context(), "flotilla", "pause", s.name, "--cluster=member9")
	s.expectExited(out, err, 1, "member9", "did you mean")
	s.Do("flotilla", "pause", s.name, "--cluster=member2", asOperator)
	delegated, err := s.User.Application(t.Context(), v1alpha1.NameForCluster(s.name, "member2"))
	if s.Must(err); !reconciler.IsPaused(delegated) {
		t.Fatal("the pause was answered while KubeVela still repairs the delegated components")
	}
	s.change("member2", theSettings, `{"data": {"greeting": "mended"}}`)
	s.change("member2", thePassword, `{"stringData": {"value": "second-password"}}`)
	s.change("member2", "ConfigMap/consumer", `{"data": {"note": "mended"}}`)
	s.delete("member2", theClaim)
	fixed := s.snapshot(only("member2"), theSettings, thePassword, theDeployment, "ConfigMap/consumer")
	// The status mentions the claim, which shows that the cluster has been checked since the change.
	s.entry("prod", "member2", v1alpha1.ClusterInProgress, v1alpha1.ReasonClusterPaused, "paused by NAME-operator since", "NAME/data")

	s.submit()
	watcher := s.watch()
	s.expectRevision(s.entry("prod", "member3", v1alpha1.ClusterComplete, v1alpha1.ReasonHealthy), 2)
	s.expectTrue(s.RolloutStatus(s.rollout, v1alpha1.ReasonClusterPaused, "waiting for cluster member2"))
	s.expectRevision(s.entry("prod", "member2", v1alpha1.ClusterInProgress, v1alpha1.ReasonClusterPaused), 1)
	s.Must(suite.Contains(s.Do("flotilla", "resume", s.name), "except for member2"))
	s.Must(suite.Contains(s.Do("flotilla", "status", s.name), "Next: flotilla resume hot-fix --cluster member2"))

	out, err = s.User.Run(t.Context(), "flotilla", "resume", s.name, "--cluster=member2", asOperator)
	s.expectExited(out, err, 1, `data.greeting: "mended" -> "hello"`, `data.version: "1" -> "2"`, "data.value: (masked)", "PersistentVolumeClaim hot-fix/data added", "not confirmed")
	s.expectNotMentioned(out+s.Do("kubectl", "get", "rolloutrequests", "--output=yaml"), "second-password", "c2Vjb25kLXBhc3N3b3Jk", "first-password", "Zmlyc3QtcGFzc3dvcmQ")
	fixed.expectUnwritten()
	watcher.expectRunning()

	s.Do("flotilla", "resume", s.name, "--cluster=member2", "--yes", asOperator)
	watcher.expectExit(0)
	s.expectField("member2", theSettings, "data.greeting", "hello")
	s.expectField("member2", "ConfigMap/consumer", "data.note", "2")
	s.Must(suite.Contains(s.Do("flotilla", "history", s.name), "pause --cluster member2, by hot-fix-operator", "resume --cluster member2, by hot-fix-operator"))

	s.Do("flotilla", "pause", s.name, "--cluster=member2")
	s.remove()
	s.Must(s.missing(only("member2"), theSettings, theDeployment, "ConfigMap/consumer"))
}
