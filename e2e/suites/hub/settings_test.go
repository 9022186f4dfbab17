package hub

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// reader returns a Deployment that no version changes, with more fields in its container.
func reader(name, fields string) string {
	return strings.NewReplacer(`"VERSION"`, "same", "name: main,", "name: main, "+fields+",").Replace(deployment(name, works))
}

const (
	readsGreeting = "env: [{name: GREETING, valueFrom: {configMapKeyRef: {name: settings, key: greeting}}}]"
	readsLogin    = "envFrom: [{secretRef: {name: login}}]"
)

func (s *shop) setSettings(greeting, password string) {
	s.components.put(component("settings", configMap("settings", `version: "VERSION", greeting: `+greeting), secret("login", "password: "+password)))
}

// expectRestarts detects restarts by the generations of Deployments, whose specs change in no other way.
func (s *shop) expectRestarts(cluster string, restarts map[string]int) {
	s.Helper()
	for name, n := range restarts {
		s.expectField(cluster, "Deployment/"+name, "metadata.generation", strconv.Itoa(1+n))
	}
}

func TestChangedSettingsRestartTheirReaders(t *testing.T) {
	s := newShop(t, "rotated", "member2")
	s.components = parts{
		component("readers", reader("greets", readsGreeting), reader("logs-in", readsLogin),
			withMetadata(reader("reloads", readsLogin), `annotations: {flotilla.oam.dev/restart-on-change: "false"}`)),
		component("gate", job("gate-1", works)),
	}
	s.setSettings("hello", "first")
	s.ship()

	t.Log("a reader waits for its Secret, which waits for a Job, and neither comes before the cluster's turn")
	s.setSettings("hello", "second")
	s.components.put(with(s.components[2], "dependsOn: [gate]"), component("gate", job("gate-2", waits.on("member2"))))
	s.steps.put(step("prod", needsApproval))
	s.submit()
	s.waiting("member2", v1alpha1.ReasonAwaitingApproval, 1)
	s.expectRestarts("member1", map[string]int{"greets": 0, "logs-in": 1, "reloads": 0})
	s.approve()
	s.entry("prod", "member2", v1alpha1.ClusterInProgress, v1alpha1.ReasonProgressing, "Job NAME/gate-2")
	s.expectRestarts("member2", map[string]int{"logs-in": 0})
	s.endJob("member2", "gate-2", batchv1.JobComplete)
	s.shipped()
	s.expectRestarts("member2", map[string]int{"greets": 0, "logs-in": 1, "reloads": 0})

	t.Log("a rollback restarts it again, and a repair does not")
	s.runAction(v1alpha1.ActionRollback)
	s.rolledBack()
	s.awaitNextCheck("member2", "Deployment/logs-in")
	s.expectRestarts("member2", map[string]int{"greets": 0, "logs-in": 2, "reloads": 0})
}

func TestChangedSettingsRestartStatefulSetsAndDaemonSets(t *testing.T) {
	s := newShop(t, "rotated-sets", "member2")
	s.components = parts{component("sets", withoutController("StatefulSet", reader("agent", readsLogin)), withoutController("DaemonSet", reader("agent", readsGreeting)))}
	for _, round := range []struct{ greeting, password, statefulSet, daemonSet string }{
		{"hello", "first", "1", "1"}, {"hello", "second", "2", "1"}, {"hi", "second", "2", "2"},
	} {
		s.setSettings(round.greeting, round.password)
		s.ship()
		s.expectField("member2", "StatefulSet/agent", "metadata.generation", round.statefulSet)
		s.expectField("member2", "DaemonSet/agent", "metadata.generation", round.daemonSet)
	}
}

func TestSettingsRestartTheWorkloadsOfOtherSteps(t *testing.T) {
	s := newShop(t, "across", "member2")
	const steps = "{name: %s, type: clusterset-deploy, properties: {policies: [prod], components: [%[1]s]}}"
	s.policies.drop("staging")
	s.steps = parts{fmt.Sprintf(steps, "earlier"), fmt.Sprintf(steps, "settings"), fmt.Sprintf(steps, "later")}
	s.components = parts{component("earlier", reader("earlier", readsGreeting)), component("later", reader("later", readsGreeting))}
	s.setSettings("hello", "first")
	s.ship()
	s.expectRestarts("member2", map[string]int{"earlier": 1, "later": 0})

	s.setSettings("hi", "first")
	s.ship()
	s.expectRestarts("member2", map[string]int{"earlier": 2, "later": 1})

	t.Log("a workload that a later step changes restarts only then")
	s.setSettings("hey", "first")
	s.components.put(component("later", reader("later", readsGreeting+", args: [new]")))
	s.ship()
	s.expectRestarts("member2", map[string]int{"earlier": 3, "later": 2})
}

func TestAWorkloadThatIsTakenOverRestartsOnlyForARealChange(t *testing.T) {
	const annotation = "spec.template.metadata.annotations[" + v1alpha1.AnnotationSettings + "]"
	s := newShop(t, "inherited", "member2")
	s.components = parts{
		component("readers", reader("greets", readsGreeting+`, resources: {requests: {cpu: "0.5"}}`), reader("logs-in", readsLogin)),
		component("setup", jobWith("setup", works, "same"), jobWith("migrate", works, "1")),
	}
	s.setSettings("hello", "first")
	_, flotilla := s.startWithBuiltInStep()
	s.awaitField("member2", "Job/migrate", "status.succeeded", "1")
	setup := s.snapshot(only("member2"), theJob)

	t.Log("the revision that takes them over also changes the Secret, and one of the Jobs")
	s.steps = flotilla
	s.setSettings("hello", "second")
	s.components.put(component("setup", jobWith("setup", works, "same"), jobWith("migrate", works, "2")))
	s.ship()
	s.expectField("member2", "Deployment/greets", annotation, unset)
	if s.fieldIs("member2", "Deployment/logs-in", annotation, unset) == nil {
		t.Error("the Deployment that reads the Secret was not restarted")
	}
	s.expectField("member2", "Job/migrate", "spec.template.spec.containers[0].args", "[2]")
	setup.expectKept()

	s.components.put(component("readers", s.Edit(reader("greets", readsGreeting+`, resources: {requests: {cpu: "0.5"}}`), "replicas: 1", "replicas: 2")))
	s.ship()
	s.expectField("member2", "Deployment/greets", annotation, unset)

	s.setSettings("hi", "second")
	s.ship()
	if s.fieldIs("member2", "Deployment/greets", annotation, unset) == nil {
		t.Error("the Deployment that reads the ConfigMap was not restarted")
	}
}
