package hub

import (
	"fmt"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func hook(object, events string, weight int, deletePolicy string) string {
	return withMetadata(object, fmt.Sprintf(`annotations: {helm.sh/hook: %q, helm.sh/hook-weight: "%d", helm.sh/hook-delete-policy: %s}`, events, weight, deletePolicy))
}

func TestAChartsHooksRunInOrderOnceForEachChange(t *testing.T) {
	const (
		always, stays, goes = "pre-install,pre-upgrade", "before-hook-creation", "hook-succeeded"
		script, archive     = "ConfigMap/script", "ConfigMap/archive"
		version             = "data.version"
	)
	s := newShop(t, "hooked", "member2")
	runs, repository := s.watchJobs("member2"), s.newChartServer()
	repository.publish("stable",
		hook(jobWith("migrate", waits, "{{ .Values.schema }}"), always, 0, stays),
		hook(configMap("script", "run: it"), always, 0, goes),
		hook(jobWith("snapshot", works, "{{ .Values.schema }}"), "pre-upgrade", -1, goes),
		hook("{apiVersion: v1, kind: Pod, metadata: {name: seed}, spec: {restartPolicy: Never, containers: [{name: main, image: seed}]}}", "post-install", 0, goes),
		configMap("settings", `version: "{{ .Values.version }}"`),
		withMetadata(configMap("archive", ""), "annotations: {helm.sh/resource-policy: keep}"))
	s.policies.drop("staging")
	s.steps.drop("staging")
	release := func(schema string) {
		s.components = parts{storeChart(repository.source("stable"), "values: {version: VERSION, schema: "+schema+"}")}
		s.submit()
	}

	t.Log("an installation")
	release("a")
	runs.expect("migrate a")
	s.get("member2", script)
	s.Must(s.missing(only("member2"), theSettings))
	s.endJob("member2", "migrate", batchv1.JobComplete)
	s.entry("prod", "member2", v1alpha1.ClusterInProgress, v1alpha1.ReasonProgressing, "Pod NAME/seed: it is not ready yet")
	s.expectField("member2", theSettings, version, "1")
	var seed corev1.Pod
	s.Must(s.clusters["member2"].Get(t.Context(), client.ObjectKey{Namespace: s.name, Name: "seed"}, &seed))
	seed.Status.Phase = corev1.PodSucceeded
	s.Must(s.clusters["member2"].Status().Update(t.Context(), &seed))
	s.shipped()
	s.awaitGone(only("member2"), script, "Pod/seed")

	t.Log("an upgrade, whose migration fails and is retried")
	release("b")
	runs.expect("snapshot b", "migrate b")
	s.get("member2", script)
	s.endJob("member2", "migrate", batchv1.JobFailed)
	s.Fails(s.name, "Job hooked/migrate", jobFailure)
	s.expectField("member2", theSettings, version, "1")
	s.runAction(v1alpha1.ActionRetry)
	runs.expect("migrate b")
	s.endJob("member2", "migrate", batchv1.JobComplete)
	s.shipped()
	s.awaitGone(only("member2"), script, "Job/snapshot")

	t.Log("a rollback runs no hook, and neither does an upgrade to hooks that have run")
	s.runAction(v1alpha1.ActionRollback)
	s.RolloutStatus(s.rollout, v1alpha1.ReasonRolledBack)
	s.expectField("member2", theSettings, version, "1")
	release("b")
	s.shipped()
	s.Must(s.missing(only("member2"), script, "Pod/seed"))
	runs.expect()

	kept := s.snapshot(only("member2"), archive)
	s.remove()
	s.Must(s.missing(only("member2"), theSettings, "Job/migrate"))
	kept.expectKept()
}
