package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A hubState is what a mockHub serves between two reads of the Application.
type hubState struct {
	app         *v1beta1.Application
	rollouts    []v1alpha1.ClusterSetRollout
	inventories []v1alpha1.ClusterInventory
	// truncated cuts the response short. kindMissing responds like a server that does not serve the kind.
	truncated, kindMissing bool
}

// A mockHub moves to its next state each time the Application is read, and stays in the last one.
type mockHub struct {
	states  []hubState
	answer  v1alpha1.RolloutRequestStatus
	forbids bool

	mutex    sync.Mutex
	reads    int
	requests []v1alpha1.RolloutRequest
}

func (h *mockHub) now() hubState { return h.states[min(max(h.reads, 1), len(h.states))-1] }

func reply(w http.ResponseWriter, body any) {
	w.Header().Set("Content-Type", "application/json")
	if err, failed := body.(*apierrors.StatusError); failed {
		err.ErrStatus.APIVersion, err.ErrStatus.Kind = "v1", "Status"
		w.WriteHeader(int(err.ErrStatus.Code))
		body = err.ErrStatus
	}
	_ = json.NewEncoder(w).Encode(body)
}

func metadata(name string, labels map[string]string) metav1.PartialObjectMetadata {
	return metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: "meta.k8s.io/v1", Kind: "PartialObjectMetadata"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
	}
}

func (h *mockHub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	const applications, ours = "/apis/core.oam.dev/v1beta1/namespaces/default/applications", "/apis/flotilla.oam.dev/v1alpha1/namespaces/default/"
	switch path := r.URL.Path; {
	case r.URL.Query().Has("watch"):
		// Every watch ends after one event.
		reply(w, struct {
			Type   string                       `json:"type"`
			Object metav1.PartialObjectMetadata `json:"object"`
		}{"ADDED", metadata("shop-ship", nil)})
	case strings.HasSuffix(path, "/selfsubjectreviews"):
		reply(w, authenticationv1.SelfSubjectReview{Status: authenticationv1.SelfSubjectReviewStatus{UserInfo: authenticationv1.UserInfo{Username: "ada"}}})
	case path == applications:
		reply(w, metav1.PartialObjectMetadataList{
			TypeMeta: metav1.TypeMeta{APIVersion: "meta.k8s.io/v1", Kind: "PartialObjectMetadataList"},
			Items:    []metav1.PartialObjectMetadata{metadata("blog", nil), metadata("shop", nil), metadata("shop-a", map[string]string{v1alpha1.LabelParent: "shop"})},
		})
	case path == applications+"/shop":
		h.reads++
		h.serveApplication(w, r)
	case path == ours+"clustersetrollouts":
		reply(w, v1alpha1.ClusterSetRolloutList{Items: h.now().rollouts})
	case path == ours+"clusterinventories":
		reply(w, v1alpha1.ClusterInventoryList{Items: h.now().inventories})
	case path == ours+"rolloutrequests" && h.forbids:
		reply(w, apierrors.NewForbidden(schema.GroupResource{Resource: "rolloutrequests"}, "", os.ErrPermission))
	case path == ours+"rolloutrequests":
		var request v1alpha1.RolloutRequest
		_ = json.NewDecoder(r.Body).Decode(&request)
		request.Name = request.GenerateName + "x"
		h.requests = append(h.requests, request)
		reply(w, request)
	case strings.HasPrefix(path, ours+"rolloutrequests/"):
		reply(w, v1alpha1.RolloutRequest{Status: h.answer})
	default:
		http.NotFound(w, r)
	}
}

func (h *mockHub) serveApplication(w http.ResponseWriter, r *http.Request) {
	switch now := h.now(); {
	case now.truncated:
		w.Header().Set("Content-Length", "100")
		_, _ = w.Write([]byte("{"))
	case now.kindMissing:
		http.NotFound(w, r)
	case now.app == nil:
		reply(w, apierrors.NewNotFound(schema.GroupResource{Resource: "applications"}, "shop"))
	default:
		reply(w, now.app)
	}
}

type result struct {
	status         int
	stdout, stderr string
}

func (h *mockHub) run(t *testing.T, line string) result {
	t.Helper()
	return runAgainst(t, h, line)
}

// runAgainst runs a command line against a hub. A pair of quotes is an empty argument.
func runAgainst(t *testing.T, hub http.Handler, line string) result {
	t.Helper()
	server := httptest.NewServer(hub)
	defer server.Close()
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	config := "{current-context: hub, contexts: [{name: hub, context: {cluster: hub, user: ada, namespace: default}}], " +
		"users: [{name: ada, user: {token: adas-own}}], clusters: [{name: hub, cluster: {server: '" + server.URL + "'}}]}"
	if err := os.WriteFile(kubeconfig, []byte("---\n"+config), 0o600); err != nil {
		t.Fatal(err)
	}
	args := strings.Fields(strings.Replace(line, "HUB", "--kubeconfig="+kubeconfig, 1))
	for i := range args {
		args[i] = strings.Trim(args[i], "'")
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var stdout, stderr bytes.Buffer
	// Run sets global loggers, so parallel tests call execute instead.
	status := execute(ctx, args, strings.NewReader(""), &stdout, &stderr)
	return result{status, stdout.String(), stderr.String()}
}

// check compares the exit status, and checks that each output contains the wanted text.
func (got result) check(t *testing.T, reason string, want result) {
	t.Helper()
	if got.status != want.status || !strings.Contains(got.stdout, want.stdout) || !strings.Contains(got.stderr, want.stderr) {
		t.Errorf("%s\ngot  %+v\nwant %+v", reason, got, want)
	}
}
