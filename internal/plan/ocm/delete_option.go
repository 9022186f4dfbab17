package ocm

import (
	"slices"
	"strings"

	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
)

const (
	propagationForeground = "Foreground"
	propagationOrphan     = "Orphan"
	propagationSelective  = "SelectivelyOrphan"
)

// orphaned returns garbage-collect rules that retain the same objects as deleteOption orphans.
func (c *converter) orphaned(component string) []retentionRule {
	option, at := c.source.Spec.Template.DeleteOption, specPath.Child("manifestWorkTemplate", "deleteOption")
	var selectors []objectSelector
	switch option.PropagationPolicy {
	case "", propagationForeground:
		if len(option.Selectively.Rules) > 0 {
			c.warn(c.document, at.Child("selectivelyOrphans"), "selectivelyOrphans is not carried over: it has no effect unless propagationPolicy is %s", propagationSelective)
		}
	case propagationOrphan:
		selectors = []objectSelector{{Components: []string{component}}}
	case propagationSelective:
		for i, rule := range option.Selectively.Rules {
			selectors = append(selectors, c.orphanedBy(rule, at.Child("selectivelyOrphans", "orphaningRules").Index(i))...)
		}
	default:
		c.refuse(c.document, at.Child("propagationPolicy"), "unknown propagationPolicy %q%s", option.PropagationPolicy,
			input.Suggest(option.PropagationPolicy, []string{propagationForeground, propagationOrphan, propagationSelective}))
	}
	var rules []retentionRule
	for _, selector := range selectors {
		rules = append(rules, retentionRule{selector, velav1alpha1.GarbageCollectStrategyNever})
	}
	return rules
}

// orphanedBy returns a selector for an orphaning rule's object. A garbage-collect rule can select only by kind and
// name. When in doubt it selects too much, because a retained object can still be deleted later.
func (c *converter) orphanedBy(rule orphaningRule, at *field.Path) []objectSelector {
	if rule.Resource == "" || rule.Name == "" {
		c.refuse(c.document, at, "an orphaning rule needs resource and name; set both")
		return nil
	}
	var named []override.Identifier
	for _, manifest := range c.source.Spec.Template.Workload.Manifests {
		if id := identify(manifest); id.Name == rule.Name {
			named = append(named, id)
		}
	}
	i := slices.IndexFunc(named, rule.matches)
	switch {
	case i < 0 && len(named)+len(c.source.Spec.Overrides) == 0:
		c.warn(c.document, at, "this rule is not carried over: no manifest is named %q", rule.Name)
		return nil
	case i < 0: // An override may rename the object, or its plural may be irregular.
		c.warn(c.document, at, "no manifest clearly matches this rule, so every object named %q outlives the Application; add resourceTypes to its garbage-collect rule", rule.Name)
		return []objectSelector{{Names: []string{rule.Name}}}
	}
	for _, other := range named {
		if other.Kind == named[i].Kind && !slices.ContainsFunc(c.source.Spec.Template.DeleteOption.Selectively.Rules, func(r orphaningRule) bool { return r.matches(other) }) {
			c.warn(c.document, at, "%s %s/%s outlives the Application too, since a garbage-collect rule knows only kinds and names", other.Kind, other.Namespace, other.Name)
		}
	}
	return []objectSelector{{Kinds: []string{named[i].Kind}, Names: []string{rule.Name}}}
}

func (r orphaningRule) matches(id override.Identifier) bool {
	kind := schema.FromAPIVersionAndKind(id.APIVersion, id.Kind)
	plural, _ := meta.UnsafeGuessKindToResource(kind) // The guess can be wrong: Gateway gives "gatewaies".
	return r.Name == id.Name && r.Group == kind.Group && (id.Namespace == "" || r.Namespace == id.Namespace) &&
		(r.Resource == plural.Resource || r.Resource == strings.ToLower(id.Kind)+"s")
}
