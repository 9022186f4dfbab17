package isolation

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The complement of a list of selectors can grow exponentially, so both its size and the search for it are
// limited.
const (
	maxSelectors = 250
	maxSplits    = 5000
)

// A term is a selector's requirements, by label key.
type term map[string][]requirement

func termOf(s selector) term {
	t := term{}
	for key, value := range s.MatchLabels {
		t[key] = []requirement{{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{value}}}
	}
	for _, r := range s.MatchExpressions {
		t[r.Key] = append(t[r.Key], r)
	}
	return t
}

// accepts reports whether the term allows a label to have a value. A nil value means that the label is absent.
func (t term) accepts(key string, value *string) bool {
	return !slices.ContainsFunc(t[key], func(r requirement) bool {
		listed := value != nil && slices.Contains(r.Values, *value)
		switch r.Operator {
		case metav1.LabelSelectorOpIn:
			return !listed
		case metav1.LabelSelectorOpNotIn:
			return listed
		case metav1.LabelSelectorOpExists:
			return value == nil
		default:
			return value != nil
		}
	})
}

// complement returns selectors that together select exactly the pods that none of the given selectors selects.
// They are the leaves of a decision tree that tests one label at each level.
func complement(selectors []selector) (_ []selector, withinLimits bool) {
	var terms []term
	for _, s := range selectors {
		terms = append(terms, termOf(s))
	}
	var tree decisionTree
	if !tree.grow(nil, terms) {
		return nil, false
	}
	return tree.leaves, true
}

type decisionTree struct {
	leaves []selector
	splits int
}

// grow adds the leaves below a path. The terms are those that can still match there, without the labels that the
// path has already tested.
func (d *decisionTree) grow(path []requirement, terms []term) (withinLimits bool) {
	if len(terms) == 0 {
		d.leaves = append(d.leaves, selector{MatchExpressions: path})
		return len(d.leaves) <= maxSelectors
	}
	if slices.ContainsFunc(terms, func(t term) bool { return len(t) == 0 }) {
		return true
	}
	if d.splits++; d.splits > maxSplits {
		return false
	}
	key := nextKey(terms)
	named := namedValues(key, terms)
	for _, b := range split(key, named, terms) {
		var rest []term
		for _, i := range b.terms {
			t := maps.Clone(terms[i])
			delete(t, key)
			rest = append(rest, t)
		}
		for _, condition := range b.conditions(key, named) {
			if !d.grow(slices.Concat(path, condition), rest) {
				return false
			}
		}
	}
	return true
}

// nextKey returns the label to test next. To keep the tree small, it picks the label that the most terms use, and
// among those the one with the fewest values.
func nextKey(terms []term) string {
	uses := map[string]int{}
	for _, t := range terms {
		for key := range t {
			uses[key]++
		}
	}
	return slices.MinFunc(slices.Sorted(maps.Keys(uses)), func(a, b string) int {
		if uses[a] != uses[b] {
			return uses[b] - uses[a]
		}
		return len(namedValues(a, terms)) - len(namedValues(b, terms))
	})
}

func namedValues(key string, terms []term) (values []string) {
	for _, t := range terms {
		for _, r := range t[key] {
			values = append(values, r.Values...)
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// A branch groups the states of a label (absent, or one of its values) that the same terms accept.
type branch struct {
	terms  []int
	values []string
	// unnamed stands for every value that no term lists.
	unnamed, absent bool
}

func split(key string, named []string, terms []term) (branches []*branch) {
	byTerms := map[string]*branch{}
	branchOf := func(value *string) *branch {
		var accepting []int
		for i, t := range terms {
			if t.accepts(key, value) {
				accepting = append(accepting, i)
			}
		}
		id := fmt.Sprint(accepting)
		if byTerms[id] == nil {
			byTerms[id] = &branch{terms: accepting}
			branches = append(branches, byTerms[id])
		}
		return byTerms[id]
	}
	branchOf(nil).absent = true
	branchOf(new("not a label's value")).unnamed = true
	for _, value := range named {
		b := branchOf(&value)
		b.values = append(b.values, value)
	}
	return branches
}

// conditions returns the alternative lists of requirements that select a branch. There can be two, because one
// selector cannot say "absent, or one of these values".
func (b branch) conditions(key string, named []string) (alternatives [][]requirement) {
	if b.unnamed {
		var condition []requirement
		if !b.absent {
			condition = append(condition, requirement{Key: key, Operator: metav1.LabelSelectorOpExists})
		}
		others := slices.DeleteFunc(slices.Clone(named), func(value string) bool { return slices.Contains(b.values, value) })
		if len(others) > 0 {
			condition = append(condition, requirement{Key: key, Operator: metav1.LabelSelectorOpNotIn, Values: others})
		}
		return [][]requirement{condition}
	}
	if b.absent {
		alternatives = append(alternatives, []requirement{{Key: key, Operator: metav1.LabelSelectorOpDoesNotExist}})
	}
	if len(b.values) > 0 {
		alternatives = append(alternatives, []requirement{{Key: key, Operator: metav1.LabelSelectorOpIn, Values: b.values}})
	}
	return alternatives
}
