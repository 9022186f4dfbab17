package admission

import (
	"os"
	"strings"
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"sigs.k8s.io/yaml"
)

func TestCheck(t *testing.T) {
	shop, err := os.ReadFile("../../../examples/shop.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct{ old, new, want string }{
		"Valid":            {},
		"NeedsACluster":    {"metadataOverride:", "specOverride: [{op: remove, path: /nowhere}]\n                  metadataOverride:", ""},
		"UnknownField":     {"clusterSets: [", "clusterSet: [", `unknown field "clusterSet"; did you mean "clusterSets"?`},
		"UnknownOperation": {"metadataOverride:", "specOverride: [{op: ad, path: /a, value: 1}]\n                  metadataOverride:", `set "prod": unknown operation "ad"`},
		"UnknownComponent": {"component: storefront", "component: storfront", `did you mean "storefront"?`},
		"OwnPlaceholder":   {"GREETING: hello,", `GREETING: "${cluster.name}",`, "set this value in the componentOverrides"},
		"BadPlaceholder":   {"${cluster.name}", "${cluster.nmae}", "is not a placeholder"},
		"UnknownPolicy":    {"[where, per-set]", "[where, perset]", `did you mean "per-set"?`},
		"BadStrategy":      {"policies: [where", "rolloutStrategy: {maxConcurrency: 0}\n          policies: [where", "maxConcurrency"},
		"NoVCluster":       {"[shop-staging, shop-prod]", "[shop-staging, storefront]", `no component "storefront" of type vcluster`},
		"BadDuration":      {"components: [shop-staging,", "timeout: 15\n          components: [shop-staging,", "spec.workflow.steps[0].properties.timeout"},
		"BadSleep":         {"{clusterSet: prod,", `{sleep: {schedule: "0 25 * * *", wake: "0 7 * * *"}, clusterSet: prod,`, `sleep.schedule "0 25 * * *": end of range`},
		"BothWaysToJoin":   {"components: [shop-staging,", "kubeconfigSecretRef: {name: x}\n          components: [shop-staging,", "set either components"},
	} {
		t.Run(name, func(t *testing.T) {
			var app v1beta1.Application
			if err := yaml.Unmarshal([]byte(strings.Replace(string(shop), c.old, c.new, 1)), &app); err != nil || !strings.Contains(string(shop), c.old) {
				t.Fatalf("cannot edit %q in the example: %v", c.old, err)
			}
			if got := Check(&app).Error(); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestTraitsThatAnOverrideAddsToAKnativeService(t *testing.T) {
	const refusal = "trait scaler does not work on a Knative Service; set autoscaling.minScale"
	for name, c := range map[string]struct{ kind, namespace, want string }{
		"KnativeService": {"knative-service", "plain", refusal},
		"Alias":          {"webservice", "serverless", refusal},
		"Deployment":     {"webservice", "plain", ""},
	} {
		t.Run(name, func(t *testing.T) {
			var app v1beta1.Application
			if err := yaml.Unmarshal([]byte(`{metadata: {namespace: `+c.namespace+`}, spec: {components: [{name: web, type: `+c.kind+`}],
  policies: [{name: more, type: override, properties: {components: [{name: web, traits: [{type: scaler}]}]}}]}}`), &app); err != nil {
				t.Fatal(err)
			}
			if got := Check(&app, "serverless").Error(); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
