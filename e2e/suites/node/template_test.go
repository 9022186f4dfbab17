package node

import (
	"path/filepath"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/internal/clustertemplate/git/gittest"
)

const tenantApplication = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: notice}
spec:
  components:
    - {name: notice, type: k8s-objects, properties: {objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: notice}}]}}
  policies:
    - {name: where, type: clusterset-topology, properties: {clusterSets: [tenants]}}
  workflow:
    steps:
      - {name: ship, type: clusterset-deploy, properties: {policies: [where]}}
`

func TestAVClusterFromATemplate(t *testing.T) {
	const tenant = "tenant"
	templates, patches := gittest.New(t, "main"), gittest.New(t, "main")
	url := templates.Serve("")
	cluster := func(f fixture, args ...string) (string, error) {
		return f.User.Run(f.Context(), "flotilla", append(append([]string{"cluster"}, args...), "--as="+tenant)...)
	}
	expect := func(f fixture, fragments string, args ...string) {
		f.Helper()
		out, err := cluster(f, args...)
		f.Log(out)
		f.Must(err)
		f.Must(suite.Contains(out, fragments))
	}
	step(t, "enable the addon", fixture.enableAddon)
	step(t, "create, until it is joined", func(f fixture) {
		f.Do("kubectl", "create", "clusterrolebinding", tenant, "--clusterrole=flotilla-cluster-creator", "--user="+tenant)
		templates.Copy(filepath.Join(f.User.Root, "examples", "templates"))
		expect(f, "tenant is ready.", "create", "--cluster-name", tenant, "--cluster-set=tenants", "--repo-url", url, "--repo-path=vcluster",
			"--overrides-path=examples/patches/bigger-volume.yaml", "--patch-repo-url", patches.Dir, "--wait", "--timeout", f.Limit.String())
		f.Must(suite.Contains(f.Do("kubectl", "get", "persistentvolumeclaims", "--namespace=vcluster-tenant"), "3Gi"))
		f.Running("cluster-tenant")
	})
	step(t, "it gets an Application through its set", func(f fixture) {
		f.Up(tenantApplication)
		f.Running("notice")
		f.Must(f.Cluster(tenant).Get(f.Context(), types.NamespacedName{Namespace: "default", Name: "notice"}, &corev1.ConfigMap{}))
		out, _ := cluster(f, "delete", tenant, "--yes")
		f.Must(suite.Contains(out, "in use by Application default/notice", "Nothing has been changed"))
	})
	step(t, "a promotion reaches it", func(f fixture) {
		templates.Edit("vcluster/environment.yaml", "spec:\n", "spec:\n  labels: {tier: gold}\n")
		expect(f, "gold", "promote", "--set=tenants")
		f.Eventually(func() error { return suite.Contains(f.Do("vela", "cluster", "list"), "tier=gold") })
	})
	step(t, "delete leaves nothing", func(f fixture) {
		f.Do("vela", "delete", "notice", "--yes")
		expect(f, "tenant is deleted.", "delete", tenant, "--yes", "--timeout", f.Limit.String())
		f.expectGone(tenant)
		if left := patches.Git("ls-tree", "main"); left != "" {
			f.Errorf("git still has %s", left)
		}
	})
}
