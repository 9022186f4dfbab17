package explain

import (
	"encoding/json"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
)

// A Rule is a line of a clusterset-override policy that applies to the cluster.
type Rule struct {
	input.Position
	Policy string `json:"policy"`
	// Set is empty if the entry selects clusters only by labels.
	Set string `json:"set,omitempty"`
}

// An Exclusion is a rule that excludes a component from the cluster.
type Exclusion struct {
	Component string `json:"component"`
	Rule
}

// exclusions returns the excludeComponents that apply to a cluster. The policy must be
// valid, and path is where it is written.
func exclusions(policy v1beta1.AppPolicy, path *field.Path, doc input.Document, cluster fleet.Cluster) []Exclusion {
	var spec override.Spec
	_ = json.Unmarshal(kubevela.RawProperties(policy.Properties), &spec) // The plan has already validated the policy.
	entries, path := spec.ClusterSetOverrides, path.Child("properties", "clusterSetOverrides")

	var found []Exclusion
	visited := map[int]bool{}
	var visit func(i int, set string)
	visit = func(i int, set string) {
		if visited[i] {
			return
		}
		visited[i] = true
		for _, name := range entries[i].Extends {
			visit(slices.IndexFunc(entries, func(e override.Entry) bool { return e.Name == name }), set)
		}
		for j, component := range entries[i].ExcludeComponents {
			at := doc.Position(path.Index(i).Child("excludeComponents").Index(j).String())
			found = append(found, Exclusion{component, Rule{at, policy.Name, set}})
		}
	}
	for i, entry := range entries {
		if applies(entry, cluster) {
			visit(i, entry.ClusterSetName)
		}
	}
	return found
}

func applies(entry override.Entry, cluster fleet.Cluster) bool {
	if entry.ClusterSelector == nil {
		return cluster.In(entry.ClusterSetName)
	}
	selector, _ := fleet.ParseSelector(entry.ClusterSelector, nil)
	return (entry.ClusterSetName == "" || cluster.In(entry.ClusterSetName)) && selector.Matches(labels.Set(cluster.Labels))
}
