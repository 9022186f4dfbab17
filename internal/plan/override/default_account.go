package override

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const defaultAccount = "default"

// movedDefaultAccounts finds each namespace in which all objects that run as the default ServiceAccount have moved to
// the same other namespace. It returns a synthetic, moved ServiceAccount for each. The pods now run as the new
// namespace's account, so role bindings must be updated to match.
func movedDefaultAccounts(objects []*Object) map[place]*Object {
	users := map[place][]*Object{}
	for _, o := range objects {
		if runsAsDefault(o.Final.Object) {
			from := place{o.Rendered.GetNamespace(), o.ForHub}
			users[from] = append(users[from], o)
		}
	}
	maps.DeleteFunc(users, func(_ place, all []*Object) bool {
		return slices.ContainsFunc(all, func(o *Object) bool { return o.Final.GetNamespace() != all[0].Final.GetNamespace() })
	})
	accounts := map[place]*Object{}
	for from, all := range users {
		if move, moved := all[0].lastChange(namespacePart); moved {
			final := defaultAccountIn(all[0].Final.GetNamespace())
			move.Result = final.Object
			accounts[from] = &Object{Rendered: defaultAccountIn(from.name), Final: final, Writes: []Write{move}}
		}
	}
	return accounts
}

func runsAsDefault(object map[string]any) bool {
	podSpec, hasPods := podSpecs[kindOf(object).GroupKind()]
	if !hasPods {
		return false
	}
	named := func(field string) string {
		name, _, _ := unstructured.NestedString(object, append(slices.Clip(podSpec), field)...)
		return name
	}
	return cmp.Or(named("serviceAccountName"), named("serviceAccount"), defaultAccount) == defaultAccount
}

func defaultAccountIn(namespace string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": serviceAccountKind.Kind, "metadata": map[string]any{"name": defaultAccount, "namespace": namespace},
	}}
}
