package helm

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"
)

const someChart = `chart: {source: "oci://registry.example.com/charts/web"}`

func TestDecodeReportsThePathOfEachProblem(t *testing.T) {
	for properties, want := range map[string]string{
		``:                                   "p.chart.source: missing",
		`chart: {source: web}`:               "p.chart.source: this is not a URL",
		`chart: {source: ./web-1.0.0.tgz}`:   "p.chart.source: this is not a URL",
		`chart: {source: "file:///web.tgz"}`: "p.chart.source: expected a URL that starts with oci://",
		`chart: {source: web, repoURL: charts.example.com}`:                    "p.chart.repoURL: expected a URL",
		`chart: {source: web, repoUrl: "https://example.com"}`:                 `p.chart.repoUrl: unknown field "repoUrl"; did you mean "repoURL"?`,
		`chart: {source: "https://team:sesame@example.com/web.tgz"}`:           "p.chart.source: the URL has credentials in it",
		`chart: {source: "https://team:sesame/web.tgz"}`:                       "p.chart.source: this is not a valid URL",
		`chart: {source: "oci://example.com"}`:                                 "p.chart.source: expected oci://HOST/PATH/CHART",
		`chart: {source: "oci://example.com/Web"}`:                             "in lower case",
		`chart: {source: "oci://example.com/web:1.0.0", version: 2.0.0}`:       "ends in 1.0.0, but version is 2.0.0",
		`chart: {source: "oci://example.com/web", version: 1.1}`:               "p.chart.version: expected a string, found the number 1.1; put the value in quotes",
		`chart: {source: "oci://example.com/web", auth: {secretRef: {}}}`:      "p.chart.auth.secretRef.name: missing",
		someChart + `, release: {name: Web}`:                                   `p.release.name: "Web" is not valid`,
		someChart + `, values: [a]`:                                            "p.values: expected a map",
		someChart + `, valuesFrom: [{kind: configmap, name: a}]`:               "p.valuesFrom[0].kind: expected ConfigMap or Secret",
		someChart + `, healthStatus: [{resource: {kind: Job}, condition: {}}]`: "p.healthStatus[0].condition.type: missing",
	} {
		data, err := yaml.YAMLToJSON([]byte("{" + properties + "}"))
		if err != nil {
			t.Fatal(err)
		}
		_, problems := Decode(data, field.NewPath("p"))
		if len(problems) != 1 || !strings.Contains(problems[0].Path+": "+problems[0].Message, want) || strings.Contains(problems.Error(), "sesame") {
			t.Errorf("%s: want one problem with %q, got %v", properties, want, problems)
		}
	}
}

func TestTheReleaseHasDefaults(t *testing.T) {
	for _, c := range []struct{ release, target, want string }{
		{"{}", "", "shop/front"},
		{"{name: web}", "shop-prod", "shop-prod/web"},
		{"{namespace: web}", "shop-prod", "web/front"},
	} {
		u := fetchUse(t, someChart+", release: "+c.release)
		u.TargetNamespace = c.target
		if got := u.ReleaseNamespace() + "/" + u.ReleaseName(); got != c.want {
			t.Errorf("%s in %q: got %s, want %s", c.release, c.target, got, c.want)
		}
	}
}
