package access

import (
	"fmt"
	"maps"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// Flotilla defines its own roles. Anything that is installed in a cluster can add rules to Kubernetes' view and
// edit, and the kinds of a controller often have effects outside their namespace.

// resources are resource names by API group.
type resources map[string][]string

var (
	// workloads can be read with view, and written with edit.
	workloads = resources{
		"":                    {"pods", "configmaps", "persistentvolumeclaims"},
		"apps":                {"deployments", "deployments/scale", "statefulsets", "statefulsets/scale", "replicasets", "replicasets/scale", "daemonsets"},
		"batch":               {"jobs", "cronjobs"},
		"autoscaling":         {"horizontalpodautoscalers"},
		"policy":              {"poddisruptionbudgets"},
		"serving.knative.dev": {"services", "configurations", "revisions", "routes"},
	}
	// readOnly resources cannot be written with either role. Most could be used to take others' traffic or identity,
	// or to lift the namespace's limits. A Service can claim any address, through externalIPs or a load balancer, and
	// RBAC cannot restrict single fields.
	readOnly = resources{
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
	// secrets are only for edit. They include the subresources that enter a pod, where its Secrets can be read.
	secrets = resources{"": {"secrets", "pods/exec", "pods/attach", "pods/portforward", "pods/ephemeralcontainers"}}
	// bookkeeping resources are those that programs commonly write about themselves. They have no effect outside the
	// namespace.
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
		return slices.Concat(workloads.allow(write), secrets.allow(write), readOnly.allow(read))
	}
	return slices.Concat(workloads.allow(read), readOnly.allow(read))
}

func (r resources) has(group, resource string) bool { return slices.Contains(r[group], resource) }

// beyondEdit describes the first right in the rules that may have effects outside the namespace, or returns "". No
// list of dangerous rights could be complete, so every right counts except reading, and writing what is known to
// be safe.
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
