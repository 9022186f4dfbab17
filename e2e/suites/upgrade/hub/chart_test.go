package hub

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/internal/view/doctor"
)

const storeTemplates = `apiVersion: v1
kind: Secret
metadata: {name: store}
data: {password: {{ randAlphaNum 20 | b64enc | quote }}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: store}
spec:
  selector: {matchLabels: {app: store}}
  template:
    metadata: {labels: {app: store}}
    spec: {containers: [{name: store, image: "registry.example.com/store:1", envFrom: [{secretRef: {name: store}}]}]}
`

func serveChart(t suite.Test) (url string) {
	t.Helper()
	folder := t.TempDir()
	archive, err := chartutil.Save(&chart.Chart{
		Metadata:  &chart.Metadata{APIVersion: chart.APIVersionV2, Name: "store", Version: "1.0.0"},
		Templates: []*chart.File{{Name: "templates/all.yaml", Data: []byte(storeTemplates)}},
	}, folder)
	t.Must(err)
	server := httptest.NewServer(http.FileServer(http.Dir(folder)))
	t.Cleanup(server.Close)
	return server.URL + "/" + filepath.Base(archive)
}

func (f fixture) password() string {
	f.Helper()
	password := objects(f.Test, charted, ".data.password")["member1 Secret/store"]
	if password == "" {
		f.Fatal("the chart's Secret has no password")
	}
	return password
}

// followChart takes the chart through a repair, its first revision under this release, and a rollback to a revision of
// the earlier release.
func (f fixture) followChart(password string) {
	expectPassword := func(when string) {
		f.Helper()
		if now := f.password(); now != password {
			f.Errorf("%s the password is %s, and it was %s", when, now, password)
		}
	}
	expectPassword("after the upgrade")

	const uninstall = "helm uninstall store --namespace " + charted + " --no-hooks"
	f.AwaitDoctorFinding("releases", doctor.Warning, uninstall)
	f.Do("helm", strings.Fields(uninstall)[1:]...)
	f.AwaitDoctorFinding("releases", doctor.OK)

	f.Apply(f.manifest(charted, "2"))
	f.expectVersions(charted, "2")
	f.Running(charted)
	expectPassword("at the next revision")
	f.Do("flotilla", "rollback", charted)
	f.RolloutStatus(charted+"-ship", v1alpha1.ReasonRolledBack, "charted-v1")
	expectPassword("after a rollback")
	f.expectSameObjects(charted, "ConfigMap")
	if restarts := f.workloads.takeRestarts(); restarts["member1/charted/web"] != 2 || len(restarts) != 1 {
		f.Errorf("want only web to have restarted, twice, got %v", restarts)
	}

	f.Do("kubectl", "delete", "secret/store", "--context=member1", "--namespace="+charted)
	f.awaitObjects(charted, "Secret/store", 1)
	expectPassword("after a repair")
	if onHub := f.Do("kubectl", "get", "deployments,secrets", "--namespace="+charted, "--output=name"); strings.Contains(onHub, "store") {
		f.Errorf("the chart is on the hub again:\n%s", onHub)
	}
}
