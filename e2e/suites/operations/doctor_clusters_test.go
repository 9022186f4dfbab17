package operations

import (
	"maps"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab/proxyfleet"
	"github.com/flotilla-oam/flotilla/e2e/pki"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/view/doctor"
)

const day = 24 * time.Hour

type secretData = map[string][]byte

// corruptSecret changes keys of a cluster's Secret, and returns a function that restores them.
func (f fixture) corruptSecret(cluster string, changes secretData) (restore func()) {
	f.Helper()
	secret := &corev1.Secret{}
	f.Must(f.User.Hub.Get(f.Context(), client.ObjectKey{Namespace: fleet.SecretNamespace, Name: cluster}, secret))
	good := maps.Clone(secret.Data)
	maps.Copy(secret.Data, changes)
	f.Must(f.User.Hub.Update(f.Context(), secret))
	return func() {
		secret.Data = good
		f.Must(f.User.Hub.Update(f.Context(), secret))
	}
}

func presenting(pair pki.Pair) secretData {
	return secretData{"tls.crt": pair.Cert, "tls.key": pair.Key}
}

// closedPort is on the lab's own loopback, where nothing listens.
var closedPort = secretData{"endpoint": []byte("https://127.0.0.1:7499")}

func TestDoctorFindsAClustersFaults(t *testing.T) {
	f := newFixture(t)
	stranger, err := pki.NewAuthority("stranger")
	f.Must(err)
	foreign, err := stranger.Issue("operator", nil, nil)
	f.Must(err)

	for _, c := range []struct {
		changes        secretData
		state          doctor.State
		fragments, fix string
	}{
		{presenting(foreign), doctor.Fault, "credentials refused: member2", "vela cluster join"},
		{presenting(f.certificate(-time.Second)), doctor.Fault, "credentials expired: member2", "vela cluster join"},
		{presenting(f.certificate(3 * day)), doctor.Warning, "credentials expire soon", "vela cluster join"},
		{closedPort, doctor.Fault, "connection refused: member2", "its API server runs"},
		{secretData{"endpoint": []byte("https://never.lab.test")}, doctor.Fault, "does not resolve: member2", "DNS"},
		{secretData{"ca.crt": stranger.Cert}, doctor.Fault, "certificate is not trusted: member2", "current CA"},
	} {
		restore := f.corruptSecret("member2", c.changes)
		f.AwaitDoctorFinding("clusters", c.state, c.fragments, c.fix)
		out, _ := f.User.Run(t.Context(), "flotilla", "doctor")
		f.expectNoSecrets(out)
		restore()
		f.AwaitDoctorHealthy()
	}

	f.register("refused", withWrongToken)
	f.AwaitDoctorFinding("joins", doctor.Fault, "failed: refused")
	f.register("refused", unchanged)
	f.AwaitDoctorFinding("clusters", doctor.OK, "3 of 3 are reachable")
	f.AwaitDoctorHealthy()
	f.Do("kubectl", "delete", "clusterregistration/refused")
}

// The clusters are proxies to two API servers.
func TestDoctorIsQuickWithAThousandClusters(t *testing.T) {
	f := newFixture(t)
	// The controller's own probes of so many clusters would be most of the load on a small machine.
	f.PauseAddon()
	f.scale(inSystem, "deployment/flotilla", 0)
	clusters, err := proxyfleet.Register(t.Context(), f.User, slices.Repeat([]string{"many"}, 998))
	f.Must(err)
	var hung []string
	for i := 0; i < len(clusters); i += 20 {
		clusters[i].Hang()
		hung = append(hung, clusters[i].Name)
	}
	slices.Sort(hung)

	began := time.Now()
	report := f.Doctor()
	t.Logf("1,000 clusters, %d of them hung, took %s", len(hung), time.Since(began).Round(100*time.Millisecond))
	if took := time.Since(began); took > time.Minute {
		t.Errorf("it took %s; one after another, the hung alone would take 250 s", took)
	}
	f.Must(suite.HasFinding(report, "clusters", doctor.OK, "950 of 1000 are reachable"))
	f.Must(suite.HasFinding(report, "clusters", doctor.Fault, "no answer in 5s", "and 47 more"))
	if last := report.Findings[len(report.Findings)-1]; !slices.Equal(last.Clusters, hung) {
		t.Errorf("the hung clusters are %v, not %v", hung, last.Clusters)
	}
	f.Must(suite.HasFinding(f.Doctor("--timeout=4s"), "clusters", doctor.Unchecked, "not checked before the timeout"))

	f.Must(f.User.Hub.DeleteAllOf(t.Context(), &corev1.Secret{}, client.InNamespace(fleet.SecretNamespace), client.MatchingLabels{v1alpha1.LabelClusterSet: "many"}))
	f.scale(inSystem, "deployment/flotilla", 2)
	f.RepairAddon()
}
