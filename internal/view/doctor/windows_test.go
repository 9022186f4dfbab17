package doctor

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func TestWindowsWithMistakesAreReported(t *testing.T) {
	items := map[string]string{
		"clustersets": `{"metadata": {"name": "prod"}}`,
		"secrets":     `{"metadata": {"name": "a", "labels": {"` + v1alpha1.LabelClusterSet + `": "staging"}}}`,
		"deploymentwindows": `{"metadata": {"name": "good"}, "spec": {"clusterSets": ["prod", "staging"], "deny": [{"from": "2030-02-28"}]}},
			{"metadata": {"name": "misspelt"}, "spec": {"clusterSets": ["prood"], "deny": [{"from": "2030-02-28"}]}},
			{"metadata": {"name": "invalid"}, "spec": {"clusterSets": ["prod"], "deny": [{"from": "2030-02-30"}]}}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"items": [`+items[path.Base(r.URL.Path)]+`]}`)
	}))
	defer server.Close()
	f, err := Gather(t.Context(), &rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	got := checkWindows(f.windows, f.fleet)
	want := []Finding{{State: Warning, Message: `misspelt limits nothing in the ClusterSet "prood"`}, {State: Fault, Message: "invalid, so it keeps its sets closed: spec.deny[0].from"}}
	if !slices.EqualFunc(got, want, func(a, b Finding) bool { return a.State == b.State && strings.Contains(a.Message, b.Message) }) {
		t.Errorf("want %+v, got %+v", want, got)
	}
}
