package isolation

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const (
	// labelRole is on the controller's own policies, and says what each is for.
	labelRole = "flotilla.oam.dev/isolation"
	// annotationCopyOf names the synced policy that a copy was made from.
	annotationCopyOf = "flotilla.oam.dev/copy-of"

	roleBase, roleCopy, roleDefault, roleTransition = "base", "copy", "default", "transition"

	// baseName is the name of the policy that selects every pod.
	baseName = "flotilla-isolation"

	// maxCopySize is far below the API server's limit, because a copy that it rejected would block every later write.
	maxCopySize = 128 << 10
)

// isOwn reports whether the controller wrote a policy. The role label alone does not prove that, because a tenant
// can set it on a synced policy too.
func isOwn(p policy) bool { return p.Labels[labelRole] != "" && !isSynced(p) }

// ownPolicy returns a policy that is named after a digest of its spec, so that a new version can be created before
// the old one is deleted. No synced policy can have such a name: vCluster's names contain "-x-", or are truncated
// to 62 or 63 characters.
func ownPolicy(role string, spec policySpec) policy {
	digest := sha256.Sum256([]byte(spec.String()))
	return policy{
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("flotilla-%s-%x", role, digest[:8]), Labels: map[string]string{labelRole: role}},
		Spec:       spec,
	}
}

// wantedPolicies returns policies that allow the essentials, and the traffic that both the boundary and the synced
// policies allow. The problems describe where a limit makes them allow less.
func wantedPolicies(isolation v1alpha1.Isolation, h hubInfo, synced []policy) (wanted []policy, problems []string) {
	wanted = essentials(isolation, h)
	for _, d := range directions {
		b := boundaryOf(isolation.Allow, h, d)
		pods, exact := unselectedPods(synced, d)
		if !exact {
			problems = append(problems, fmt.Sprintf("the vCluster's NetworkPolicies for %s select pods in too many different ways, "+
				"so in each namespace that has one, the pods that none selects are denied too; use fewer different labels in their podSelectors", d))
		}
		for _, s := range pods {
			wanted = append(wanted, ownPolicy(roleDefault, rules{d: b.allowAllRules()}.forPods(s)))
		}
	}
	for _, original := range synced {
		c := copyOf(original, isolation.Allow, h)
		switch {
		case c.Size() > maxCopySize:
			problems = append(problems, fmt.Sprintf("NetworkPolicy %s has too many rules, so it allows nothing; split it into several", original.Name))
		case len(c.Spec.Ingress)+len(c.Spec.Egress) > 0:
			wanted = append(wanted, c)
		}
	}
	// Policies with the same spec have the same name, so only one of them is kept.
	slices.SortStableFunc(wanted, func(a, b policy) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(wanted, func(a, b policy) bool { return a.Name == b.Name }), problems
}

// copyOf returns a policy that selects the same pods as a synced one, with its rules restricted to the boundary.
func copyOf(synced policy, allow []v1alpha1.NetworkPeer, h hubInfo) policy {
	inside := rulesOf(synced.Spec)
	for d := range inside {
		inside[d] = boundaryOf(allow, h, d).restrict(inside[d])
	}
	c := ownPolicy(roleCopy, inside.forPods(activated(synced).Spec.PodSelector))
	c.Annotations = map[string]string{annotationCopyOf: synced.Name}
	return c
}

// transitionPolicies returns policies that allow all the traffic that is allowed without isolation. They exist
// while isolation is turned on or off, because the first policy to select a pod would otherwise interrupt its
// traffic.
func transitionPolicies(others []policy) (policies []policy) {
	for _, d := range directions {
		pods, _ := unselectedPods(others, d)
		for _, s := range pods {
			policies = append(policies, ownPolicy(roleTransition, rules{d: {{}}}.forPods(s)))
		}
	}
	return policies
}

// unselectedPods returns selectors for the pods that no policy of a direction selects. If that needs too many
// selectors, exact is false, and the result leaves out every inner namespace that has such a policy.
func unselectedPods(policies []policy, d direction) (pods []selector, exact bool) {
	var selectors, namespaces []selector
	for _, p := range policies {
		if !slices.Contains(p.Spec.PolicyTypes, d) {
			continue
		}
		s, wholeNamespace := activated(p).Spec.PodSelector, selector{}
		if name, ok := s.MatchLabels[v1alpha1.LabelInnerNamespace]; ok {
			wholeNamespace.MatchLabels = map[string]string{v1alpha1.LabelInnerNamespace: name}
		}
		selectors, namespaces = append(selectors, s), append(namespaces, wholeNamespace)
	}
	if pods, exact = complement(selectors); !exact {
		pods, _ = complement(namespaces)
	}
	return pods, exact
}
