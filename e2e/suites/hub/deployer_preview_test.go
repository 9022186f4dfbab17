package hub

import (
	"errors"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// bindRole gives a user of its own a ClusterRole in the namespace default alone, and returns the flag to act as that user.
func (f fixture) bindRole(role string) (as string) {
	f.Helper()
	who := f.name + "-" + role
	f.Do("kubectl", "create", "rolebinding", who, "--clusterrole=flotilla-"+role, "--user="+who)
	f.Eventually(func() error {
		_, err := f.User.Run(f.Context(), "flotilla", "inventory", "--crds=", "--namespace=default", "--as="+who)
		return err
	})
	return " --as=" + who
}

// This test is not parallel, because a render lists every set of a cluster, and other tests add the members to their
// sets.
func TestARoleInOneNamespaceIsEnoughToPreview(t *testing.T) {
	f := fixture{suite.New(t, limit), "confined"}
	application := f.deploySettings()
	changed := f.Edit(application, "{greeting: hello}", "{greeting: goodbye}")
	f.exitsOn(changed, "diff --as=nobody", 1, "ask for a RoleBinding to the ClusterRole flotilla-viewer")
	for _, role := range []string{"viewer", "deployer"} {
		as := f.bindRole(role)
		if _, err := f.User.Run(t.Context(), "kubectl", "get", "secrets", "--namespace=vela-system", as[1:]); err == nil {
			t.Errorf("a %s may list the Secrets of clusters", role)
		}
		f.exitsOn(changed, "validate"+as, 0, "2 objects on 2 clusters")
		f.exitsOn(changed, "diff --exit-code"+as, 3, `data.greeting: "hello" -> "goodbye"`)
		if diff := cmp.Diff(f.exitsOn(changed, "render", 0), f.exitsOn(changed, "render"+as, 0)); diff != "" {
			t.Errorf("a %s gets a different render (-administrator +%[1]s):\n%s", role, diff)
		}
	}

	// A cluster that joins later has the same labels and version for both.
	f.joinProd("confined-late", f.kubeconfig("member3"))
	late := func(as string) (string, error) {
		var file fleet.InventoryFile
		out, err := f.User.Run(t.Context(), "flotilla", "inventory", "--crds=", "--namespace=default", "-o", "json", "--as="+as)
		err = errors.Join(err, yaml.Unmarshal([]byte(out), &file))
		for _, c := range file.Clusters {
			if c.Name == "confined-late" {
				return fmt.Sprint(c), err
			}
		}
		return "", errors.Join(err, errors.New("the cluster is not listed"))
	}
	f.Eventually(func() error {
		want, errWant := late("")
		got, errGot := late("confined-viewer")
		return errors.Join(errWant, errGot, suite.Contains(got, want, "confined-prod", "v1."))
	})

	f.Do("kubectl", "delete", "rolebinding", "confined-viewer")
	f.Eventually(func() error {
		out, _ := f.User.Run(t.Context(), "kubectl", "get", "configmap/flotilla-fleet", "--namespace=flotilla-system", "--as=confined-viewer")
		return suite.Contains(out, "Forbidden")
	})
}

func TestPreviewsOfVClustersAgreeWithTheHub(t *testing.T) {
	f := parallel(t, "foreseen")
	// This hub cannot make vClusters, so the workflow stops before them.
	platform := f.fill(`apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: NAME}
spec:
  components:
    - {name: NAME-a, type: vcluster, properties: {domain: a.example.com}}
    - {name: NAME-b, type: vcluster, properties: {clusterSet: b}}
  workflow:
    steps:
      - {name: hold, type: suspend}
      - {name: make, type: join-cluster, properties: {components: [NAME-a, NAME-b]}}
`)
	viewer, deployer := f.bindRole("viewer"), f.bindRole("deployer")
	f.exitsOn(platform, "validate --server"+deployer, 0, "2 vClusters")
	f.exitsOn(platform, "render"+viewer, 0, "kind: VClusterEnvironment")
	f.exitsOn(platform, "diff"+viewer, 0, "0 deleted, 0 detached, 2 created")
	f.Up(platform)
	f.exitsOn(platform, "diff --exit-code"+deployer, 0, "No differences.")
	f.exitsOn(f.Edit(platform, "a.example.com", "a.example.org"), "diff --exit-code"+deployer, 3, "from *.a.example.com to *.a.example.org")

	for values, path := range map[string]string{"{logging.encoding: json}": "values.logging.encoding", "{controlPlane: {statefulSet: [image]}}": "values.controlPlane.statefulSet"} {
		forbidden := f.Edit(platform, "clusterSet: b", "values: "+values)
		f.exitsOn(forbidden, "validate"+viewer, 1, ":7:", "a vCluster may not set "+path+";")
		f.Refused(forbidden, "a vCluster may not set "+path+";")
	}

	ownAddOn := f.Edit(platform, "clusterSet: b", "addons: {foreseen: {}}")
	f.exitsOn(ownAddOn, "validate"+viewer, 1, `no add-on "foreseen"`)
	f.Apply(`{apiVersion: flotilla.oam.dev/v1alpha1, kind: VClusterAddOn, metadata: {name: foreseen},
  spec: {namespace: queue, deployments: [queue], chart: {repository: "oci://registry.example.com/charts", name: queue, version: 1.0.0}}}`)
	f.Eventually(func() error {
		_, err := f.User.RunOn(t.Context(), ownAddOn, "flotilla", "validate", viewer[1:])
		return err
	})

	dropped := f.Edit(f.Edit(platform, "    - {name: foreseen-b, type: vcluster, properties: {clusterSet: b}}\n", ""), ", foreseen-b]", "]")
	for _, as := range []string{"", viewer, deployer} {
		f.exitsOn(dropped, "diff"+as, 0, "vCluster foreseen-b would be deleted", "The hub would refuse this edit")
		f.exitsOn(dropped, "validate"+as, 1, "the hub would refuse this edit", "deletionPolicy: Delete")
	}
	f.Refused(dropped, "deletionPolicy: Delete")

	// Only the API server's own policy knows this refusal, and the dry run finds it.
	f.Up(f.Edit(platform, "clusterSet: b", "deletionPolicy: Orphan"))
	f.exitsOn(dropped, "diff"+deployer, 0, "vCluster foreseen-b would be detached", "let the workflow finish")
	f.Up(f.Edit(platform, "clusterSet: b", "deletionPolicy: Delete"))
	f.exitsOn(dropped, "validate"+deployer, 0)
	f.exitsOn(dropped, "diff"+deployer, 0, "vCluster foreseen-b would be deleted")
	f.Up(dropped)
}
