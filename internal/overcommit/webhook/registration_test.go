package webhook

import (
	"fmt"
	"testing"
)

func TestPodsMoveToAnEndpointOnlyOnceItIsReached(t *testing.T) {
	old := replica{"old", "system", Options{Service: "webhook"}.endpoint(), newIdentity(t, start).certificates()}
	next := replica{"next", "system", Options{Port: 9400}.endpoint(), newIdentity(t, start).certificates()}
	r := &registration{}
	for _, step := range []struct {
		reason, inCharge string
		by               replica
		reached          bool
		want             string
	}{
		{"a first server only probes", "old", old, false, "[configmaps to Service] 1"},
		{"it registers once it is reached", "old", old, true, "[pods to Service] 1"},
		{"and needs no probe after that", "old", old, false, "[pods to Service] 1"},
		{"its successor probes beside it", "next", next, false, "[pods to Service configmaps to URL] 2"},
		{"the old one leaves that alone", "next", old, false, "[pods to Service configmaps to URL] 2"},
		{"the successor takes over", "next", next, true, "[pods to URL] 2"},
		{"the old one does not take it back", "next", old, true, "[pods to URL] 2"},
	} {
		var err error
		r.Annotations = map[string]string{annotationInstance: step.inCharge}
		r.Webhooks, err = step.by.webhooks(r, step.reached, start)
		must(t, err)
		var routes []string
		for _, w := range r.Webhooks {
			routes = append(routes, w.Rules[0].Resources[0]+" to "+map[bool]string{true: "Service", false: "URL"}[w.ClientConfig.URL == nil])
		}
		if got := fmt.Sprint(routes, len(trusted(r))); got != step.want {
			t.Fatalf("%s: got the routes and certificates %s, want %s", step.reason, got, step.want)
		}
	}
}
