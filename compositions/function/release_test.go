package main

import (
	"testing"
	"time"
)

func TestConflictsAreForcedOnlyAfterAConflictWithKnativesWebhook(t *testing.T) {
	const conflict = `Apply failed with 1 conflict: conflict with "webhook" using admissionregistration.k8s.io/v1: .webhooks[name="webhook.serving.knative.dev"].rules`
	for name, c := range map[string]struct {
		chart, helmError string
		forced, want     bool
	}{
		"NoError":      {chart: addOnKnative},
		"AnotherError": {chart: addOnKnative, helmError: `admission webhook "config.webhook.serving.knative.dev" denied the request`},
		"AnotherChart": {chart: "greeter", helmError: conflict},
		"TheConflict":  {chart: addOnKnative, helmError: conflict, want: true},
		"AfterIt":      {chart: addOnKnative, forced: true, want: true},
	} {
		spec := newReleaseSpec("shop", "apps", chart{Name: c.chart})
		r := release{Spec: spec}
		r.Spec.ForProvider.ForceConflicts, r.Status.AtProvider.Revision = c.forced, 2
		if c.helmError != "" {
			r.Status.Conditions = conditions{{Type: "Synced", Status: "False", Message: c.helmError}}
		}
		if got := r.withSpec(spec, "a", "b", time.Time{}).Spec.(releaseSpec).ForProvider.ForceConflicts; got != c.want {
			t.Errorf("%s: ssaForceConflicts is %t, want %t", name, got, c.want)
		}
	}
}
