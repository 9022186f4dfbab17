package node

import (
	"errors"
	"fmt"
	"testing"

	"github.com/flotilla-oam/flotilla/e2e/programs"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

const (
	sandbox     = "sandbox"
	sandboxFile = "examples/environment.yaml"
)

func TestAnEnvironmentWithNoApplication(t *testing.T) {
	step(t, "enable the addon", fixture.enableAddon)
	step(t, "it joins, with its values", func(f fixture) {
		f.Apply(f.read(sandboxFile))
		f.awaitEnvironmentMessage(sandbox, "Ready:", "version 0.36.1 at https://sandbox.vcluster-sandbox.svc:443")
		f.Must(suite.Contains(f.Do("kubectl", "get", "persistentvolumeclaims", "--namespace=vcluster-sandbox"), "2Gi"))
		f.writeMarkerData(sandbox)
	})
	step(t, "invalid environments are refused and change nothing", invalidEnvironments)
	step(t, "its pod is killed, and it needs no new join", killVCluster)
	step(t, "a new version keeps the data", upgradeVCluster)
	step(t, "kubectl delete leaves nothing", func(f fixture) {
		f.Do("kubectl", "delete", "-f", sandboxFile)
		f.expectGone(sandbox)
	})
}

func invalidEnvironments(f fixture) {
	good, pod := f.read(sandboxFile), f.pods("vcluster-sandbox", "app", "vcluster")[0]
	out, _ := f.User.RunOn(f.Context(), f.Edit(good, "  values:\n", "  values:\n    plugins: {mine: {image: mine}}\n"), "kubectl", "apply")
	f.Must(suite.Contains(out, "may not set values.plugins", "allowedValues"))

	for _, problem := range []struct{ old, new, want string }{
		{"size: 2Gi", "size: [2Gi]", "controlPlane.statefulSet.persistence.volumeClaim.size"},
		{"knative-serving: {", "knative-servng: {", "knative-servng"},
		{"0.36.1", "0.35.0", "cannot take its data back"},
	} {
		f.Apply(f.Edit(good, problem.old, problem.new))
		f.Eventually(func() error {
			return suite.Contains(f.Do("kubectl", "get", "vclusterenvironment", sandbox, `--output=jsonpath={.status.conditions[?(@.type=="Accepted")]}`), "False", problem.want)
		})
	}
	f.Apply(good)
	f.awaitEnvironmentMessage(sandbox, "Ready:")
	if now := f.pods("vcluster-sandbox", "app", "vcluster")[0]; now.UID != pod.UID {
		f.Error("the vCluster's pod was replaced")
	}
}

func killVCluster(f fixture) {
	joined, pod := f.secret(fleet.SecretNamespace, sandbox), f.pods("vcluster-sandbox", "app", "vcluster")[0]
	f.Do("kubectl", "delete", "pod", "--namespace="+pod.Namespace, pod.Name, "--grace-period=1")
	f.expectMarkerData(sandbox)
	f.awaitEnvironmentMessage(sandbox, "Ready:")
	if now := f.secret(fleet.SecretNamespace, sandbox); now.ResourceVersion != joined.ResourceVersion {
		f.Error("the cluster's Secret was written again")
	}
}

func upgradeVCluster(f fixture) {
	const next = programs.NextVClusterVersion
	f.Apply(f.Edit(f.read(sandboxFile), "0.36.1", next))
	f.awaitEnvironmentMessage(sandbox, "Ready:", "version "+next)
	pod := f.pods("vcluster-sandbox", "app", "vcluster")[0]
	f.Must(errors.Join(suite.Contains(pod.Spec.Containers[0].Image, ":"+next), suite.Contains(fmt.Sprint(pod.Status.ContainerStatuses[0].Ready), "true")))
	f.expectMarkerData(sandbox)

	// With no version set, the vCluster keeps its current version, which is not the addon's default.
	f.Apply(f.Edit(f.read(sandboxFile), "  version: 0.36.1\n", ""))
	f.awaitEnvironmentMessage(sandbox, "Ready:", "version "+next)
}
