package ui

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab/fakepreviews"
	"github.com/flotilla-oam/flotilla/e2e/sample"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/e2e/webview"
)

func previewRow(preview client.ObjectKey) string {
	return fmt.Sprintf("#previews li[data-preview=%q]", preview)
}

// newPreviewKey returns a name that no other test has.
func newPreviewKey(namespace string) client.ObjectKey {
	return client.ObjectKey{Namespace: namespace, Name: "pr-" + rand.String(5)}
}

// createPreview adds a preview to the sample's, until the test ends.
func createPreview(t suite.Test, preview *v1alpha1.PreviewEnvironment) {
	t.Helper()
	t.Must(sample.CreatePreview(t.Context(), t.User.Hub, preview))
	t.Cleanup(func() {
		if err := t.User.Hub.Delete(context.WithoutCancel(t.Context()), preview); client.IgnoreNotFound(err) != nil {
			t.Error(err)
		}
	})
}

// choose opens the confirmation of an action on a preview, and waits for it to say what will happen.
func (p *page) choose(preview client.ObjectKey, action, effect string) form {
	p.t.Helper()
	p.click(fmt.Sprintf("%s a[data-action=%s]", previewRow(preview), action))
	p.arrivesAt("preview-action")
	p.has("#effects", effect)
	return p.confirmation()
}

func (p *page) confirmOnPreview(notice string) {
	p.t.Helper()
	p.click("#confirm")
	p.arrivesAt("previews")
	p.has("#notice", notice)
}

func TestAPreviewerExtendsSleepsWakesAndDeletes(t *testing.T) {
	t.Parallel()
	s, key := suite.New(t, limit), newPreviewKey(webview.PreviewerNamespace)
	row := previewRow(key)
	p := open(t, previewer, "/")
	p.has(previewRow(sample.ReadyPreview))
	p.lacks(previewRow(sample.FailedPreview) + ", .masthead nav a:not([aria-current])")

	preview := sample.NewPreview(key, 50*time.Minute, "web")
	createPreview(s, preview)
	p.has(row, "like staging", "Ready", "web:"+key.Name, "minutes", "Expires soon")
	p.has(fmt.Sprintf("%s a[href=%q]", row, preview.Status.URLs["web"]))

	p.choose(key, "extend", "Its expiry moves")
	p.tabTo("#choice-until")
	p.press(kb.ArrowDown) // From 1 day to 3.
	until := preview.Status.ExpiresAt.Add(72 * time.Hour)
	p.has("html[data-live=live] #effects", until.UTC().Format("to 2006-01-02 15:04"))
	extension := p.confirmation()
	p.confirmOnPreview("now expires")
	p.has(row+" .expiry", "Expires in 3 days")
	if status, body := send(t, extension.post(t)); status != http.StatusOK {
		t.Errorf("the same extension again got the status %d:\n%s", status, body)
	}
	s.Must(s.User.Hub.Get(t.Context(), key, preview))
	if got, want := preview.Spec.TTL.Duration, 72*time.Hour+50*time.Minute; got != want {
		t.Errorf("after the same extension twice, the TTL is %s, want %s", got, want)
	}

	p.choose(key, "sleep", "Its data is kept")
	p.confirmOnPreview("asked to sleep")
	p.has(row + "[data-state=Asleep]")
	p.choose(key, "wake", "Its pods start again")
	p.confirmOnPreview("asked to wake")
	p.has(row + "[data-state=Ready]")

	deletion := p.choose(key, "delete", "data is lost")
	p.confirmOnPreview("was deleted")
	p.lacks(row)

	createPreview(s, sample.NewPreview(key, time.Hour, "web"))
	if status, body := send(t, deletion.post(t)); status != http.StatusConflict {
		t.Errorf("the deletion of the older preview got the status %d:\n%s", status, body)
	}
	s.Must(s.User.Hub.Get(t.Context(), key, preview))
}

func TestAViewerSeesPreviewsAsTextAndCannotAct(t *testing.T) {
	t.Parallel()
	// In the previewer's namespace, this preview could move a button just as the other test clicks it.
	s, key := suite.New(t, limit), newPreviewKey(user.Namespace)
	row := previewRow(key)
	p := open(t, viewer, "/")
	p.click(`.masthead nav a[href^="/previews"]`)
	p.arrivesAt("previews")
	p.has(previewRow(sample.AsleepPreview), "Asleep")

	preview := sample.NewPreview(key, time.Hour)
	preview.Annotations = map[string]string{fakepreviews.AnnotationFailure: hostile}
	preview.Spec.Like, preview.Spec.Images = hostile, map[string]string{hostile: hostile}
	createPreview(s, preview)
	for _, place := range []string{" header", " .message", " dt", " code"} {
		p.showsAsText(row + place)
	}
	p.press("/" + key.Name)
	p.hasParameter("q", key.Name)
	p.lacks(previewRow(sample.AsleepPreview))

	p.has(row + " button[data-action=delete]:disabled")
	p.has("#denied", "update, delete on previewenvironments", "flotilla-previewer")
	p.lacks("#previews a[data-action]")
	p.visit("/previews/" + key.String() + "/delete")
	p.has("#confirm:disabled")
	p.has("#denied", "delete on previewenvironments")
	if status, body := send(t, p.confirmation().post(t)); status != http.StatusForbidden {
		t.Errorf("a viewer's deletion got the status %d:\n%s", status, body)
	}
}
