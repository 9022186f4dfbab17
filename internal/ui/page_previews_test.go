package ui

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/live"
	"github.com/flotilla-oam/flotilla/internal/view/previewenv"
)

const previewsInNavigation = `">Previews</a>`

// readyPreview returns a preview in namespace shop whose UID is its name. It has 48 hours left, and may have 100.
func readyPreview(name string) previewenv.Preview {
	now := time.Now().Truncate(time.Second)
	return previewenv.Preview{
		Namespace: "shop", Name: name, UID: types.UID(name), Like: "staging", Images: map[string]string{"web": "example.com/web:" + name},
		Phase: v1alpha1.PreviewReady, Application: "preview-" + name, URLs: []previewenv.URL{{Component: "web", URL: "http://" + name + ".example.com"}},
		CreatedAt: now, ExpiresAt: &metav1.Time{Time: now.Add(48 * time.Hour)}, LatestExpiry: &metav1.Time{Time: now.Add(100 * time.Hour)},
	}
}

func withPreviews(previews ...previewenv.Preview) *live.Snapshot {
	s := snapshotOf(awaitingProd())
	s.Previews.Items = previews
	return s
}

// sendFunc answers the requests for previews.
type sendFunc func(previewenv.Request) (string, error)

func (f sendFunc) Send(_ context.Context, r previewenv.Request) (string, error) { return f(r) }

func TestAPreviewsRowShowsItsStateAndWhatCanBeDone(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*previewenv.Preview)
		want   []string
	}{
		"Ready": {func(*previewenv.Preview) {}, []string{
			"shop · like staging", "web:pr-7", `<a href="http://pr-7.example.com" target="_blank" rel="noopener noreferrer">`, "<time",
			`id="extend-pr-7"`, `id="sleep-pr-7"`, `id="delete-pr-7"`, "!Wake", "!Expires soon", "!cannot be extended", "!/applications/", `!id="denied"`,
		}},
		"Asleep":      {func(p *previewenv.Preview) { p.Phase = v1alpha1.PreviewAsleep }, []string{"Asleep</span>", `id="wake-pr-7"`, "!sleep-pr-7", "pr-7.example.com", `!href="http://pr-7`}},
		"Failed":      {func(p *previewenv.Preview) { p.Phase, p.Message = v1alpha1.PreviewFailed, "it crashes" }, []string{`#icon-cross"/></svg>Failed`, "it crashes"}},
		"ExpiresSoon": {func(p *previewenv.Preview) { p.ExpiresAt.Time = time.Now().Add(time.Minute) }, []string{"Expires soon</span> <strong><time"}},
		"LongestLife": {func(p *previewenv.Preview) { p.ExpiresAt = p.LatestExpiry }, []string{"cannot be extended", "!extend-pr-7"}},
		"Deleting":    {func(p *previewenv.Preview) { p.Phase = v1alpha1.PreviewDeleting }, []string{"Deleting</span>", "!data-action", "!<time"}},
		"UnsafeURL":   {func(p *previewenv.Preview) { p.URLs[0].URL = "javascript:alert(1)" }, []string{">javascript:alert(1)</p>", `!target="_blank"`}},
		"New": {
			func(p *previewenv.Preview) {
				*p = previewenv.Preview{Namespace: "shop", Name: "pr-7", UID: "pr-7", Phase: v1alpha1.PreviewStarting}
			},
			[]string{"Starting</span>", `id="delete-pr-7"`, "!extend-pr-7", "!sleep-pr-7", "!wake-pr-7"},
		},
		"ApplicationIsVisible": {func(p *previewenv.Preview) { p.Namespace, p.Application = "default", "shop" }, []string{`href="` + shopPath}},
	} {
		t.Run(name, func(t *testing.T) {
			p := readyPreview("pr-7")
			c.change(&p)
			expect(t, serve(t, &fake{snapshot: withPreviews(p)}).get("/previews").body, c.want...)
		})
	}
}

