package access

import (
	"fmt"
	"maps"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// The roles are our own, because anything that is installed in a cluster can add to Kubernetes'
// view and edit, and the kinds of a controller often lead out of their namespace.

// resources are by API group.
type resources map[string][]string

var (
	// workloads are read with view, and written with edit.
	workloads = resources{
		"":                    {"pods", "configmaps", "persistentvolumeclaims"},
		"apps":                {"deployments", "deployments/scale", "statefulsets", "statefulsets/scale", "replicasets", "replicasets/scale", "daemonsets"},
		"batch":               {"jobs", "cronjobs"},
		"autoscaling":         {"horizontalpodautoscalers"},
		"policy":              {"poddisruptionbudgets"},
		"serving.knative.dev": {"services", "configurations", "revisions", "routes"},
	}
	// surroundings are only read. Most could take others' traffic or identity, or lift the namespace's limits.
	// A Service can claim any address, by externalIPs or through a load balancer, and RBAC knows no fields.
	surroundings = resources{
		"":                                {"pods/log", "events", "services", "endpoints", "serviceaccounts", "replicationcontrollers", "resourcequotas", "limitranges", "namespaces"},
		"apps":                            {"controllerrevisions"},
		"discovery.k8s.io":                {"endpointslices"},
		"events.k8s.io":                   {"events"},
		"gateway.networking.k8s.io":       {"httproutes"},
		"metrics.k8s.io":                  {"pods"},
		"networking.internal.knative.dev": {"ingresses"},
		"networking.k8s.io":               {"ingresses", "networkpolicies"},
		"serving.knative.dev":             {"domainmappings"},
	}
	// secrets, and the ways into a pod, which show them, are for edit alone.
	secrets = resources{"": {"secrets", "pods/exec", "pods/attach", "pods/portforward", "pods/ephemeralcontainers"}}
	// bookkeeping is what programs commonly write about themselves, and has no effect outside the namespace.
	bookkeeping = resources{"": {"events"}, "events.k8s.io": {"events"}, "coordination.k8s.io": {"leases"}}

	read  = []string{"get", "list", "watch"}
	write = []string{"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"}
)

func (r resources) allow(verbs []string) (rules []rbacv1.PolicyRule) {
	for _, group := range slices.Sorted(maps.Keys(r)) {
		rules = append(rules, rbacv1.PolicyRule{APIGroups: []string{group}, Resources: r[group], Verbs: verbs})
	}
	return rules
}

func rulesOf(role v1alpha1.AccessRole) []rbacv1.PolicyRule {
	if role == v1alpha1.AccessEdit {
		return slices.Concat(workloads.allow(write), secrets.allow(write), surroundings.allow(read))
	}
	return slices.Concat(workloads.allow(read), surroundings.allow(read))
}

func (r resources) has(group, resource string) bool { return slices.Contains(r[group], resource) }

// beyondEdit describes the first right that some rules give in a namespace and that may lead out of it, or
// nothing. No list of such rights could be complete, so it is any but to read, or to write what is known to be safe.
func beyondEdit(rules []rbacv1.PolicyRule) string {
	for _, rule := range rules {
		verb := slices.IndexFunc(rule.Verbs, func(verb string) bool { return !slices.Contains(read, verb) })
		if verb < 0 {
			continue
		}
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				if !workloads.has(group, resource) && !secrets.has(group, resource) && !bookkeeping.has(group, resource) {
					return fmt.Sprintf("%s on %s", rule.Verbs[verb], schema.GroupResource{Group: group, Resource: resource})
				}
			}
		}
	}
	return ""
}
