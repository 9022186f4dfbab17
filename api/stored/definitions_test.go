package stored

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdvalidation "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// The API server refuses a CRD with a rule that does not compile, or that may cost too much.
func TestTheAPIServerAcceptsEveryCRD(t *testing.T) {
	for file, written := range read[apiextensionsv1.CustomResourceDefinition](t, "../crds/*.yaml") {
		apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(written)
		var crd apiextensions.CustomResourceDefinition
		must(t, apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(written, &crd, nil))
		for _, err := range crdvalidation.ValidateCustomResourceDefinition(t.Context(), &crd) {
			t.Errorf("%s: %v", file, err)
		}
	}
}

func TestSchemasRefuseIncompleteObjects(t *testing.T) {
	const window, request = "clusterSets: [prod], ", "application: shop, revision: shop-v2, user: admin, "
	const secret = "secretRef: {namespace: default, name: chat}, "
	all := schemas(t)
	for kind, cases := range map[string]map[string]string{
		v1alpha1.KindDeploymentWindow: {
			window + `deny: [{from: 2030-01-01}, {schedule: "@daily", duration: 1h30m}]`: "",
			window + `deny: []`:                "has no period",
			window + `deny: [{timeZone: UTC}]`: "set either",
			window + `deny: [{schedule: "@daily", duration: 1h, to: 2030-01-01}]`: "set either",
			window + `allow: [{schedule: "@daily"}]`:                              "together",
			window + `allow: [{schedule: "@daily", duration: 2d}]`:                "hours and minutes",
			window + `deny: [{to: "2030-01-01T00:00:00Z"}]`:                       "put the zone in timeZone",
			`clusterSets: [], deny: [{from: 2030-01-01}]`:                         "at least 1",
		},
		v1alpha1.KindNotificationTarget: {
			secret + `type: Slack, events: [Failed], namespaces: [shop]`: "",
			secret + `type: Email`:                    "supported values",
			secret + `type: Teams, events: [Done]`:    "supported values",
			secret + `type: Teams, namespaces: ["*"]`: "without wildcards",
			`type: Webhook`:                           "secretRef: Required",
		},
		v1alpha1.KindPreviewEnvironment: {
			`application: {}, ttl: 48h, sleep: {asleep: true, time: "2030-01-01T06:00:00+01:00"}`: "",
			`application: {}, ttl: 2d`: "positive duration",
			`application: {}, sleep: {asleep: true, time: "2030-01-01t06:00:00z"}`: "should match",
		},
		v1alpha1.KindRolloutRequest: {
			request + `action: bypass, reason: outage`:                                          "",
			request + `action: bypass`:                                                          "bypass needs a reason",
			request + `action: bypass, reason: " "`:                                             "bypass needs a reason",
			request + `action: promote, reason: outage`:                                         "no other action takes one",
			request + `action: promote, precondition: {waitsStartedBy: "2030-01-01T06:00:00z"}`: "should match",
			request + `action: retry, full: true`:                                               "only promote takes full",
		},
	} {
		props := all[v1alpha1.GroupVersion.WithKind(kind)]
		s, err := structural.NewStructural(props)
		must(t, err)
		validator, _, err := validation.NewSchemaValidator(props)
		must(t, err)
		rules := cel.NewValidator(s, true, celconfig.PerCallLimit)
		for spec, want := range cases {
			var object map[string]any
			must(t, yaml.Unmarshal([]byte("metadata: {name: a}\nspec: {"+spec+"}"), &object))
			broken, _ := rules.Validate(t.Context(), nil, s, object, nil, celconfig.RuntimeCELCostBudget)
			got := slices.Concat(broken, validation.ValidateCustomResource(nil, object, validator)).ToAggregate()
			if (got == nil) != (want == "") || got != nil && !strings.Contains(got.Error(), want) {
				t.Errorf("a %s with %s gets the error %v, want %q", kind, spec, got, want)
			}
		}
	}
}