func TestPreviewsAreSearchedAndPaged(t *testing.T) {
	var previews []previewenv.Preview
	for i := range 60 {
		previews = append(previews, readyPreview(fmt.Sprintf("pr-%02d", i)))
	}
	previews[59].Namespace, previews[58].Phase = "web", v1alpha1.PreviewFailed
	s := serve(t, &fake{snapshot: withPreviews(previews...)})
	expect(t, s.get("/previews?notice=done").body, "1 to 50 of 60", "!pr-50", "!notice=done")
	expect(t, s.get("/previews?q=WEB:pr-07").body, "1 preview found", "shop/pr-07")
	expect(t, s.get("/previews?q=failed+staging").body, "1 preview found", "shop/pr-58")
	expect(t, s.get("/previews?namespace=web").body, "1 preview found", "web/pr-59")
	expect(t, s.get("/previews?q=nothing").body, "clear the filters")
	expect(t, serve(t, &fake{snapshot: withPreviews()}).get("/previews").body, "There are no previews", "<span>preview</span> <span>up</span>")
}

func TestHostileTextInAPreviewStaysText(t *testing.T) {
	p := readyPreview("pr-7")
	p.Like, p.Message, p.Images = hostile("like"), hostile("message"), map[string]string{hostile("component"): hostile("image")}
	p.URLs = []previewenv.URL{{Component: hostile("served"), URL: "http://example.com/" + hostile("link")}, {URL: hostile("url")}}
	s := serve(t, &fake{snapshot: withPreviews(p)})
	for path, places := range map[string]string{
		"/previews?notice=" + url.QueryEscape(hostile("notice")):        "like message component image served link url notice",
		"/previews/shop/" + url.PathEscape(hostile("name")) + "/delete": "name",
	} {
		page := s.get(path).body
		expect(t, page, "!<img src=x")
		for place := range strings.FieldsSeq(places) {
			expect(t, page, "&#34;&#39;&gt;&lt;img src=x&gt;"+place)
		}
	}
}

func TestUnreadablePreviewsShowOnlyOnTheirOwnPage(t *testing.T) {
	for reason, inNavigation := range map[view.ProblemReason]string{
		view.ProblemForbidden: "!" + previewsInNavigation, view.ProblemNotInstalled: "!" + previewsInNavigation, view.ProblemUnavailable: previewsInNavigation,
	} {
		hub := withPreviews()
		hub.Previews.Problem = &view.Problem{Reason: reason, Message: "Here is the cure."}
		s := serve(t, &fake{snapshot: hub})
		expect(t, s.get("/").body, `data-page="fleet"`, inNavigation, "!Here is the cure.")
		expect(t, s.get("/previews").body, "Here is the cure.", "!There are no previews")
	}
}

func TestAPreviewerIsLedToThePreviews(t *testing.T) {
	forbidden := &view.Problem{Reason: view.ProblemForbidden, Message: "Applications cannot be shown."}
	f := &fake{snapshot: &live.Snapshot{Problem: forbidden}}
	s := serve(t, f)
	tab := s.open("/")
	tab.await(`data-page="loading"`)

	hub := snapshotOf(view.Records{})
	hub.Namespace, hub.Problem, hub.Previews.Items = "shop", forbidden, []previewenv.Preview{readyPreview("pr-7")}
	f.set(hub)
	page := tab.await(`data-page="previews"`)
	expect(t, page, "1 preview in namespace shop", previewsInNavigation, "!>Fleet</a>", "!>Clusters</a>", "flotilla-viewer")
	expect(t, s.get(attribute(t, page, "sleep-pr-7", "href")).body, "What will happen", "!"+confirmDisabled)
	expect(t, s.get("/clusters").body, forbidden.Message, `class="button" href="/previews`)
}

func TestAnActionOnAPreviewIsDescribedAndThenSentAsShown(t *testing.T) {
	p := readyPreview("pr-7")
	p.Phase = v1alpha1.PreviewStarting // Every action applies.
	for action, effect := range map[previewenv.Action]string{
		previewenv.ActionExtend: "Its expiry moves", previewenv.ActionSleep: "data is kept", previewenv.ActionWake: "pods start again", previewenv.ActionDelete: "data is lost",
	} {
		sent := make(chan previewenv.Request, 2)
		f := &fake{snapshot: withPreviews(p), previews: sendFunc(func(r previewenv.Request) (string, error) {
			sent <- r
			return "it is done", nil
		})}
		s := serve(t, f)
		confirmation := s.get(attribute(t, s.get("/previews").body, string(action)+"-pr-7", "href")).body
		if expect(t, confirmation, effect, `!" disabled`); len(sent) > 0 {
			t.Fatalf("%s was sent before it was confirmed", action)
		}

		newer := readyPreview("pr-7")
		newer.UID, newer.ExpiresAt = "newer", newer.LatestExpiry
		f.set(withPreviews(newer))
		expect(t, s.send(http.MethodPost, attribute(t, confirmation, "confirmation", "action"), nil).body, `data-page="previews"`, "it is done")
		want := previewenv.Request{Action: action, Namespace: "shop", Name: "pr-7", UID: "pr-7"}
		if action == previewenv.ActionExtend {
			want.Until = time.Unix(p.ExpiresAt.Add(24*time.Hour).Unix(), 0)
		}
		if got := <-sent; got != want {
			t.Errorf("sent %+v, want %+v", got, want)
		}
	}
}

