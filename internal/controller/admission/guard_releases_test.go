package admission

import (
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/internal/plan/helm"
)

func TestRenamingAChartKeepsItsRelease(t *testing.T) {
	const postgres = "chart: {source: postgres}"
	shop := func(annotations, name, properties string) *v1beta1.Application {
		return parse[v1beta1.Application](`{metadata: {name: shop, annotations: {` + annotations + `}}, spec: {
  components: [{name: ` + name + `, type: helmchart, properties: {` + properties + `}}],
  policies: [{name: a, type: topology, properties: {clusters: [a]}}],
  workflow: {steps: [{name: ship, type: clusterset-deploy, properties: {policies: [a]}}]}}}`)
	}
	for name, c := range map[string]struct{ annotations, name, properties, want string }{
		"Renamed":      {"", "store", postgres, "set release.name: db"},
		"Unchanged":    {"", "db", postgres, ""},
		"SameRelease":  {"", "store", postgres + ", release: {name: db}", ""},
		"NamedRelease": {"", "store", postgres + ", release: {name: second}", ""},
		"OtherChart":   {"", "store", "chart: {source: redis}", ""},
		"Accepted":     {helm.AnnotationRegenerate + ": store", "store", postgres, ""},
	} {
		t.Run(name, func(t *testing.T) {
			expectRefusal(t, checkReleasesKept(shop("", "db", postgres), shop(c.annotations, c.name, c.properties)), c.want)
		})
	}
}
