package rights

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// registration takes its kubeconfig from the Secret kubeconfig, which the administrator may read.
func registration(name, fields string) string {
	return fmt.Sprintf(`{apiVersion: flotilla.oam.dev/v1alpha1, kind: ClusterRegistration, metadata: {name: %s},
spec: {forProvider: {kubeconfigSecretRef: {namespace: default, name: kubeconfig}, %s}}}`, name, fields)
}

func clusterSet(name, spec string) string {
	return fmt.Sprintf("{apiVersion: flotilla.oam.dev/v1alpha1, kind: ClusterSet, metadata: {name: %s}, spec: {%s}}\n---\n", name, spec)
}

func TestOnlyAFleetAdministratorMakesClusters(t *testing.T) {
	f := newFixture(t)
	for _, manifest := range []string{VCluster("new", ""), registration("new", "")} {
		f.Must(f.ApplyAs(Administrator, manifest, dryRun))
		_, err := f.User.RunOn(t.Context(), manifest, "kubectl", "create", "--validate=false", "--as="+Tenant)
		f.Must(refusal(err, `User "tenant" cannot create`))
	}
	f.Must(f.ApplyAs(Tenant, f.Edit(VClusterApplication, "member", "tenants")))
	f.awaitStepMessage("tenants", "vclusterenvironments", `User "tenant" cannot`)
	f.Must(f.Absent(f.User.Hub, "", "tenants", &v1alpha1.VClusterEnvironment{}))
}

const joinerRole = `apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: joiner}
rules:
  - {apiGroups: [flotilla.oam.dev], resources: [vclusterenvironments, clusterregistrations, clustersets], verbs: [get, create, patch]}
  - {apiGroups: [flotilla.oam.dev], resources: [clustersets], resourceNames: [open], verbs: [join]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [kubeconfig, second], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: joiner}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: joiner}
subjects: [{kind: User, name: joiner}]
---
`

func TestJoiningASetNeedsTheVerbJoin(t *testing.T) {
	const joiner, setLabel = "joiner", "cluster.open-cluster-management.io/clusterset"
	f := newFixture(t)
	f.Apply(joinerRole +
		clusterSet("open", "clusterSelector: {matchLabels: {tier: free}}") +
		clusterSet("listed", "clusters: [vip]") +
		clusterSet("gold", "clusterSelector: {matchLabels: {tier: gold}}") +
		clusterSet("nested", "clusterSelector: {matchLabels: {"+setLabel+": open, inner: ring}}") +
		clusterSet("europe", `clusterSelector: {matchExpressions: [{key: region, operator: In, values: [eu]},
  {key: stage, operator: NotIn, values: [test]}, {key: owner, operator: Exists}, {key: retired, operator: DoesNotExist}]}`))
	expect := func(manifest, refusedSet string) {
		t.Helper()
		f.Eventually(func() error {
			if refusedSet == "" {
				return f.ApplyAs(joiner, manifest, dryRun)
			}
			return refusal(f.ApplyAs(joiner, manifest, dryRun), "joiner may not put a cluster in the set "+refusedSet+";", "verb join on clustersets/"+refusedSet)
		})
	}
	for _, c := range []struct{ name, fields, refusedSet string }{
		{"vip", "", "listed"},
		{"new", "clusterSet: prod", "prod"},
		{"new", "labels: {" + setLabel + ": prod}", "prod"},
		{"new", "labels: {tier: gold}", "gold"},
		{"new", "clusterSet: open, labels: {inner: ring}", "nested"},
		{"new", "labels: {region: eu, owner: me}", "europe"},
		{"new", "", ""},
		{"new", "clusterSet: open", ""},
		{"new", "labels: {tier: free}", ""},
		{"new", "labels: {region: us, owner: me}", ""},
		{"new", "labels: {region: eu}", ""},
		{"new", "labels: {region: eu, owner: me, stage: test}", ""},
		{"new", "labels: {region: eu, owner: me, retired: sadly}", ""},
	} {
		expect(VCluster(c.name, c.fields), c.refusedSet)
		expect(registration(c.name, c.fields), c.refusedSet)
	}

	// An update needs the right only for the sets that it adds, or for all its sets if it changes the kubeconfig.
	const placed = "clusterSet: prod, labels: {tier: gold}"
	f.Must(f.ApplyAs(Administrator, registration("placed", placed)))
	expect(registration("placed", placed+", attempts: 5"), "")
	expect(registration("placed", "clusterSet: open"), "")
	expect(registration("placed", "clusterSet: other, labels: {tier: gold}"), "other")
	expect(registration("placed", "clusterSet: prod, labels: {tier: gold, region: eu, owner: me}"), "europe")
	expect(f.Edit(registration("placed", "clusterSet: prod"), "name: kubeconfig", "name: second"), "prod")
	expect(f.Edit(registration("placed", "labels: {tier: gold}"), "name: kubeconfig", "name: second"), "gold")
	f.Do("kubectl", "delete", "clusterregistration", "placed")

	expect(clusterSet("listed", "clusters: [vip, mine]"), "listed")
	expect(clusterSet("gold", "clusterSelector: {}"), "gold")
	expect(clusterSet("listed", "clusters: []"), "")
	expect(clusterSet("open", "clusters: [mine]"), "")
}

