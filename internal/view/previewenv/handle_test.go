package previewenv

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/flotilla-oam/flotilla/api/scheme"
	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

var created = time.Date(2030, time.March, 4, 12, 0, 0, 0, time.UTC)

func after(hours int) *metav1.Time {
	return &metav1.Time{Time: created.Add(time.Duration(hours) * time.Hour)}
}

// newHandle returns a handle for a ready preview that expires after 48 of at most 100 hours. answer plays the
// controller, and runs after each update.
func newHandle(answer func(*v1alpha1.PreviewEnvironment)) Handle {
	object := &v1alpha1.PreviewEnvironment{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "pr-7", UID: "first", Generation: 1, CreationTimestamp: *after(0), Finalizers: []string{"example.com/held"}},
		Status: v1alpha1.PreviewEnvironmentStatus{
			ObservedGeneration: 1, Phase: v1alpha1.PreviewReady, ExpiresAt: after(48), LatestExpiry: after(100), Cluster: "pr-7-1", ApplicationGeneration: 1,
		},
	}
	hub := fake.NewClientBuilder().WithScheme(scheme.New()).WithObjects(object).WithInterceptorFuncs(interceptor.Funcs{
		Update: func(ctx context.Context, c client.WithWatch, o client.Object, _ ...client.UpdateOption) error {
			o.SetGeneration(o.GetGeneration() + 1)
			answered := o.(*v1alpha1.PreviewEnvironment).DeepCopy()
			answer(answered)
			if answered.Status.Phase == v1alpha1.PreviewDeleting {
				return errors.Join(c.Update(ctx, answered), c.Delete(ctx, answered))
			}
			return c.Update(ctx, answered)
		},
	}).Build()
	return Handle{Hub: hub, ObjectKey: client.ObjectKeyFromObject(object)}
}

func accept(p *v1alpha1.PreviewEnvironment) {
	if p.Status.ObservedGeneration = p.Generation; p.Spec.TTL != nil {
		p.Status.ExpiresAt = &metav1.Time{Time: created.Add(p.Spec.TTL.Duration)}
	}
}

func expectError(t *testing.T, name string, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("%s: the error is %v, want %q", name, err, want)
	}
}

func TestExtendSucceedsOnlyIfTheNewTimeIsInEffect(t *testing.T) {
	for name, tc := range map[string]struct {
		answer func(*v1alpha1.PreviewEnvironment)
		until  int
		want   string
	}{
		"Wins":       {accept, 72, ""},
		"Loses":      {func(p *v1alpha1.PreviewEnvironment) { p.Status.Phase = v1alpha1.PreviewDeleting }, 72, "has expired"},
		"NotApplied": {func(p *v1alpha1.PreviewEnvironment) { p.Status.ObservedGeneration = p.Generation }, 72, "still expires at 2030-03-06T12:00:00Z"},
		"TooLong":    {accept, 101, "until 2030-03-08T16:00:00Z at most"},
		"Shorter":    {accept, 47, "already lives until"},
	} {
		_, err := newHandle(tc.answer).Extend(t.Context(), func(time.Time) time.Time { return after(tc.until).Time })
		expectError(t, name, err, tc.want)
	}
}

func TestUpNeverShortensALife(t *testing.T) {
	for ttl, want := range map[int]int{1: 48, 60: 70} {
		spec := v1alpha1.PreviewEnvironmentSpec{TTL: &metav1.Duration{Duration: time.Duration(ttl) * time.Hour}}
		got, err := newHandle(accept).Up(t.Context(), spec, after(10).Time)
		if err != nil || !got.ExpiresAt.Equal(after(want)) {
			t.Errorf("after 10 hours, a TTL of %d gives %v and %v, want %d hours in all", ttl, got.ExpiresAt, err, want)
		}
	}
}

func TestUpSucceedsOnlyForItsOwnVersion(t *testing.T) {
	spec := v1alpha1.PreviewEnvironmentSpec{Images: map[string]string{"web": "web:mine"}}
	_, err := newHandle(func(p *v1alpha1.PreviewEnvironment) {
		p.Spec.Images["web"] = "web:theirs"
		accept(p)
	}).Up(t.Context(), spec, created)
	expectError(t, "another update", err, "someone else has updated")

	ctx, stop := context.WithCancel(t.Context())
	h := newHandle(func(*v1alpha1.PreviewEnvironment) {})
	h.OnChange = func(Preview) { stop() }
	if got, err := h.Up(ctx, spec, created); err == nil || got.Phase != v1alpha1.PreviewDeploying {
		t.Errorf("with the status of the version before, it is %s, with the error %v", got.Phase, err)
	}
}
