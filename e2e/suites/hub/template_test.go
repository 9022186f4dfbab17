package hub

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

func TestAClusterAPIClusterFromCreateToDelete(t *testing.T) {
	f := newTeam(t, "capi")
	const create = "create --cluster-name NAME --cluster-set NAME-prod TEMPLATE PATCHES --as NAME"
	f.exits(1, create, "flotilla-cluster-creator", "Nothing has been changed")
	f.allow("applications", `{apiGroups: [core.oam.dev], resources: [applications], verbs: ["*"]}`)
	f.Eventually(func() error {
		return suite.Contains(f.exits(1, create), "cannot apply MachineDeployment capi-workers", "Nothing has been changed")
	})
	f.expectCommits()

	f.Do("kubectl", "create", "clusterrolebinding", f.name, "--clusterrole=flotilla-cluster-creator", "--user="+f.name)
	f.Eventually(func() error {
		return suite.Contains(f.exits(1, create), "may not get the Secret capi/capi-eks-kubeconfig", "Nothing has been changed")
	})
	f.Do("kubectl", "create", "role", "kubeconfigs", "--namespace", f.name, "--verb=get", "--resource=secrets")
	f.Do("kubectl", "create", "rolebinding", "kubeconfigs", "--namespace", f.name, "--role=kubeconfigs", "--user="+f.name)
	f.Eventually(func() error { _, err := f.flotillaOutput(f.args(create)...); return err })
	if printed, built := f.Do("flotilla", f.args(create+" --dry-run")...), f.kustomizeBuild("NAME"); printed != built {
		t.Errorf("--dry-run prints\n%s\nand kustomize\n%s", printed, built)
	}
	f.fieldIs("cluster/NAME-eks", ".spec.controlPlaneRef.name", "NAME-control-plane")
	f.fieldIs("machinedeployment/NAME-workers", ".spec.replicas} {.spec.clusterName} {.spec.template.spec.infrastructureRef.name", "3 NAME-eks NAME-workers")
	f.fieldIs("awsmanagedcontrolplane/NAME-control-plane", ".spec.identityRef.name", "NAME-account")

	f.registrationIs("Ready", "False", "NAME-eks-kubeconfig")
	f.timesOut(create+" --wait", "NAME-eks-kubeconfig")
	f.writeKubeconfig("NAME")
	f.exits(0, create+" --wait", "NAME is ready.")
	f.expectCommits("Create cluster NAME")
	f.exits(1, "create --cluster-name NAME TEMPLATE", "the cluster NAME already exists")
	f.exits(1, "create --cluster-name member1 TEMPLATE PATCHES", "the hub already has a cluster member1")

	f.Up(f.Edit(f.fill(settingsApplication), f.fill("NAME-staging, "), ""))
	f.Running(f.name)
	f.expectGreeting(f.name, "hello from capi")
	f.exits(1, "delete NAME --yes --as NAME", "NAME is in use by Application default/NAME", "Nothing has been changed")
	alias := filepath.Join(t.TempDir(), "alias.git")
	f.Must(os.Symlink(f.patches.Dir, alias))
	f.exits(1, "delete NAME --yes --patch-repo-path clusters --patch-repo-url "+alias, "the hub's cluster NAME is from clusters/NAME", "Nothing has been changed")
	f.Do("vela", "delete", f.name, "--yes")
	f.exits(1, "delete NAME --as NAME", "Delete the cluster NAME, with all that is in it", "not confirmed")
	f.expectCommits("Create cluster NAME")

	// Cluster API keeps its Cluster while it deletes the machines, and needs the other objects for that.
	hold := func(finalizers string) {
		f.Do("kubectl", "patch", "--namespace=capi", "cluster/capi-eks", "--type=merge", `--patch={"metadata": {"finalizers": `+finalizers+`}}`)
	}
	hold(`["cluster.x-k8s.io/cluster"]`)
	f.timesOut("delete NAME --yes --as NAME", "is still at Deleting")
	f.fieldIs("cluster/NAME-eks", ".metadata.deletionGracePeriodSeconds", "0")
	f.Must(f.clusterSecretAbsent())
	f.fieldIs("awsclusterroleidentity/NAME-account", ".metadata.name} {.metadata.deletionTimestamp", "NAME-account ")
	f.exits(1, create, "NAME is being deleted")
	hold("null")
	f.awaitGone("applications.core.oam.dev/cluster-NAME")
	f.awaitGone("awsclusterroleidentity/NAME-account")
	f.expectCommits("Delete cluster NAME", "Create cluster NAME")
}

