package hub

import (
	"fmt"
	"testing"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// schemaSource has the output "schema", which is the only thing that changes in the components that use it.
func schemaSource(schema string) string {
	return with(component("source", configMap("source", fmt.Sprintf(`version: "VERSION", schema: %q`, schema))), "outputs: [{name: schema, valueFrom: output.data.schema}]")
}

func takesSchema(component, path string) string {
	return with(component, fmt.Sprintf(`inputs: [{from: schema, parameterKey: "properties.%s"}]`, path))
}

func TestADelegatedTaskRunsOnceForEachChange(t *testing.T) {
	s := newShop(t, "piped-task", "member2")
	migrate := v1alpha1.NameForCluster(s.name, "member2") + "-migrate"
	runs := s.watchJobs("member2")
	s.components = parts{
		schemaSource("7"),
		takesSchema("{name: migrate, type: task, properties: {image: waits-on-member2}}", "annotations.schema"),
		takesSchema(with(component("api", configMap("api", "a: b")), "dependsOn: [migrate]"), "objects[0].data.schema"),
	}
	run := func(how batchv1.JobConditionType, apiHas string) {
		t.Helper()
		runs.expect(migrate)
		s.entry("prod", "member2", v1alpha1.ClusterInProgress, v1alpha1.ReasonProgressing, "it has not completed yet")
		if apiHas != "" {
			s.expectField("member2", "ConfigMap/api", "data.schema", apiHas)
		}
		s.endJob("member2", migrate, how)
	}
	s.submit()
	run(batchv1.JobComplete, "")
	s.shipped()

	t.Log("a changed input replaces the Job, what depends on it waits for that run, and a retry repeats one that fails")
	s.components.put(schemaSource("8"))
	s.submit()
	run(batchv1.JobFailed, "7")
	s.Fails(s.name, "member2", jobFailure)
	s.runAction(v1alpha1.ActionRetry)
	run(batchv1.JobComplete, "7")
	s.shipped()
	s.expectField("member2", "ConfigMap/api", "data.schema", "8")

	t.Log("a rollback from a failed run goes through without one")
	s.components.put(schemaSource("9"))
	s.bothSteps(rollsBack)
	s.submit()
	run(batchv1.JobFailed, "8")
	s.RolloutStatus(s.rollout, v1alpha1.ReasonRolledBack, "rolled back to piped-task-v2")

	t.Log("an edit back to an earlier spec runs nothing, though the Job has gone")
	s.delete("member2", "Job/"+migrate)
	s.components.put(schemaSource("7"))
	s.ship()
	s.expectField("member2", "ConfigMap/api", "data.schema", "7")
	runs.expect()
}

func TestAnExpiredDelegatedJobIsNotRunAgain(t *testing.T) {
	s := newShop(t, "piped-ttl", "member2")
	runs := s.watchJobs("member2")
	// The Job is one of the component's further objects, and not its workload.
	s.components = parts{schemaSource("7"), takesSchema(component("setup", configMap("setup", "a: b"), expiringJob("setup", waits.on("member2"), "0")), "objects[0].data.schema")}
	s.submit()
	runs.expect("setup")
	s.expectField("member2", theJob, ttl, unset)
	s.endJob("member2", "setup", batchv1.JobComplete)
	s.awaitField("member2", theJob, ttl, "0")
	s.shipped()

	s.delete("member2", theJob)
	s.components.put(schemaSource("8"))
	s.ship()
	s.runAction(v1alpha1.ActionRollback)
	s.RolloutStatus(s.rollout, v1alpha1.ReasonRolledBack, "rolled back to piped-ttl-v1")
	s.expectField("member2", "ConfigMap/setup", "data.schema", "7")
	runs.expect()
}
