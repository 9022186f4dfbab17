package lifecycle

import (
	"context"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

const (
	addonFolder = "../../../dist/flotilla"
	addonApp    = "applications.core.oam.dev/addon-flotilla"
	inVela      = "--namespace=vela-system"
)

// try runs a command in the lab. It repeats a command whose write conflicted with vela-core's update of the
// Application's status, because vela itself does not retry.
func (f fixture) try(command []string) (out string, err error) {
	for range 10 {
		if out, err = f.run(append([]string{"exec", "--"}, command...)...); err == nil || !strings.Contains(out, "the object has been modified") {
			break
		}
	}
	return out, err
}

func (f fixture) exec(command ...string) string {
	f.Helper()
	out, err := f.try(command)
	if err != nil {
		f.Fatalf("%v: %v\n%s", command, err, out)
	}
	return out
}

// refused runs a command in the lab, which must fail with output that contains every fragment.
func (f fixture) refused(command []string, fragments ...string) {
	f.Helper()
	out, err := f.try(command)
	if err == nil {
		f.Fatalf("%v has succeeded:\n%s", command, out)
	}
	f.must(suite.Contains(out, fragments...))
}

// awaitOutput repeats a command in the lab until its output contains every fragment.
func (f fixture) awaitOutput(command []string, fragments ...string) {
	f.Helper()
	var last error
	if wait.PollUntilContextTimeout(f.Context(), time.Second, 3*time.Minute, true, func(context.Context) (bool, error) {
		out, _ := f.try(command)
		last = suite.Contains(out, fragments...)
		return last == nil, nil
	}) != nil {
		f.Fatalf("%v: %v", command, last)
	}
}

func addonCommand(verb string, parameters ...string) []string {
	return append([]string{"vela", "addon", verb, addonFolder}, parameters...)
}

func field(namespace, object, path string) []string {
	return []string{"kubectl", "get", "--namespace=" + namespace, object, "--output=jsonpath=" + path}
}

// TestTheAddonOverTime needs a hub of its own: one whose vela-core has never been
// restarted, and whose addon it may change and disable.
func TestTheAddonOverTime(t *testing.T) {
	f := newFixture(t)
	f.do("up", "--hub-only", "--without-addon")
	base := []string{"registry=example.com/team", "vclusters=false"}
	enable := func(parameters ...string) []string { return addonCommand("enable", append(parameters, base...)...) }
	controller := field("flotilla-system", "deployment/flotilla", "{.spec.template.spec}")
	step := func(name string, run func(fixture)) {
		if !t.Run(name, func(t *testing.T) { run(fixture{t, f.lab}) }) {
			t.FailNow()
		}
	}
	const restart = "vela workflow restart addon-flotilla --namespace vela-system"

	step("a missing or mistyped pull Secret stops the installation and suggests the fix", func(f fixture) {
		f.refused(enable("pullSecret=login", "logLevel=debug"), "Enabling failed")
		status := []string{"vela", "status", "addon-flotilla", inVela}
		f.must(suite.Contains(f.exec(status...), "kubectl create secret docker-registry login", restart))

		f.exec("kubectl", "create", "secret", "generic", "login", inVela, "--from-literal=password=first-password")
		f.exec(strings.Fields(restart)...)
		f.awaitOutput(status, "workflowFailed", "of the type kubernetes.io/dockerconfigjson")
		f.refused([]string{"kubectl", "get", "namespace", "flotilla-system"}, "NotFound")
	})

	step("the pull Secret is copied, follows a rotation and is recorded nowhere", func(f fixture) {
		var values []string
		for _, password := range []string{"first-password", "second-password"} {
			f.exec("kubectl", "delete", "secret", "login", inVela)
			f.exec("kubectl", "create", "secret", "docker-registry", "login", inVela,
				"--docker-server=example.com", "--docker-username=robot", "--docker-password="+password)
			if values == nil {
				f.exec(strings.Fields(restart)...)
				// The stop tells it from runningWorkflow, when the controller may not be there yet.
				f.awaitOutput(field("vela-system", addonApp, "{.status.status}."), "running.")
			}
			const data = `{.data.\.dockerconfigjson}`
			encoded := f.exec(field("vela-system", "secret/login", data)...)
			f.awaitOutput(field("flotilla-system", "secret/flotilla-pull", data), encoded)
			values = append(values, password, encoded, base64.StdEncoding.EncodeToString([]byte("robot:"+password)))
		}
		f.must(suite.Contains(f.exec(controller...), `"imagePullSecrets":[{"name":"flotilla-pull"}]`))
		records := f.exec("kubectl", "get", "applications.core.oam.dev,applicationrevisions,resourcetrackers,configmaps,events", "--all-namespaces", "--output=json")
		for _, value := range values {
			if strings.Contains(records, value) {
				f.Errorf("KubeVela has recorded %s", value)
			}
		}
		// Revisions and trackers may be compressed, but a tracker's objects are also listed in the status.
		if applied := f.exec(field("vela-system", addonApp, `{.status.appliedResources[?(@.kind=="Secret")].name}`)...); applied != "" {
			f.Errorf("KubeVela has applied the Secrets %s", applied)
		}
	})

	step("a step that would be skipped is refused", func(f fixture) {
		f.refused([]string{"kubectl", "apply", "--filename=../../../examples/await-cluster.yaml"}, "await-cluster imports ext/flotilla", "kubectl rollout restart")
		// The definition may come before the restart.
		f.exec("kubectl", "get", "workflowstepdefinition/await-cluster", "--namespace=default")
	})

	step("enabling again resets nothing, and changes nothing if it would", func(f fixture) {
		state := func() string {
			return fmt.Sprint(f.exec(field("vela-system", addonApp, "{.metadata.annotations}{.spec}")...), f.exec(field("vela-system", "secret/addon-secret-flotilla", "{.data}")...))
		}
		before := state()
		f.refused(enable(), "would reset the parameters logLevel, pullSecret", "vela addon upgrade", "reset={logLevel,pullSecret}")
		if state() != before {
			f.Error("the refused command has changed the addon")
		}
	})

	step("an upgrade keeps parameters, and sets one back to its default", func(f fixture) {
		f.exec(addonCommand("upgrade", "healthInterval=20s", "logLevel=info")...)
		f.awaitOutput(controller, "--health-interval=20s", "--log-level=info", "flotilla-pull")
	})

	step("parameters are reset when asked", func(f fixture) {
		f.refused(enable("reset={pullSecret}", "logLevel=error"), "would reset the parameters healthInterval;")
		f.exec(enable("reset={pullSecret,healthInterval}", "logLevel=error")...)
		f.awaitOutput(controller, "--health-interval=1m", "--log-level=error")
		f.awaitOutput([]string{"kubectl", "get", "deployment/flotilla-pull-secret", inVela}, "NotFound")
	})

	step("a disabled addon is enabled with any parameters", func(f fixture) {
		f.exec("vela", "addon", "disable", "flotilla", "--force")
		f.awaitOutput([]string{"kubectl", "get", addonApp, inVela}, "NotFound")
		f.exec(enable()...)
		f.awaitOutput(controller, "--log-level=info")
	})
}