func TestASecretMustBeReadableByWhoRefersToIt(t *testing.T) {
	f := newFixture(t)
	const copying = "secrets: [{namespace: %s, name: kubeconfig}]"
	for _, manifest := range []string{VCluster("new", copying), registration("new", copying)} {
		f.Must(f.ApplyAs(Administrator, fmt.Sprintf(manifest, "default"), dryRun))
		f.Must(refusal(f.ApplyAs(Administrator, fmt.Sprintf(manifest, "kube-system"), dryRun), "may not get the Secret kube-system/kubeconfig", "copied"))
	}
	theirs := f.Edit(registration("new", ""), "namespace: default, name: kubeconfig", "namespace: vcluster-member, name: vc-member")
	f.Must(refusal(f.ApplyAs(Administrator, theirs, dryRun), "may not get the Secret vcluster-member/vc-member", "kubeconfigSecretRef"))
}

func (f Fixture) awaitRegistrationStatus(name string, fragments ...string) {
	f.Helper()
	f.Eventually(func() error {
		return suite.Contains(f.Do("kubectl", "get", "clusterregistration", name, "--output=jsonpath={.status}"), fragments...)
	})
}

func TestARegistrationDoesNoMoreThanJoin(t *testing.T) {
	f := newFixture(t)
	f.Must(refusal(f.ApplyAs(Administrator, registration("local", ""), dryRun), "local is reserved"))
	store := func(change func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo)) {
		config, err := f.User.Kubeconfig("hub")
		f.Must(err)
		change(config.Clusters["hub"], config.AuthInfos["user"])
		f.Must(f.User.StoreKubeconfig(t.Context(), "kubeconfig", config))
	}
	f.Must(f.ApplyAs(Administrator, registration("edge", "")))
	for want, change := range map[string]func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo){
		"never run": func(_ *clientcmdapi.Cluster, u *clientcmdapi.AuthInfo) {
			u.Exec = &clientcmdapi.ExecConfig{Command: "true"}
		},
		"names a credentials file": func(_ *clientcmdapi.Cluster, u *clientcmdapi.AuthInfo) { u.TokenFile = "/token" },
		"TLS verification off":     func(c *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) { c.InsecureSkipTLSVerify = true },
	} {
		store(change)
		f.awaitRegistrationStatus("edge", want)
		f.Must(f.Absent(f.User.Hub, fleet.SecretNamespace, "edge", &corev1.Secret{}))
	}
	store(func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo) {})
	f.awaitRegistrationStatus("edge", `"stage":"Joined"`)

	const taken = "kubevela-vela-core-admission"
	version := func() string {
		return f.Do("kubectl", "get", "secret", taken, "--namespace=vela-system", "--output=jsonpath={.metadata.resourceVersion}")
	}
	before := version()
	f.Must(f.ApplyAs(Administrator, registration(taken, "")))
	f.awaitRegistrationStatus(taken, `"failed":true`, "vela-system/"+taken)
	f.Do("kubectl", "delete", "clusterregistration", "edge", taken, "--as="+Administrator)
	if version() != before {
		t.Errorf("the Secret %s was written", taken)
	}
}

func TestAVClusterCannotBeGivenExtraRBACRules(t *testing.T) {
	f := newFixture(t)
	f.Must(f.ApplyAs(Administrator, VCluster("new", "values: {logging: {encoding: json}}"), dryRun))
	f.Must(refusal(f.ApplyAs(Administrator, VCluster("new", "values: {rbac: {role: {extraRules: []}}}"), dryRun), "may not set values.rbac"))
}
