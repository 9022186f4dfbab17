package hub

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/internal/clustertemplate/git/gittest"
)

// A team makes clusters from the example templates, which it can only read, in the namespace NAME.
type team struct {
	fixture
	templates, patches gittest.Repository
	templateURL        string
}

// The lab has no controller for these kinds, and no schema.
var (
	foreignKinds = map[string][]string{
		"cluster.x-k8s.io/v1beta1":                {"Cluster", "MachineDeployment"},
		"bootstrap.cluster.x-k8s.io/v1beta2":      {"EKSConfigTemplate"},
		"controlplane.cluster.x-k8s.io/v1beta2":   {"AWSManagedControlPlane"},
		"infrastructure.cluster.x-k8s.io/v1beta2": {"AWSManagedCluster", "AWSMachineTemplate", "AWSClusterRoleIdentity"},
		"argoproj.io/v1alpha1":                    {"Application"},
	}
	serveForeignKinds sync.Once
)

const foreignKind = `---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[1]s.%[2]s, labels: {foreign: "true"}},
  spec: {group: %[2]s, scope: %[5]s, names: {kind: %[4]s, plural: %[1]s},
    versions: [{name: %[3]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}
`

func (f fixture) serveForeignKinds() {
	var manifests strings.Builder
	for apiVersion, kinds := range foreignKinds {
		group, version, _ := strings.Cut(apiVersion, "/")
		for _, kind := range kinds {
			plural, scope := strings.ToLower(kind)+"s", "Namespaced"
			if kind == "AWSClusterRoleIdentity" {
				plural, scope = "awsclusterroleidentities", "Cluster"
			}
			fmt.Fprintf(&manifests, foreignKind, plural, group, version, kind, scope)
		}
	}
	f.Apply(manifests.String())
	f.awaitEstablished("hub", "--selector=foreign")
}

// awaitEstablished waits for some CustomResourceDefinitions. kubectl wait
// gives up at once on a new one, whose conditions are still null.
func (f fixture) awaitEstablished(server, which string) {
	f.Helper()
	f.Eventually(func() error {
		_, err := f.User.Run(f.Context(), "kubectl", "--context="+server, "wait", "--for=condition=Established", "crd", which)
		return err
	})
}

func newTeam(t *testing.T, name string) team {
	f := team{fixture: parallel(t, name), templates: gittest.New(t, "main"), patches: gittest.New(t, "trunk")}
	serveForeignKinds.Do(f.serveForeignKinds)
	f.templates.Copy(filepath.Join(f.User.Root, "examples", "templates"))
	f.templateURL = f.templates.Serve("")
	f.Do("kubectl", "create", "namespace", name)
	return f
}

// args expands a command line, in which TEMPLATE and PATCHES are replaced by their flags.
func (f team) args(line string) []string {
	return strings.Fields(strings.NewReplacer(
		"TEMPLATE", "--namespace "+f.name+" --repo-url "+f.templateURL+" --repo-path cluster-api",
		"PATCHES", "--overrides-path examples/patches/more-workers.yaml --patch-repo-url "+f.patches.Dir+" --patch-repo-path clusters",
	).Replace(f.fill("cluster " + line)))
}

func (f team) exits(status int, line string, fragments ...string) string {
	f.Helper()
	out, err := f.flotillaOutput(f.args(line)...)
	f.expectExited(out, err, status, f.fillAll(fragments)...)
	return out
}

// timesOut runs a command that cannot finish. It may time out before it has made all the progress that it can, so it
// is run again, as its message advises, until its output contains every fragment.
func (f team) timesOut(line string, fragments ...string) {
	f.Helper()
	f.Eventually(func() error {
		return suite.Contains(f.exits(1, line+" --timeout 2s", "is still at", "Run the same command again"), f.fillAll(fragments)...)
	})
}

func (f team) get(object, path string) (string, error) {
	return f.User.Run(f.Context(), "kubectl", "get", "--namespace="+f.name, f.fill(object), "--output=jsonpath={"+path+"}")
}

func (f team) fieldIs(object, path, want string) {
	f.Helper()
	f.Eventually(func() error {
		got, err := f.get(object, path)
		if err == nil && got != f.fill(want) {
			return fmt.Errorf("%s of %s is %q, want %q", path, object, got, want)
		}
		return err
	})
}

func (f team) awaitGone(object string) {
	f.Helper()
	f.Eventually(func() error {
		out, _ := f.get(object, ".metadata.name")
		return suite.Contains(out, "NotFound")
	})
}

func (f team) expectCommits(subjects ...string) {
	f.Helper()
	if got, want := f.patches.Subjects(), f.fill(strings.Join(subjects, "\n")); got != want {
		f.Fatalf("the commits are\n%s\nwant\n%s", got, want)
	}
}

// writeKubeconfig does for a cluster what Cluster API does once it has a control plane.
func (f team) writeKubeconfig(cluster string) {
	f.Helper()
	f.Do("kubectl", "create", "secret", "generic", "--namespace="+f.name, f.fill(cluster)+"-eks-kubeconfig",
		"--type=cluster.x-k8s.io/secret", "--from-file=value="+f.kubeconfigFile(f.kubeconfig("member3")))
}

// kustomizeBuild returns what kubectl's kustomize makes of a cluster's folder.
func (f team) kustomizeBuild(cluster string) string {
	f.Helper()
	dir := f.TempDir()
	f.Do("git", "clone", f.patches.Dir, dir)
	return f.Do("kubectl", "kustomize", filepath.Join(dir, "clusters", f.fill(cluster)))
}
