package cli

import (
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

// A staticHub is a hub that never changes. It maps a path, with any label selector after a "?", to the response:
// an object in YAML, a log, or one of the constants below.
type staticHub map[string]string

const (
	forbidden = "forbidden"
	broken    = "broken"
)

func (h staticHub) with(changes staticHub) staticHub {
	changed := maps.Clone(h)
	maps.Copy(changed, changes)
	return changed
}

func gatewayPath(cluster string) string {
	return "/apis/cluster.core.oam.dev/v1alpha1/clustergateways/" + cluster + "/proxy"
}

func (h staticHub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	key, resource := r.URL.Path, schema.GroupResource{Resource: path.Base(r.URL.Path)}
	if selector := r.URL.Query().Get("labelSelector"); selector != "" {
		key += "?" + selector
	}
	// An entry for a cluster's gateway applies to every path behind it.
	if gateway, _, _ := strings.Cut(key, "/proxy"); h[gateway+"/proxy"] != "" {
		key, resource.Resource = gateway+"/proxy", "clustergateways"
	}
	switch answer := h[key]; {
	case answer == "":
		reply(w, apierrors.NewNotFound(resource, ""))
	case answer == forbidden:
		reply(w, apierrors.NewForbidden(resource, "", os.ErrPermission))
	case answer == broken:
		reply(w, apierrors.NewServiceUnavailable("it is down"))
	case strings.HasSuffix(key, "/log"):
		_, _ = w.Write([]byte(strings.ReplaceAll(answer, "QUERY", r.URL.RawQuery)))
	default:
		object, err := yaml.YAMLToJSON([]byte(answer))
		if err != nil {
			reply(w, apierrors.NewInternalError(err))
			return
		}
		reply(w, json.RawMessage(object))
	}
}

// A staticCase changes some responses of a staticHub, and runs a command line against it.
type staticCase struct {
	reason, line string
	changes      staticHub
	want         result
}

func (h staticHub) runCases(t *testing.T, cases map[string]staticCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runAgainst(t, h.with(c.changes), c.line).check(t, c.reason, c.want)
		})
	}
}

// expect compares the whole output of a command line. It ignores a leading newline in the wanted texts.
func (h staticHub) expect(t *testing.T, line, stdout, stderr string) {
	t.Helper()
	want := result{0, strings.TrimPrefix(stdout, "\n"), strings.TrimPrefix(stderr, "\n")}
	if diff := cmp.Diff(want, runAgainst(t, h, line), cmp.AllowUnexported(result{})); diff != "" {
		t.Errorf("%s\n-want +got:\n%s", line, diff)
	}
}
