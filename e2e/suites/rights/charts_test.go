package rights

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// The tenant may not read ConfigMaps in kube-system on the member until the test lets it.
const greeterTemplate = `apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data: {found: '{{ .Values.greeting }} {{ dig "data" "zone" "" (lookup "v1" "ConfigMap" "kube-system" "chart-site") }}'}
`

// servePrivateChart serves an archive that needs a password, and returns its URL.
func (f Fixture) servePrivateChart(password string) (source string) {
	archive, err := chartutil.Save(&chart.Chart{
		Metadata:  &chart.Metadata{APIVersion: chart.APIVersionV2, Name: "greeter", Version: "1.0.0"},
		Templates: []*chart.File{{Name: "templates/all.yaml", Data: []byte(greeterTemplate)}},
	}, f.TempDir())
	f.Must(err)
	return f.Serve(func(w http.ResponseWriter, r *http.Request) {
		if _, given, _ := r.BasicAuth(); given != password {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.ServeFile(w, r, archive)
	}) + "/greeter.tgz"
}

func TestAChartReadsOnlyWhatItsUserMay(t *testing.T) {
	const name, password, greeting = "greeter", "open-sesame", "private-hello"
	f := newFixture(t)
	source := f.servePrivateChart(password)
	f.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: chart-login}, type: kubernetes.io/basic-auth, stringData: {username: shop, password: ` + password + `}}`)
	f.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: chart-values}, stringData: {values.yaml: "greeting: ` + greeting + `"}}`)
	f.Do("kubectl", "create", "configmap", "chart-site", "--from-literal=zone=east", "--namespace=kube-system", f.ViaGateway())
	application := func(name string) string {
		return deployment(name, fmt.Sprintf(`type: helmchart, properties: {chart: {source: %q, auth: {secretRef: {name: chart-login}}}, `+
			`valuesFrom: [{kind: Secret, name: chart-values}]}`, source), toShared, labelled)
	}
	allow := func(resource, object string, where ...string) {
		f.Do("kubectl", append([]string{"create", "role", object, "--verb=get", "--resource=" + resource, "--resource-name=" + object}, where...)...)
		f.Do("kubectl", append([]string{"create", "rolebinding", object, "--role=" + object, "--user=" + Tenant}, where...)...)
	}
	refused := func(name string, fragments ...string) {
		t.Helper()
		f.RolloutStatus(name+"-ship", v1alpha1.ReasonInvalidPlan, append(fragments, "forbidden")...)
		f.Must(f.Absent(f.Cluster(Member), user.Namespace, name, &corev1.ConfigMap{}))
		if out := f.Do("kubectl", "get", "applications,clustersetrollouts,clusterinventories,events", "--output=yaml"); strings.Contains(out, password) || strings.Contains(out, greeting) {
			t.Errorf("the hub shows the value of a Secret:\n%s", out)
		}
	}

	f.Must(f.ApplyAs(Tenant, application(name)))
	refused(name, `User "tenant"`, "chart-login", "chart-values")
	allow("secrets", "chart-login")
	allow("secrets", "chart-values")
	refused(name, `User "tenant"`, "ConfigMap kube-system/chart-site")
	allow("configmaps", "chart-site", "--namespace=kube-system", f.ViaGateway())
	f.Succeeds(name)
	var made corev1.ConfigMap
	f.Must(f.Cluster(Member).Get(t.Context(), types.NamespacedName{Namespace: user.Namespace, Name: name}, &made))
	if got, want := made.Data["found"], greeting+" east"; got != want {
		t.Errorf("the chart has found %q, want %q", got, want)
	}

	// The controller has the chart in its cache now, and still gives it to nobody else.
	f.Must(f.ApplyAs("system:serviceaccount:default:pipeline", application("second-greeter")))
	refused("second-greeter", "pipeline", "chart-login", "chart-values")
}
