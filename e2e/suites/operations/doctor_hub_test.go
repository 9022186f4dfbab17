package operations

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/internal/view/doctor"
)

func TestDoctorOnAHealthyHub(t *testing.T) {
	f := newFixture(t)
	out := f.Do("flotilla", "doctor")
	t.Log("\n" + out)
	f.Must(suite.Contains(out, "Kubernetes v1.", "KubeVela v1.11.0", "2 of 2 are reachable", "No faults."))
	if !f.Doctor().Healthy || strings.Contains(out, "crossplane") {
		t.Error("want a healthy hub, and nothing of Crossplane with vclusters=false")
	}
	if traits := f.Do("kubectl", "get", inVela, "traitdefinitions", "--output=name"); strings.Contains(traits, "flotilla-probe") {
		t.Errorf("the dry run has left a definition:\n%s", traits)
	}

	out, _ = f.User.Run(t.Context(), "flotilla", "doctor", "--context=member1")
	f.Must(suite.Contains(out, "there is no vela-core", "the cluster gateway is not installed", "Flotilla is not enabled", "found 3 faults"))
}

func TestDoctorFindsWhatIsMissing(t *testing.T) {
	f := newFixture(t)
	f.PauseAddon()
	for _, c := range []struct{ check, namespace, object, fragments string }{
		{"crds", inVela, "crd/vclusteraddons.flotilla.oam.dev", "vclusteraddons.flotilla.oam.dev"},
		{"definitions", inVela, "workflowstepdefinition/join-cluster", "join-cluster"},
		{"admission", inVela, "validatingadmissionpolicybinding/flotilla-dropped-vcluster", "Binding flotilla-dropped-vcluster"},
		{"admission", inVela, "validatingadmissionpolicy/flotilla-unused-policy", "Policy flotilla-unused-policy"},
		{"roles", inSystem, "rolebinding/flotilla-own", "RoleBinding flotilla-system/flotilla-own"},
	} {
		f.Do("kubectl", "delete", c.namespace, c.object)
		f.AwaitDoctorFinding(c.check, doctor.Fault, "missing", c.fragments, "vela addon upgrade")
	}
	// Without that role it cannot renew its Lease.
	f.AwaitDoctorFinding("leader", doctor.Fault, "no replica leads")
	f.Do("kubectl", "delete", inSystem, "deployment/flotilla", "service/flotilla")
	f.AwaitDoctorFinding("controller", doctor.Fault, "is missing", "vela addon upgrade")
	f.AwaitDoctorFinding("provider", doctor.Fault, "there is no provider", "vela addon upgrade")

	f.RepairAddon()
	f.routeToProvider()
	f.AwaitDoctorHealthy()
}

func TestDoctorFindsWhatHasStopped(t *testing.T) {
	f := newFixture(t)
	f.PauseAddon()
	f.scale(inSystem, "deployment/flotilla", 1)
	f.AwaitDoctorFinding("controller", doctor.Warning, "one replica")
	f.scale(inSystem, "deployment/flotilla", 0)
	f.AwaitDoctorFinding("controller", doctor.Fault, "scaled to zero", "kubectl scale -n flotilla-system deployment/flotilla --replicas=2")
	f.AwaitDoctorFinding("provider", doctor.Fault, "does not answer")
	f.scale(inSystem, "deployment/flotilla", 2)
	f.RepairAddon()

	f.scale(inVela, "deployment/kubevela-cluster-gateway", 0)
	f.AwaitDoctorFinding("gateway", doctor.Fault, "does not answer")
	f.AwaitDoctorFinding("clusters", doctor.Unchecked, "member1, member2", "fix the gateway first")
	f.scale(inVela, "deployment/kubevela-cluster-gateway", 1)

	f.setVelaCoreTag("v1.10.4")
	f.AwaitDoctorFinding("kubevela", doctor.Fault, "v1.10.4 is too old", "1.11.0 or later")
	f.scale(inVela, velaCore, 0)
	f.AwaitDoctorFinding("kubevela", doctor.Fault, "scaled to zero")
	f.setVelaCoreTag("v1.11.0")
	f.scale(inVela, velaCore, 1)
	f.AwaitDoctorHealthy()
}

func (f fixture) restartVelaCore() {
	f.Helper()
	_, err := f.User.KillDaemon("vela-core")
	f.Must(err)
}

