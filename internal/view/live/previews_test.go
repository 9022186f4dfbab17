package live

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view/hubtest"
)

func preview(namespace, name string) *v1alpha1.PreviewEnvironment {
	return &v1alpha1.PreviewEnvironment{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec:       v1alpha1.PreviewEnvironmentSpec{Application: runtime.RawExtension{Raw: []byte(`{"password": "open-sesame"}`)}},
	}
}

func showingPreviews(want ...string) func(*Snapshot) bool {
	return func(s *Snapshot) bool {
		var got []string
		for _, p := range s.Previews.Items {
			got = append(got, p.Namespace+"/"+p.Name)
		}
		return s.HasPreviews() && slices.Equal(got, want)
	}
}

func TestPreviewsAreFollowedWithoutTheirApplications(t *testing.T) {
	server := shopHub(t)
	server.Put(preview("shop", "pr-7"), preview("blog", "pr-1"))
	h := start(t, server.Config, Options{})
	if await(t, h, "the previews", showingPreviews("blog/pr-1", "shop/pr-7")).HasOnlyPreviews() {
		t.Error("the caller may also see Applications")
	}
	server.Delete(preview("blog", "pr-1"))
	server.Put(preview("shop", "pr-8"))
	await(t, h, "the changes", showingPreviews("shop/pr-7", "shop/pr-8"))

	h.mu.Lock()
	defer h.mu.Unlock()
	for _, kept := range itemsOf[v1alpha1.PreviewEnvironment](&h.sources.previews.objects) {
		if kept.Spec.Application.Raw != nil {
			t.Errorf("the Application of %s was kept", kept.Name)
		}
	}
}

func TestAPreviewerSeesTheirNamespacesPreviews(t *testing.T) {
	server := shopHub(t)
	server.Put(preview("shop", "pr-7"), preview("blog", "pr-1"))
	server.SetRules(hubtest.Fail(http.StatusForbidden, func(r hubtest.Request) bool {
		return r.Resource != "" && (r.Resource != "previewenvironments" || r.Namespace != "shop")
	}))
	s := await(t, start(t, server.Config, Options{FallbackNamespace: "shop"}), "the one preview", showingPreviews("shop/pr-7"))
	if !s.HasOnlyPreviews() || s.Lost != nil {
		t.Errorf("want only previews, from a hub that is not lost, got %+v", s)
	}
}

func TestUnreadablePreviewsAreNoGapInTheFleet(t *testing.T) {
	for name, c := range map[string]struct {
		status      int
		hasPreviews bool
		want        string
	}{
		"NoKind":  {http.StatusNotFound, false, "upgrade the addon"},
		"NoRight": {http.StatusForbidden, false, "list and watch on previewenvironments.flotilla.oam.dev, cluster-wide. The ClusterRoles flotilla-previewer"},
		"Failing": {http.StatusInternalServerError, true, "may be out of date"},
	} {
		t.Run(name, func(t *testing.T) {
			server := shopHub(t)
			server.Put(preview("shop", "pr-7"))
			server.SetRules(hubtest.Fail(c.status, hubtest.For("previewenvironments")))
			h := start(t, server.Config, Options{})
			s := await(t, h, "the Application", showing("default/shop"))
			if s.Problem != nil || len(s.Gaps) > 0 {
				t.Errorf("want a whole fleet, got %+v and %+v", s.Problem, s.Gaps)
			}
			if problem := s.Previews.Problem; s.HasPreviews() != c.hasPreviews || problem == nil || !strings.Contains(problem.Message, c.want) {
				t.Errorf("want HasPreviews to be %t and a problem with %q, got %+v", c.hasPreviews, c.want, problem)
			}
			server.SetRules()
			await(t, h, "the preview, once it can be read", showingPreviews("shop/pr-7"))
		})
	}
}
