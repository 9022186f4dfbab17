package webhook

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/flotilla-oam/flotilla/internal/overcommit"
)

func TestReviews(t *testing.T) {
	review := func(operation, subResource, object string) string {
		return fmt.Sprintf(`{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview",
			"request": {"uid": "u", "resource": {"resource": "pods"}, "operation": %q, "subResource": %q, "object": %s}}`, operation, subResource, object)
	}
	const pod, unchanged = `{"spec": {"containers": [{"resources": {"limits": {"memory": "1Gi"}}}]}}`, `200 {"kind":"AdmissionReview","apiVersion":"admission.k8s.io/v1","response":{"uid":"u","allowed":true}}`
	rv := reviewer{
		settings:  func() settings { return settings{ratios: overcommit.Ratios{overcommit.MemoryRequestToLimit: 50}} },
		limits:    func(string) []overcommit.LimitRangeItem { return nil },
		largeSlot: make(chan struct{}, 1),
	}
	for reason, c := range map[string]struct{ body, want string }{
		"a new pod is patched":        {review("CREATE", "", pod), `"patchType":"JSONPatch"`},
		"an update passes":            {review("UPDATE", "", pod), unchanged},
		"a subresource passes":        {review("CREATE", "binding", pod), unchanged},
		"a pod with no limits passes": {review("CREATE", "", `{"spec": {"containers": [{}]}}`), unchanged},
		"a bad quantity is denied":    {review("CREATE", "", strings.Replace(pod, "1Gi", "1e-999999999", 1)), `"allowed":false,"status":{"metadata":{},"message":"cannot read the pod's resources: write a quantity`},
		"a missing pod is denied":     {review("CREATE", "", "null"), `"allowed":false`},
		"no request":                  {`{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview"}`, "400 send an AdmissionReview"},
		"no JSON":                     {"", "400 the request is not an AdmissionReview in JSON"},
		"endless nesting":             {strings.Repeat("[", 1<<20), "400 the request is not an AdmissionReview in JSON"},
		"a body that is too large":    {strings.Repeat(" ", maxRequest+1), "413 the request is over the limit of 4 MiB"},
	} {
		w := httptest.NewRecorder()
		rv.ServeHTTP(w, httptest.NewRequest(http.MethodPost, Path, strings.NewReader(c.body)))
		if got := fmt.Sprint(w.Code, " ", w.Body); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", reason, got, c.want)
		}
	}
}
