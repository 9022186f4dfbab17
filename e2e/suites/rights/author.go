package rights

import (
	"fmt"
	"strings"

	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// BothClusters are the clusters on which an Author has rules.
var BothClusters = []string{Member, fleet.Hub}

// An Author is a user who may deploy, and has an Application of the same name.
type Author struct {
	Fixture
	Username string
}

// NewAuthor gives a user the RBAC rules on the hub and on the member.
func (f Fixture) NewAuthor(name string, rules ...string) Author {
	f.Helper()
	f.Do("kubectl", "create", "rolebinding", name+"-deploys", "--clusterrole=flotilla-deployer", "--user="+name)
	f.Do("kubectl", "create", "clusterrolebinding", name+"-reaches", "--clusterrole=reach-member", "--user="+name)
	f.ExplainFailure(name)
	a := Author{f, name}
	a.allow(rules...)
	return a
}

// allow replaces the author's rules.
func (a Author) allow(rules ...string) {
	a.Helper()
	for _, cluster := range BothClusters {
		a.applyOn(cluster, fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %[1]s}, rules: [%[2]s]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: %[1]s},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[1]s}, subjects: [{kind: User, name: %[1]s}]}`, a.Username, strings.Join(rules, ", ")))
	}
}

// Rule returns an RBAC rule for resources of the core and apps groups.
func Rule(verbs, resources string) string {
	return fmt.Sprintf(`{apiGroups: ["", apps], resources: [%s], verbs: [%s]}`, resources, verbs)
}

// applyOn applies manifests to a cluster as its administrator.
func (f Fixture) applyOn(cluster, manifests string) {
	f.Helper()
	args := []string{"apply", "--validate=false"}
	if cluster == Member {
		args = append(args, f.ViaGateway())
	}
	_, err := f.User.RunOn(f.Context(), "---\n"+manifests, "kubectl", args...)
	f.Must(err)
}

// ToBoth is the topology that selects BothClusters.
const ToBoth = "clusters: [member, local]"

// Application returns the author's Application, with one component and any further policies.
func (a Author) Application(component, topology string, policies ...string) string {
	return fmt.Sprintf(`apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: %[1]s}
spec:
  components: [{name: %[1]s, %[2]s}]
  policies: [{name: where, type: clusterset-topology, properties: {%[3]s}}, %[4]s]
  workflow:
    steps: [{name: ship, type: clusterset-deploy, properties: {policies: [where]}}]
`, a.Username, component, topology, strings.Join(policies, ", "))
}

// Deploy applies an Application as the author.
func (a Author) Deploy(application string) {
	a.Helper()
	a.Must(a.ApplyAs(a.Username, application))
}