// The doctor asks vela-core's webhook, so a real step shows that workflows agree with it.
func TestDoctorKnowsWhetherThePackageIsLoaded(t *testing.T) {
	f := newFixture(t)
	f.PauseAddon()
	f.Do("kubectl", "delete", inVela, "packages.cue.oam.dev/flotilla")
	f.AwaitDoctorFinding("package", doctor.Fault, "is missing")
	f.restartVelaCore()
	f.Eventually(func() error { // vela-core's webhooks refuse everything until it runs again.
		_, err := f.User.Run(t.Context(), "kubectl", "annotate", inVela, "application/addon-flotilla", "--dry-run=server", "probe=true")
		return err
	})
	f.RepairAddon()
	f.AwaitDoctorFinding("package", doctor.Warning, "has not loaded", "rollout restart")

	f.register("edge", unchanged)
	example, err := os.ReadFile(filepath.Join(f.User.Root, "examples/await-cluster.yaml"))
	f.Must(err)
	out, _ := f.User.RunOn(t.Context(), string(example), "kubectl", "apply")
	f.Must(suite.Contains(out, "await-cluster imports ext/flotilla", "rollout restart"))
	f.AwaitDoctorFinding("package", doctor.Fault, "no Application can use these steps: default/await-cluster")

	f.restartVelaCore()
	f.AwaitDoctorHealthy()
	f.Apply(string(example))
	f.AwaitStatusContains("await-edge", "edge: Joined")
	f.Do("kubectl", "delete", "application/await-edge", "workflowstepdefinition/await-cluster", "clusterregistration/edge")
}

func TestDoctorFindsAuthenticationWithoutImpersonation(t *testing.T) {
	f := newFixture(t)
	originalArgs := f.velaCoreArgs()
	f.setVelaCoreArgs(f.Edit(originalArgs, `AuthenticateApplication=false"`, `AuthenticateApplication=true", "--authentication-with-user", "--authentication-group-pattern=*"`))
	f.AwaitDoctorFinding("authentication", doctor.Fault, "impersonateUsers is off", "impersonateUsers=true")

	upgrade := func(parameter string) {
		f.Eventually(func() error { // vela-core is starting again.
			_, err := f.User.Run(t.Context(), "vela", "addon", "upgrade", "./dist/flotilla", parameter)
			return err
		})
	}
	upgrade("impersonateUsers=true")
	f.AwaitDoctorFinding("authentication", doctor.OK, "and so is impersonateUsers")
	f.setVelaCoreArgs(originalArgs)
	upgrade("impersonateUsers=false")
	f.AwaitDoctorHealthy()
}

func TestDoctorReportsWhatItMayNotCheck(t *testing.T) {
	f := newFixture(t)
	// Every authenticated user may read these.
	open := []string{"kubernetes", "gateway", "controller"}
	report := f.Doctor("--as=nobody")
	for _, finding := range report.Findings {
		if !slices.Contains(open, finding.Check) {
			f.Must(suite.HasFinding(report, finding.Check, doctor.Unchecked, "you may not"))
		}
	}
	if report.Healthy || report.Count(doctor.OK) != len(open) || report.Count(doctor.Fault) > 0 {
		t.Errorf("want neither health nor a fault: %+v", report)
	}
	f.Must(suite.Contains(f.Do("flotilla", "doctor", "--as=nobody"), "could not run"))

	f.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: lister}, rules: [
  {apiGroups: [cluster.core.oam.dev], resources: [clustergateways], verbs: [list]}, {apiGroups: [cue.oam.dev], resources: [packages], verbs: [get]}]}`)
	f.Do("kubectl", "create", "clusterrolebinding", "lister", "--clusterrole=lister", "--user=lister")
	f.Eventually(func() error {
		return suite.HasFinding(f.Doctor("--as=lister"), "clusters", doctor.Unchecked, "you may not get clustergateways/proxy: member1, member2")
	})
	report = f.Doctor("--as=lister")
	f.Must(suite.HasFinding(report, "clusters", doctor.Unchecked, "when credentials expire"))
	f.Must(suite.HasFinding(report, "package", doctor.Unchecked, "you may not create a TraitDefinition"))
	f.Do("kubectl", "delete", "clusterrolebinding/lister", "clusterrole/lister")
}
