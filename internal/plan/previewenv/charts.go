package previewenv

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan/helm"
)

// confineCharts limits what KubeVela does with the charts, which its webhook fetches with its own rights.
func (d *derivation) confineCharts() input.Problems {
	var problems input.Problems
	for i, c := range d.Spec.Components {
		if !helm.IsChart(c.Type) {
			continue
		}
		at, written := d.pathOf(c.Name).Child("properties"), map[string]any{}
		problems = append(problems, input.Decode(kubevela.RawProperties(c.Properties), &written, at)...)
		// KubeVela would send the credentials to whichever server the component names.
		if _, has, _ := unstructured.NestedFieldNoCopy(written, "chart", "auth"); has {
			problems = append(problems, input.ProblemAt(at.Child("chart", "auth"), "a preview cannot read the hub's Secrets; use a chart that needs no login"))
		}
		if _, has := written["valuesFrom"]; has {
			problems = append(problems, input.ProblemAt(at.Child("valuesFrom"), "a preview cannot read the hub's Secrets or ConfigMaps; write the values in values"))
		}
		// The keys of KubeVela's cache leave out the repository, so a real Application could get the preview's chart.
		if unstructured.SetNestedStringMap(written, map[string]string{"ttl": "0"}, "options", "cache") != nil {
			problems = append(problems, input.ProblemAt(at.Child("options"), "must be a map; correct it, or remove it"))
		}
		d.Spec.Components[i].Properties = properties(written)
	}
	return problems
}
