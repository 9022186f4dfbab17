package vclusterpreview

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
)

func TestValuesOfOurOwnCharts(t *testing.T) {
	const (
		loadBalancer = `{traefik: {values: {service: {type: LoadBalancer}}}}`
		noService    = `addons.traefik.values.service.type: the chart traefik has no value "service"; remove it, or choose from image, openshift, resources, tlsSecret`
	)
	vclusterWith := func(name, addOns string) []VCluster {
		var object map[string]any
		if err := yaml.Unmarshal([]byte(`{metadata: {name: `+name+`}, spec: {addons: `+addOns+`}}`), &object); err != nil {
			t.Fatal(err)
		}
		return []VCluster{{Component: &render.Component{}, Path: field.NewPath("component"), Environment: &unstructured.Unstructured{Object: object}}}
	}
	for name, c := range map[string]struct {
		addOns   string
		existing []VCluster
		custom   map[string]fleet.AddOn
		want     string
	}{
		"Known":   {addOns: `{traefik: {values: {tlsSecret: a, image: null, resources: {limits: {cpu: 1}}}}, knative-serving: {values: {config: {gc: {any: 1}}}}}`},
		"Unknown": {addOns: loadBalancer, want: noService},
		"WrongType": {addOns: `{traefik: {values: {resources: {limits: {cpu: true}}}}}`,
			want: "addons.traefik.values.resources.limits.cpu: the chart traefik does not take this type; give it the type number or string"},
		"InAList": {addOns: `{prometheus: {values: {scrapeConfigs: [{job_name: a}, b]}}}`,
			want: "addons.prometheus.values.scrapeConfigs.1: the chart prometheus does not take this type; give it the type object"},
		"UpstreamsChart":         {addOns: `{crossplane: {values: {anything: 1}}}`},
		"TurnedOff":              {addOns: `{traefik: {enabled: false, values: {service: {}}}}`},
		"AnAdministratorsEntry":  {addOns: loadBalancer, custom: map[string]fleet.AddOn{"traefik": {}}},
		"StoredBeforeTheUpgrade": {addOns: loadBalancer, existing: vclusterWith("shop", loadBalancer)},
		"StoredInAnother":        {addOns: loadBalancer, existing: vclusterWith("other", loadBalancer), want: noService},
	} {
		var got []string
		for _, p := range Check(vclusterWith("shop", c.addOns), c.existing, &fleet.VClusterRules{AddOns: c.custom}) {
			got = append(got, strings.TrimPrefix(p.Message, `component "": `))
		}
		if diff := cmp.Diff(c.want, strings.Join(got, "\n")); diff != "" {
			t.Errorf("%s: -want +got:\n%s", name, diff)
		}
	}
}
