package workloads

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// A stopWriter cancels a context when a given word is written to it.
type stopWriter struct {
	text bytes.Buffer
	word string
	stop context.CancelFunc
}

func (w *stopWriter) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte(w.word)) {
		w.stop()
	}
	return w.text.Write(line)
}

// The pod is missing at first. Then the API is unavailable once, and the first log is cut off.
func TestFollowPrintsEachLineOnce(t *testing.T) {
	var podReads, opened atomic.Int32
	requests := make(chan string, 16)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		const start = "2026-03-02T09:00:00.1Z one\n2026-03-02T09:00:00.2Z two\n"
		if strings.HasSuffix(r.URL.Path, "/log") {
			requests <- r.URL.Query().Get("tailLines") + "|" + r.URL.Query().Get("sinceTime")
			if opened.Add(1) == 1 {
				w.Header().Set("Content-Length", "1000")
				_, _ = fmt.Fprint(w, start+"2026-03-02T09:00:00.3Z th")
			} else {
				_, _ = fmt.Fprint(w, start+"2026-03-02T09:00:00.3Z three\n2026-03-02T09:00:00.3Z four\n")
			}
			return
		}
		switch podReads.Add(1) {
		case 1, 2:
			http.NotFound(w, r)
		case 3:
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			_, _ = fmt.Fprint(w, `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web", "namespace": "team"}, "spec": {"containers": [{"name": "web"}]},
				"status": {"containerStatuses": [{"name": "web", "state": {"running": {}}}]}}`)
		}
	}))
	defer server.Close()
	cluster, err := Connect(&rest.Config{Host: server.URL}, fleet.Hub)
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	out, notes := &stopWriter{word: "four", stop: stop}, &bytes.Buffer{}
	p := &LogPrinter{Cluster: cluster, Workloads: []Ref{{Kind: schema.GroupKind{Kind: "Pod"}, Namespace: "team", Name: "web"}}, Out: out, Notes: notes}
	if err := p.Follow(ctx); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff("one\ntwo\nthree\nfour\n", out.text.String()); diff != "" {
		t.Fatalf("-want, +got:\n%s\nnotes:\n%s", diff, notes)
	}
	if diff := cmp.Diff([]string{"|", "|2026-03-02T09:00:00Z"}, []string{<-requests, <-requests}); diff != "" {
		t.Errorf("a tail of 0 must not cut a later pod's log, and a broken log goes on where it was:\n%s", diff)
	}
	if strings.Count(notes.String(), "Pod team/web does not exist") != 1 || !strings.Contains(notes.String(), "trying again") {
		t.Errorf("want one note about the missing pod, and one about the outage, in:\n%s", notes)
	}
}