func TestAPreviewsConfirmationNeverMovesToANewerState(t *testing.T) {
	for name, c := range map[string]struct {
		action string
		change func(*previewenv.Preview)
		want   string
	}{
		"Replaced": {"delete", func(p *previewenv.Preview) { p.UID = "newer" }, "a newer one has its name"},
		"Extended": {"extend", func(p *previewenv.Preview) { p.ExpiresAt = &metav1.Time{Time: p.ExpiresAt.Add(24 * time.Hour)} }, "expiry has changed"},
		"Expired":  {"extend", func(p *previewenv.Preview) { p.Phase = v1alpha1.PreviewDeleting }, "has expired or was deleted"},
		"Gone":     {"sleep", func(p *previewenv.Preview) { p.Name = "pr-8" }, "There is no such preview"},
	} {
		t.Run(name, func(t *testing.T) {
			p := readyPreview("pr-7")
			f := &fake{snapshot: withPreviews(p)}
			s := serve(t, f)
			tab := s.open(s.get("/previews/shop/pr-7/" + c.action).path)
			tab.await("What will happen")
			c.change(&p)
			f.set(withPreviews(p))
			expect(t, tab.await(c.want), "!What will happen", `!method="post" action=`)
		})
	}
}

func TestAnActionOnAPreviewIsDisabledWithItsReason(t *testing.T) {
	other := readyPreview("pr-8")
	other.Namespace = "web"
	f := &fake{snapshot: withPreviews(readyPreview("pr-7"), other), deniedVerbs: map[string][]string{"shop": {"delete"}}}
	s := serve(t, f)
	expect(t, s.get("/previews").body, `data-action="delete" disabled`, "!delete-pr-7", `id="extend-pr-7"`, `id="delete-pr-8"`,
		"<strong>delete</strong> on previewenvironments in namespace shop. Ask for the ClusterRole flotilla-previewer")
	expect(t, s.get("/previews/shop/pr-7/delete").body, `danger" disabled`, "the verb delete on previewenvironments in namespace shop")

	lost := withPreviews(other)
	lost.Lost = &live.Outage{}
	f.set(lost)
	expect(t, s.get("/previews").body, "until the hub is back", "!/previews/web/")
	expect(t, s.get("/previews/web/pr-8/sleep").body, "until the hub is back", confirmDisabled)
}

func TestAFailedActionOnAPreviewIsShownWithItsStatus(t *testing.T) {
	for _, c := range []struct {
		err    error
		status int
		want   string
	}{
		{previewenv.ErrDeleted, http.StatusConflict, "Cannot extend preview pr-7: the preview has expired or was deleted."},
		{previewenv.Refusal("it still expires at noon"), http.StatusConflict, "it still expires at noon"},
		{previewenv.ErrInvalid, http.StatusBadRequest, "invalid request"},
		{apierrors.NewForbidden(schema.GroupResource{}, "", os.ErrPermission), http.StatusForbidden, "flotilla-previewer"},
		{errors.New("no route"), http.StatusBadGateway, "no route"},
	} {
		s := serve(t, &fake{snapshot: withPreviews(), previews: sendFunc(func(previewenv.Request) (string, error) { return "", c.err })})
		got := s.send(http.MethodPost, "/previews/shop/pr-7/extend?uid=pr-7&until=1", nil)
		if expect(t, got.body, c.want); got.status != c.status || strings.Contains(got.body, "data-live") {
			t.Errorf("%v: got the status %d, want %d and a page that stays", c.err, got.status, c.status)
		}
	}
}
