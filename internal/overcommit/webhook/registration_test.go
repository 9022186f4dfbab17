package webhook

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/client-go/util/cert"

	"github.com/flotilla-oam/flotilla/internal/servingcert"
)

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newKeeper(t *testing.T) *servingcert.Keeper {
	t.Helper()
	certificate, err := servingcert.Issue("localhost", start, time.Hour)
	must(t, err)
	k := &servingcert.Keeper{}
	k.Offer(certificate)
	return k
}

func TestPodsMoveToAnEndpointOnlyOnceItIsReached(t *testing.T) {
	old := replica{"old", "system", Options{Service: "webhook"}.endpoint(), newKeeper(t)}
	next := replica{"next", "system", Options{Port: 9400}.endpoint(), newKeeper(t)}
	r := &registration{}
	for _, step := range []struct {
		reason, currentInstance string
		by                      replica
		reached                 bool
		want                    string
	}{
		{"a first server only probes", "old", old, false, "[configmaps to Service] 1"},
		{"it registers once it is reached", "old", old, true, "[pods to Service] 1"},
		{"it needs no probe after that", "old", old, false, "[pods to Service] 1"},
		{"a new server adds a probe, and leaves the webhook for pods", "next", next, false, "[pods to Service configmaps to URL] 2"},
		{"the old server does not remove that probe", "next", old, false, "[pods to Service configmaps to URL] 2"},
		{"the new server takes over", "next", next, true, "[pods to URL] 2"},
		{"the old server does not register again", "next", old, true, "[pods to URL] 2"},
	} {
		var err error
		r.Annotations = map[string]string{annotationInstance: step.currentInstance}
		r.Webhooks, err = step.by.webhooks(r, step.reached, start)
		must(t, err)
		var routes []string
		for _, w := range r.Webhooks {
			routes = append(routes, w.Rules[0].Resources[0]+" to "+map[bool]string{true: "Service", false: "URL"}[w.ClientConfig.URL == nil])
		}
		trusted, err := cert.ParseCertsPEM(caBundle(r))
		must(t, err)
		if got := fmt.Sprint(routes, len(trusted)); got != step.want {
			t.Fatalf("%s: got the routes and certificates %s, want %s", step.reason, got, step.want)
		}
	}
}
