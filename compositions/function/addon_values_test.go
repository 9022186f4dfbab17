package main

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

func TestValuesOfOurOwnCharts(t *testing.T) {
	const (
		loadBalancer = `{"service": {"type": "LoadBalancer"}}`
		noService    = `addons.traefik.values.service.type: the chart traefik has no value "service"; remove it, or choose from image, openshift, resources, tlsSecret`
	)
	for name, c := range map[string]struct {
		chart, version, values string
		// These describe the existing release, if there is one.
		installedVersion, installedValues string
		customChart                       bool
		want                              string
	}{
		"None":    {chart: "traefik", version: "0.4.0", values: `null`},
		"Known":   {chart: "traefik", version: "0.4.0", values: `{"tlsSecret": "a", "resources": {"limits": {"cpu": 1}}}`},
		"Nulls":   {chart: "traefik", version: "0.4.0", values: `{"resources": null, "image": {"registry": null}}`},
		"Unknown": {chart: "traefik", version: "0.4.0", values: loadBalancer, want: noService},
		"UnknownConfigMap": {chart: "knative-serving", version: "0.4.0", values: `{"config": {"autoscale": {"a": "1", "b": "2"}}}`,
			want: `addons.knative-serving.values.config.autoscale: the chart knative-serving has no value "autoscale"; remove it, or choose from ` +
				"autoscaler, certmanager, defaults, deployment, domain, features, gc, leader-election, logging, network, observability, tracing"},
		"WrongType": {chart: "traefik", version: "0.4.0", values: `{"resources": {"limits": {"cpu": true}}}`,
			want: "addons.traefik.values.resources.limits.cpu: the chart traefik does not take this type; give it the type number or string"},
		"TooNewForItsChart": {chart: "traefik", version: "0.3.0", values: `{"tlsSecret": "a"}`,
			want: "addons.traefik.values.tlsSecret: the chart traefik has this value from 0.4.0 on, and this vCluster has 0.3.0; move it to a newer CompositionRevision, or remove the value"},
		"AnotherChartOfThatName": {chart: "traefik", version: "0.4.0", values: loadBalancer, customChart: true},

		"StoredBeforeTheUpgrade": {chart: "traefik", version: "0.3.0", values: loadBalancer, installedVersion: "0.3.0", installedValues: loadBalancer},
		"AddedToAnOldVCluster":   {chart: "traefik", version: "0.3.0", values: loadBalancer, installedVersion: "0.3.0", installedValues: `{}`, want: noService},
		"StoredButChanged":       {chart: "traefik", version: "0.3.0", values: loadBalancer, installedVersion: "0.3.0", installedValues: `{"service": {"type": "NodePort"}}`, want: noService},
		"MovedToAClosedChart":    {chart: "traefik", version: "0.4.0", values: loadBalancer, installedVersion: "0.3.0", installedValues: loadBalancer, want: noService},
	} {
		t.Run(name, func(t *testing.T) {
			schema, err := jsonschema.NewCompiler().Compile("../charts/" + c.chart + "/values.schema.json")
			if err != nil {
				t.Fatal(err)
			}
			o, entry := newObservation(), addOn{Name: c.chart, Chart: chart{Repository: "oci://example.com/charts", Name: c.chart, Version: c.version}}
			o.input.AddOns = append(o.input.AddOns, entry)
			o.env.Spec.AddOns = map[string]addOnChoice{c.chart: {Values: decode[tree](t, c.values)}}
			if c.customChart {
				entry.Chart.Repository = "https://charts.example.org"
				o.customAddOns = []addOn{entry}
			}
			if c.installedVersion != "" {
				o.releases[prefixAddOn+c.chart] = release{Spec: newReleaseSpec("", "", chart{Version: c.installedVersion, Values: decode[tree](t, c.installedValues)})}
			}
			var got string
			if _, _, err := compose(o, schemas{prefixChartSchema + c.chart: schema}); err != nil {
				got = err.Error()
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}
