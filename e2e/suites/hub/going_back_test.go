package hub

import (
	"testing"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

func TestARollbackGoesToAnyKeptRevisionAndForwardAgain(t *testing.T) {
	const theLegacy, theQueue, theFound, theSpool = "ConfigMap/legacy", "Deployment/queue", "ConfigMap/found", "PersistentVolumeClaim/spool"
	s := newShop(t, "far-back", "member2")
	asOperator := s.operator()
	rollBack := func(version int) string {
		s.Helper()
		return s.Do("flotilla", "rollback", s.name, "--to="+s.revision(version), "--wait", asOperator)
	}
	s.components.put(component("legacy", configMap("legacy", "")), component("password", secret("password", "value: password-VERSION")))
	s.migrate(works)
	s.ship()
	first := s.snapshot(firstTwo, shopObjects...)

	s.create("member2", configMap("found", ""))
	s.policies.put(policy("take-over", "rules: [{selector: {resourceTypes: [ConfigMap]}}]"))
	s.components.drop("legacy")
	s.components.put(component("queue", deployment("queue", works), claim("spool"), configMap("found", "")))
	s.ship()
	s.awaitGone(firstTwo, theLegacy, "Job/migration-1")
	s.ship()
	s.ship()
	kept := s.snapshot(only("member2"), theSpool, theFound)

	out, err := s.User.Run(t.Context(), "flotilla", "rollback", s.name, "--to=far-back-v9")
	s.expectExited(out, err, 1, "far-back-v1, far-back-v2, far-back-v3, far-back-v4")
	out = rollBack(1)
	s.Must(suite.Contains(out, `data.version: "4" -> "1"`, "Deployment far-back/queue removed", "(masked)", "not deleted", "far-back/spool", "not run", "far-back/migration-1", "rolled back to far-back-v1"))
	s.Must(s.missing(firstTwo, "Job/migration-1"))
	s.expectNotMentioned(out, "password-1", "password-4")
	for _, cluster := range firstTwo {
		s.expectField(cluster, theDeployment, "spec.template.metadata.labels.version", "1")
		s.get(cluster, theLegacy)
	}
	s.awaitGone(firstTwo, theQueue)
	s.awaitField("member2", theFound, ownerLabel, unset)
	first.expectKept()
	kept.expectKept()
	for _, command := range []string{"status", "history"} {
		s.Must(suite.Contains(s.Do("flotilla", command, s.name), "The revision to run is far-back-v1", "spec is far-back-v4, and differs"))
	}

	rollBack(3)
	s.expectRevision(s.entry("staging", "member1", v1alpha1.ClusterComplete, v1alpha1.ReasonRolledBack), 3)
	s.expectField("member2", theQueue, "spec.template.metadata.labels.version", "3")
	s.awaitGone(firstTwo, theLegacy)

	rollBack(4)
	s.expectTrue(s.RolloutStatus(s.rollout, v1alpha1.ReasonHealthy), v1alpha1.ConditionReady)
	s.expectVersion(4, firstTwo...)
	s.Must(s.missing(firstTwo, "Job/migration-1", "Job/migration-3", "Job/migration-4"))
	first.expectKept()
	kept.expectKept()
	s.Must(suite.Contains(s.Do("flotilla", "history", s.name), "rollback --to far-back-v3, by far-back-operator"))
}
