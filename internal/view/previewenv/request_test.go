package previewenv

import (
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func requestFor(action Action) Request {
	return Request{Action: action, Namespace: "shop", Name: "pr-7", UID: "first", Until: after(72).Time}
}

func stored(t *testing.T, h Handle) *v1alpha1.PreviewEnvironment {
	t.Helper()
	object, err := h.read(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return object
}

func TestARequestReachesOnlyThePreviewThatWasShown(t *testing.T) {
	for _, action := range Actions {
		h := newHandle(accept)
		older, unbound, gone := requestFor(action), requestFor(action), requestFor(action)
		older.UID, unbound.UID, gone.Name = "older", "", "pr-8"
		before := stored(t, h)
		for request, want := range map[Request]error{older: ErrDeleted, unbound: ErrInvalid, gone: ErrDeleted} {
			if _, err := (Client{h.Hub}).Send(t.Context(), request); !errors.Is(err, want) {
				t.Errorf("%+v: the error is %v, want %v", request, err, want)
			}
		}
		if diff := cmp.Diff(before, stored(t, h)); diff != "" {
			t.Errorf("%s has changed another preview:\n%s", action, diff)
		}
		if _, err := (Client{h.Hub}).Send(t.Context(), requestFor(action)); err != nil || stored(t, h).ResourceVersion == before.ResourceVersion {
			t.Errorf("%s has not changed its own preview, with the error %v", action, err)
		}
	}
}

func TestTheSameExtensionTwiceExtendsOnce(t *testing.T) {
	h := newHandle(accept)
	for range 2 {
		message, err := Client{h.Hub}.Send(t.Context(), requestFor(ActionExtend))
		if want := "Preview pr-7 now expires at 2030-03-07 12:00 UTC."; err != nil || message != want {
			t.Errorf("got %q and %v, want %q", message, err, want)
		}
	}
}

func TestAnExtensionKeepsALongerOneThatIsPending(t *testing.T) {
	answer := func(*v1alpha1.PreviewEnvironment) {}
	h := newHandle(func(p *v1alpha1.PreviewEnvironment) { answer(p) })
	pending := stored(t, h)
	pending.Spec.TTL = &metav1.Duration{Duration: 90 * time.Hour}
	if err := h.Hub.Update(t.Context(), pending); err != nil {
		t.Fatal(err)
	}
	answer = accept
	if got, err := h.Extend(t.Context(), func(time.Time) time.Time { return after(72).Time }); err != nil || !got.ExpiresAt.Equal(after(90)) {
		t.Errorf("it expires at %v, with the error %v, want after 90 hours", got.ExpiresAt, err)
	}
}

func TestARequestThatLosesSaysSo(t *testing.T) {
	expire := func(p *v1alpha1.PreviewEnvironment) { p.Status.Phase = v1alpha1.PreviewDeleting }
	_, err := Client{newHandle(expire).Hub}.Send(t.Context(), requestFor(ActionExtend))
	expectError(t, "an extension", err, "has expired")

	_, err = Client{newHandle(func(p *v1alpha1.PreviewEnvironment) {
		p.Spec.Sleep.Asleep = false
		accept(p)
	}).Hub}.Send(t.Context(), requestFor(ActionSleep))
	expectError(t, "a request to sleep", err, "the opposite")
}

func TestAnExtensionIsOfferedWithinThePolicy(t *testing.T) {
	for name, tc := range map[string]struct{ latest, asked, want, choices int }{
		"ADayByDefault":    {latest: 100, want: 72, choices: 4},
		"AsChosen":         {latest: 100, asked: 52, want: 52, choices: 4},
		"NotAChoice":       {latest: 100, asked: 120, want: 72, choices: 4},
		"LessThanADayLeft": {latest: 52, want: 52, choices: 2},
	} {
		got := OfferFor(Preview{ExpiresAt: after(48), LatestExpiry: after(tc.latest)}, ActionExtend, after(tc.asked).Time)
		if !got.Until.Equal(after(tc.want).Time) || len(got.Extensions) != tc.choices {
			t.Errorf("%s: got %v of %v, want %d hours of %d choices", name, got.Until, got.Extensions, tc.want, tc.choices)
		}
	}
}

func TestExpiresSoon(t *testing.T) {
	for life, warning := range map[int]int{2: 1, 48: 12, 168: 24} {
		p, begins := Preview{CreatedAt: created, ExpiresAt: after(life)}, after(life-warning).Time
		if p.ExpiresSoon(begins.Add(-time.Second)) || !p.ExpiresSoon(begins) {
			t.Errorf("a preview of %d hours does not expire soon for exactly its last %d", life, warning)
		}
	}
}
