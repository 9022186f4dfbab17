package main

import (
	"maps"
	"slices"
	"testing"
	"time"
)

// A providerHelm simulates provider-helm's reconciler for the vCluster's Release.
type providerHelm struct {
	// sleeps is true from 1.x on, when a change of the status alone does not wake it.
	sleeps bool
	works  bool

	stored   string // The state of Helm's record, or "" if there is none.
	seen     release
	requeued bool
	attempts []time.Time
}

func (p *providerHelm) reconcile(o *observation) {
	r := o.releases[nameVCluster]
	changed := r.Spec.RollbackLimit != p.seen.Spec.RollbackLimit || !maps.Equal(r.Metadata.Annotations, p.seen.Metadata.Annotations)
	if p.sleeps && !changed && !p.requeued {
		return
	}
	p.requeued = false
	if p.stored != "" {
		r.Status.AtProvider.Revision, r.Status.AtProvider.State, r.Status.AtProvider.Description = 1, p.stored, p.stored
	}
	switch {
	case p.stored == "":
		p.attempts, p.stored, p.requeued = append(p.attempts, o.now), "failed", true
		if p.works {
			p.stored = "deployed"
		}
	case p.stored == "deployed":
		r.Status.Conditions, r.Status.Failed = isReady, 0
	case r.Status.Failed < r.Spec.RollbackLimit:
		p.stored = ""
		r.Status.Failed++
	}
	p.seen, o.releases[nameVCluster] = r, r
}

// run simulates a period of time. Crossplane calls the function when the Release's status changes, or when
// the last response expires.
func (p *providerHelm) run(t *testing.T, o *observation, duration time.Duration) {
	t.Helper()
	var expiry time.Time
	for end := o.now.Add(duration); o.now.Before(end); o.now = o.now.Add(time.Second) {
		before := o.releases[nameVCluster].Status
		p.reconcile(o)
		if after := o.releases[nameVCluster].Status; after.Failed != before.Failed || after.AtProvider != before.AtProvider || !o.now.Before(expiry) {
			o.apply(t)
			expiry = o.now.Add(o.responseTTL(o.env.Status.progress) * 11 / 10) // Crossplane adds up to a tenth.
		}
	}
}

func failingObservation(t *testing.T) observation {
	t.Helper()
	o := newObservation()
	o.now = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	o.apply(t)
	o.apply(t)
	return o
}

func TestAFailedFirstInstallIsTriedAgainWithinAMinute(t *testing.T) {
	for version, sleeps := range map[string]bool{"v0.17": false, "v1.4": true} {
		t.Run(version, func(t *testing.T) {
			o, p := failingObservation(t), &providerHelm{sleeps: sleeps}
			p.run(t, &o, 30*time.Minute)
			for i, next := range slices.Concat(p.attempts[1:], []time.Time{o.now}) {
				if gap := next.Sub(p.attempts[i]); gap > time.Minute {
					t.Fatalf("after attempt %d, there was none for %s", i+1, gap)
				}
			}
			if len(p.attempts) > 70 {
				t.Errorf("%d attempts in half an hour would open Crossplane's circuit breaker", len(p.attempts))
			}

			// The fix is often an edit, which Helm installs as revision 1 again.
			o.env.Spec.Values, p.works = nested("json", "logging", "encoding"), true
			p.run(t, &o, 2*time.Minute)
			resources, _ := o.mustCompose(t)
			if got := resources[nameVCluster]; !got.ready || len(got.Metadata.Annotations) != 1 || got.Spec.(releaseSpec).RollbackLimit != 5 {
				t.Errorf("want it ready, and no trace of the retries: %+v", got)
			}
		})
	}
}

func TestOnlyAFirstInstallIsRetriedIndefinitely(t *testing.T) {
	const unreachable = `"conditions": [{"type": "Synced", "status": "False", "message": "unreachable"}]`
	for name, c := range map[string]struct {
		release string
		want    bool
	}{
		"Installing":          {`{}`, false},
		"ChartCannotBePulled": {`{"status": {` + unreachable + `}}`, true},
		"Interrupted":         {`{"status": {"failed": 1, "atProvider": {"revision": 1, "state": "pending-install"}}}`, true},
		"EditedAndFailedAgain": {`{"metadata": {"annotations": {"` + annotationRetriedAt + `": ""}},
			"status": {"failed": 5, "atProvider": {"revision": 2, "state": "failed"}}}`, true},
		"InstalledButUnreachable": {`{"status": {` + unreachable + `, "atProvider": {"revision": 1, "state": "deployed"}}}`, false},
		"UpgradeFailed":           {`{"status": {"failed": 5, "atProvider": {"revision": 2, "state": "failed"}}}`, false},
	} {
		if got := decode[release](t, c.release).firstInstallFailed(); got != c.want {
			t.Errorf("%s: retried is %t, want %t", name, got, c.want)
		}
	}
}
