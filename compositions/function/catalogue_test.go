package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const testCatalogue = `[
	{"name": "knative", "chart": {"version": "1.0.0", "values": {"domain": {"${cluster.domain}": ["${cluster.name}", 1]}, "class": "traefik"}},
	 "valuesWith": {"istio": {"class": "istio"}}},
	{"name": "traefik", "onWith": ["knative"], "unless": ["istio"], "after": ["knative"]},
	{"name": "base", "chart": {"version": "1.0.0"}, "versionOf": "istio"},
	{"name": "istio", "requires": ["base"]},
	{"name": "net", "onWith": ["istio", "knative"], "after": ["istio", "knative", "traefik"]},
	{"name": "hen", "requires": ["egg"]},
	{"name": "egg", "after": ["hen"]}
]`

func choose(t *testing.T, choices string) ([]addOn, error) {
	t.Helper()
	e := newObservation().env
	e.Spec.AddOns = decode[map[string]addOnChoice](t, choices)
	return newCatalogue(decode[[]addOn](t, testCatalogue)...).choose(e, []string{"knative"})
}

func TestWhichAddOnsAreChosen(t *testing.T) {
	for name, c := range map[string]struct{ choices, want string }{
		"Defaults":    {`{}`, "knative traefik<knative"},
		"None":        {`{"knative": {"enabled": false}}`, ""},
		"Follower":    {`{"traefik": {"enabled": false}}`, "knative"},
		"Unless":      {`{"istio": {}}`, "base istio<base knative net<istio<knative"},
		"Both":        {`{"istio": {}, "traefik": {"enabled": true}}`, "base istio<base knative net<istio<knative<traefik traefik<knative"},
		"Alone":       {`{"istio": {}, "knative": {"enabled": false}}`, "base istio<base"},
		"Typo":        {`{"isito": {"enabled": false}}`, `addons: this environment's catalogue has no add-on "isito"; choose from base, egg, hen, istio, knative, net, traefik, or create a VClusterAddOn of that name`},
		"RequiredOff": {`{"istio": {}, "base": {"enabled": false}}`, "add-on istio: it requires base, which is turned off; turn both on, or both off"},
		"Cycle":       {`{"hen": {}}`, "the add-ons egg, hen wait for each other; correct requires or after in their VClusterAddOns"},
	} {
		t.Run(name, func(t *testing.T) {
			chosen, err := choose(t, c.choices)
			var got []string
			for _, a := range chosen {
				got = append(got, strings.Join(append([]string{a.Name}, a.After...), "<"))
			}
			if err != nil {
				got = append(got, err.Error())
			}
			if diff := cmp.Diff(c.want, strings.Join(got, " ")); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}

func TestVersionsAndValuesOfAddOns(t *testing.T) {
	chosen, err := choose(t, `{"istio": {"version": "2.0.0"}, "knative": {"values": {"domain": {"own": "${cluster.name}"}, "gone": null}}}`)
	if err != nil {
		t.Fatal(err)
	}
	got := newCatalogue(chosen...)
	want := chart{Version: "1.0.0", Values: decode[tree](t,
		`{"class": "istio", "domain": {"vcluster.internal": ["shop", 1], "own": "${cluster.name}"}, "gone": null}`)}
	if diff := cmp.Diff(want, got["knative"].Chart); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	if version := got["base"].Chart.Version; version != "2.0.0" {
		t.Errorf("base is at %s, want the version chosen for istio", version)
	}
}

func TestACustomAddOnReplacesTheBuiltInOne(t *testing.T) {
	o := newObservation()
	o.customAddOns = []addOn{{Name: "knative", Chart: chart{Name: "theirs"}}}
	o.becomeReady(t)
	if name := o.releases["addon-knative"].Spec.ForProvider.Chart.Name; name != "theirs" {
		t.Errorf("the chart is %q", name)
	}
}