func TestPromotingStagingChangesStagingAlone(t *testing.T) {
	f := newTeam(t, "pace")
	f.exits(0, "create --cluster-name NAME-a --cluster-set NAME-staging TEMPLATE PATCHES")
	f.exits(0, "create --cluster-name NAME-b --cluster-set NAME-staging TEMPLATE --patch-repo-url "+f.patches.Dir)
	f.exits(0, "create --cluster-name NAME-live --cluster-set NAME-prod TEMPLATE PATCHES")
	f.expectCommits("Create cluster NAME-live", "Create cluster NAME-a")
	machinesAre := func(cluster, want string) {
		f.Helper()
		f.fieldIs("awsmachinetemplate/"+cluster+"-workers", ".spec.template.spec.instanceType", want)
	}

	first := f.templates.Git("rev-parse", "main")
	f.templates.Edit("cluster-api/workers.yaml", "t3.large", "t3.xlarge")
	latest := f.templates.Edit("vcluster/environment.yaml", "2Gi", "4Gi")
	f.exits(0, "sync NAME-a NAME-b NAME-live")
	for _, cluster := range []string{"NAME-a", "NAME-b", "NAME-live"} {
		machinesAre(cluster, "t3.large")
		f.fieldIs("applications.core.oam.dev/cluster-"+cluster, ".metadata.generation", "1")
	}
	f.exits(0, "list", f.templateURL+"//cluster-api "+first[:7]+" 1")

	f.exits(0, "promote --set NAME-staging", "NAME-a: "+first[:7]+" -> "+latest[:7], "NAME-b: ", "t3.xlarge")
	machinesAre("NAME-a", "t3.xlarge")
	machinesAre("NAME-b", "t3.xlarge")
	f.fieldIs("applications.core.oam.dev/cluster-NAME-live", ".metadata.generation", "1")
	f.exits(0, "list", "//cluster-api "+first[:7]+" 1", "//cluster-api "+latest[:7]+" 0")
	f.exits(0, "promote NAME-b --to "+first)
	machinesAre("NAME-b", "t3.large")
	f.expectCommits("Promote NAME-a", "Create cluster NAME-live", "Create cluster NAME-a")

	// A pipeline applies what was edited by hand, and what was only pushed.
	f.patches.Edit("clusters/pace-live/more-workers.yaml", "replicas: 3", "replicas: 9")
	f.exits(0, "create --cluster-name NAME-new TEMPLATE PATCHES --no-apply")
	f.exits(0, "sync --all --namespace NAME --patch-repo-path clusters --patch-repo-url "+f.patches.Dir, "Applied NAME-live at "+first[:7])
	f.fieldIs("machinedeployment/NAME-live-workers", ".spec.replicas", "9")
	machinesAre("NAME-new", "t3.xlarge")
}

func TestDroppingAClustersObjectsNeedsConsent(t *testing.T) {
	f := newTeam(t, "consent")
	f.exits(0, "create --cluster-name NAME TEMPLATE PATCHES")
	f.writeKubeconfig("NAME")
	f.fieldIs("applications.core.oam.dev/cluster-NAME", ".status.status", "running")

	out, err := f.User.Run(t.Context(), "kubectl", "patch", "--namespace=consent", "applications.core.oam.dev/cluster-consent", "--type=json",
		`--patch=[{"op": "replace", "path": "/spec/components/1/properties/objects/0/metadata/name", "value": "other"}]`)
	f.expectExited(out, err, 1, "would delete a cluster that was made from a template")

	f.templates.Edit("cluster-api/workers.yaml", "name: workers", "name: pool")
	f.exits(1, "promote NAME", "NAME would lose", "MachineDeployment NAME-workers", "not confirmed", "Nothing has been changed")
	f.expectCommits("Create cluster NAME")
	f.exits(0, "promote NAME --yes")
	f.fieldIs("machinedeployment/NAME-pool", ".spec.replicas", "3")
	f.awaitGone("machinedeployment/NAME-workers")

	f.patches.Edit("clusters/consent/kustomization.yaml", "namePrefix: consent-", "namePrefix: renamed-")
	f.exits(1, "sync NAME", "Cluster NAME-eks", "not confirmed")
	f.exits(0, "sync NAME --yes")
	f.writeKubeconfig("renamed")
	f.awaitGone("cluster/NAME-eks")
	f.exits(0, "delete NAME --yes", "NAME is deleted.")
	f.awaitGone("cluster/renamed-eks")
}

func TestArgoCDIsPointedAtTheFolder(t *testing.T) {
	f := newTeam(t, "argo")
	const create, source = "create --argocd --argocd-namespace NAME TEMPLATE PATCHES --cluster-name ", ".spec.source.repoURL} {.spec.source.path} {.spec.source.targetRevision"
	f.exits(0, create+"NAME")
	f.fieldIs("applications.argoproj.io/cluster-NAME", source, "file://"+f.patches.Dir+" clusters/NAME trunk")
	f.awaitGone("applications.core.oam.dev/cluster-NAME")
	f.writeKubeconfig("NAME")
	f.exits(0, create+"NAME --wait", "NAME is ready.")

	commit := f.templates.Edit("cluster-api/workers.yaml", "t3.large", "t3.xlarge")
	f.exits(0, "promote NAME", "t3.xlarge")
	f.Must(suite.Contains(f.kustomizeBuild("NAME"), "t3.xlarge"))

	readable := f.templateURL
	f.templateURL = f.templates.Serve("a password that the team lacks")
	f.exits(0, create+"NAME-far --repo-revision "+commit, "These checks are therefore skipped: that the commit exists", "Applied NAME-far")
	f.exits(0, "list", readable+"//cluster-api "+commit[:7]+" 0", f.templateURL+"//cluster-api "+commit[:7]+" ?")

	f.timesOut("delete NAME --yes", "waiting for the Application cluster-NAME to go")
	f.Eventually(f.clusterSecretAbsent)
	f.Eventually(func() error {
		f.timesOut("delete NAME --yes") // There is no Argo CD to remove the Application's finalizer.
		deleted, err := f.get("applications.argoproj.io/cluster-NAME", ".metadata.deletionGracePeriodSeconds")
		return errors.Join(err, suite.Contains(deleted, "0"))
	})
	f.Must(suite.Contains(f.patches.Git("ls-tree", "--name-only", "trunk:clusters"), "argo-far"))
	f.expectCommits("Delete cluster NAME", "Create cluster NAME-far", "Promote NAME", "Create cluster NAME")
}
