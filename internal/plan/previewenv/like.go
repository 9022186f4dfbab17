package previewenv

import (
	"cmp"
	"maps"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/source"
)

// imitate returns a cluster of the set, and what the Application deploys there. It takes one cluster, and not the
// whole set, because different steps may deploy the same component to different members.
func imitate(app *v1beta1.Application, inventory fleet.Inventory, set string) (fleet.Cluster, []plan.Visit, input.Problems) {
	if set == "" {
		everything := plan.Visit{Step: "deploy", Namespaces: []string{""}}
		for _, c := range app.Spec.Components {
			if !kubevela.IsVCluster(c) {
				everything.Components = append(everything.Components, c.Name)
			}
		}
		return fleet.Cluster{}, []plan.Visit{everything}, nil
	}
	f, problems := source.WithWrittenClusters(inventory, app)
	if len(f.Members(set)) == 0 {
		inventory.Clusters = append(slices.Clone(inventory.Clusters), fleet.Cluster{Name: "member-of-" + set, Labels: map[string]string{v1alpha1.LabelClusterSet: set}})
		f, _ = source.WithWrittenClusters(inventory, app)
	}
	// A member that is in fewer sets gets fewer overrides that are meant for other sets.
	members := f.Members(set)
	slices.SortStableFunc(members, func(a, b fleet.Cluster) int { return cmp.Compare(len(a.Sets), len(b.Sets)) })
	for _, member := range members {
		visits, found := plan.Visits(app, f, member.Name)
		if problems = append(problems, found...); len(problems) > 0 {
			return fleet.Cluster{}, nil, problems.Grouped()
		}
		if len(visits) > 0 {
			member.Labels = maps.Clone(member.Labels)
			delete(member.Labels, fleet.LabelCredentialType)
			return member, visits, nil
		}
	}
	return fleet.Cluster{}, nil, input.Problems{input.ProblemAt(field.NewPath("spec", "workflow"),
		"no step deploys to the set %q, so the preview cannot be like it%s", set, input.Suggest(set, deployedSets(app)))}
}

// deployedSets returns the sets that the Application's topologies list.
func deployedSets(app *v1beta1.Application) []string {
	var sets []string
	for _, p := range app.Spec.Policies {
		if p.Type == plan.TypeTopology {
			topology, _ := fleet.ParseTopology(kubevela.RawProperties(p.Properties), field.NewPath("properties")) // Visits has reported any problem.
			sets = append(sets, topology.Sets...)
		}
	}
	return sets
}
