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

	// maxCopySize is far below what the API server stores. A copy that it refused would hold up every later change.
	maxCopySize = 128 << 10
)

// isOwn does not go by the role alone, which a tenant can put on a policy too.
func isOwn(p policy) bool { return p.Labels[labelRole] != "" && !isSynced(p) }

// ownPolicy names a policy after its content, so that a new one can exist before the old one goes.
// No synced policy has such a name: theirs contain "-x-", or are cut off at 62 or 63 characters.
func ownPolicy(role string, spec policySpec) policy {
	digest := sha256.Sum256([]byte(spec.String()))
	return policy{
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("flotilla-%s-%x", role, digest[:8]), Labels: map[string]string{labelRole: role}},
		Spec:       spec,
	}
}

// wantedPolicies admit the essentials, and what both the boundary and the synced policies admit.
// The problems say where they admit less.
func wantedPolicies(isolation v1alpha1.Isolation, h hub, synced []policy) (wanted []policy, problems []string) {
	wanted = essentials(isolation, h)
	for _, d := range directions {
		b := boundaryOf(isolation.Allow, d)
		pods, exact := unselected(synced, d)
		if !exact {
			problems = append(problems, fmt.Sprintf("the vCluster's NetworkPolicies for %s select pods in too many different ways, "+
				"so in each namespace that has one, the pods that none selects are denied too; use fewer different labels in their podSelectors", d))
		}
		for _, s := range pods {
			wanted = append(wanted, ownPolicy(roleDefault, rules{d: b.whole()}.on(s)))
		}
	}
	for _, original := range synced {
		c := copyOf(original, isolation.Allow)
		switch {
		case c.Size() > maxCopySize:
			problems = append(problems, fmt.Sprintf("NetworkPolicy %s has too many rules, so it allows nothing; split it into several", original.Name))
		case len(c.Spec.Ingress)+len(c.Spec.Egress) > 0:
			wanted = append(wanted, c)
		}
	}
	// Policies that say the same have the same name.
	slices.SortStableFunc(wanted, func(a, b policy) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(wanted, func(a, b policy) bool { return a.Name == b.Name }), problems
}

func copyOf(synced policy, allow []v1alpha1.NetworkPeer) policy {
	inside := rulesOf(synced.Spec)
	for d := range inside {
		inside[d] = boundaryOf(allow, d).cut(inside[d])
	}
	c := ownPolicy(roleCopy, inside.on(activated(synced).Spec.PodSelector))
	c.Annotations = map[string]string{annotationCopyOf: synced.Name}
	return c
}

// transitionPolicies allow all that is allowed without isolation. While it is turned on
// or off they keep traffic flowing, which the first policy to select a pod would cut.
func transitionPolicies(others []policy) (policies []policy) {
	for _, d := range directions {
		pods, _ := unselected(others, d)
		for _, s := range pods {
			policies = append(policies, ownPolicy(roleTransition, rules{d: {{}}}.on(s)))
		}
	}
	return policies
}

// unselected selects the pods that no policy of a direction does. If that takes
// too many selectors, it leaves out every inner namespace that has such a policy.
func unselected(policies []policy, d direction) (pods []selector, exact bool) {
	var selectors, namespaces []selector
	for _, p := range policies {
		if !slices.Contains(p.Spec.PolicyTypes, d) {
			continue
		}
		s, whole := activated(p).Spec.PodSelector, selector{}
		if name, ok := s.MatchLabels[labelInnerNamespace]; ok {
			whole.MatchLabels = map[string]string{labelInnerNamespace: name}
		}
		selectors, namespaces = append(selectors, s), append(namespaces, whole)
	}
	if pods, exact = complement(selectors); !exact {
		pods, _ = complement(namespaces)
	}
	return pods, exact
}
