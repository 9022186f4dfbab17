package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan/helm"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
)

// chartChoices lists the charts and valuesFrom that a component may use on any cluster.
//
// They are fetched and pinned once for each revision, and must include those of a cluster that joins later. So they
// cannot be derived from the fleet. Instead, there is one choice for each entry of a policy.
type chartChoices struct {
	written helm.Use
	others  []helm.Use
	// given is nil until UseCharts has been called.
	given *render.Charts
}

func chartChoicesOf(v *variedComponent, written helm.Use, entries [][]override.ComponentRule) (*chartChoices, input.Problems) {
	choices := &chartChoices{written: written}
	var problems input.Problems
	for _, entry := range entries {
		var rules []override.ComponentRule
		for _, r := range entry {
			r.Properties, r.Traits = fetchedProperties(r.Properties), nil
			for _, found := range (override.Component{Properties: r.Properties}).Placeholders(r.Path) {
				found.Message += " cannot be used here, because charts and their valuesFrom are fetched once for all clusters; write an entry for each value"
				problems = append(problems, r.Attribute(found)...)
			}
			if len(r.Properties) > 0 {
				rules = append(rules, r)
			}
		}
		if len(rules) == 0 {
			continue
		}
		// An invalid result is skipped here. It is reported for the clusters that end up with it.
		variation, unmerged := override.Vary(v.written, rules, fleet.Cluster{})
		use, at := written, rules[len(rules)-1].Path.Child("properties")
		properties, invalid := helm.Decode(kubevela.RawProperties(variation.Result().In(v.spec).Properties), at)
		if len(unmerged)+len(invalid) == 0 {
			use.Properties, use.Path = properties, at
			properties.ValuesFrom = slices.DeleteFunc(properties.ValuesFrom, func(from helm.ValuesReference) bool { return coversValuesFrom(written, use, from) })
			choices.others = append(choices.others, use)
		}
	}
	return choices, problems.Grouped()
}

// fetchedProperties returns the properties of a chart component that decide what is fetched.
func fetchedProperties(properties map[string]any) map[string]any {
	fetched := map[string]any{}
	for _, name := range []string{"chart", "valuesFrom", "release"} {
		if value, set := properties[name]; set {
			fetched[name] = value
		}
	}
	// Only the release's namespace matters, because it is the default namespace of valuesFrom. A placeholder in it is
	// harmless unless valuesFrom relies on that default.
	if release, isMap := properties["release"].(map[string]any); isMap {
		delete(fetched, "release")
		namespace, set := release["namespace"]
		if text, _ := namespace.(string); set && !override.MentionsCluster([]byte(text)) {
			fetched["release"] = map[string]any{"namespace": namespace}
		}
	}
	return fetched
}

// coversValuesFrom reports whether fetching for one use also reads an entry of another use's valuesFrom.
func coversValuesFrom(fetched, use helm.Use, from helm.ValuesReference) bool {
	return slices.Contains(fetched.Properties.ValuesFrom, from) &&
		(from.Namespace != "" || fetched.Properties.Release.Namespace == use.Properties.Release.Namespace)
}

// assignTo gives a variant the fetched charts. It refuses a variant that needs anything that was not fetched.
func (c *chartChoices) assignTo(variant *render.Variant) error {
	use, isChart := variant.ChartUse(nil, "")
	if !isChart {
		return nil // One of its traits has caused it to be delegated to KubeVela.
	}
	var problems input.Problems
	all, want := append([]helm.Use{c.written}, c.others...), use.Properties.Chart
	if !slices.ContainsFunc(all, func(u helm.Use) bool {
		has := u.Properties.Chart
		return has.Source == want.Source && has.RepoURL == want.RepoURL && has.Version == want.Version
	}) {
		problems = append(problems, input.ProblemAt(field.NewPath("properties", "chart"),
			"several entries each set a part of chart, and only the chart of each single entry is fetched; give source, repoURL and version in the last one"))
	}
	for i, from := range use.Properties.ValuesFrom {
		if !slices.ContainsFunc(all, func(u helm.Use) bool { return coversValuesFrom(u, use, from) }) {
			problems = append(problems, input.ProblemAt(field.NewPath("properties", "valuesFrom").Index(i),
				"only the valuesFrom of each single entry is read, and none has %s %s as this cluster does; give it in full in one entry, with its namespace", from.Kind, from.Name))
		}
	}
	if len(problems) > 0 {
		return problems
	}
	if c.given != nil {
		variant.UseCharts(*c.given, c.written.Path)
	}
	return nil
}

// useCharts does for a component's variants, including those prepared later, what UseCharts does for components.
func (v *variedComponent) useCharts(charts render.Charts) {
	if v.charts == nil {
		return
	}
	v.charts.given = &charts
	for _, variant := range v.prepared {
		if variant.err == nil {
			variant.UseCharts(charts, v.charts.written.Path)
		}
	}
}

// otherChartUses returns what must be fetched for a component only because of its componentOverrides.
func (p *Planner) otherChartUses(component string) []helm.Use {
	if v := p.varied[component]; v != nil && v.charts != nil {
		return v.charts.others
	}
	return nil
}
