package delivery

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"unicode"

	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"helm.sh/helm/v3/pkg/kube"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/plan/helm"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

func isChart(c v1alpha1.InventoryComponent) bool { return helm.IsChart(c.Type) }

// helmValues splits the value of a Helm annotation in the same way as Helm.
func helmValues(manifest map[string]any, annotation string) []string {
	text := (&unstructured.Unstructured{Object: manifest}).GetAnnotations()[annotation]
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// hookEvents returns the events at which a chart's object runs as a hook, or nil if it is not a hook.
func hookEvents(manifest map[string]any) []v1alpha1.HookEvent {
	var events []v1alpha1.HookEvent
	for _, event := range helmValues(manifest, release.HookAnnotation) {
		events = append(events, v1alpha1.HookEvent(event))
	}
	return events
}

// helmKeeps reports whether a chart's object has the resource policy that stops Helm from deleting it.
func helmKeeps(manifest map[string]any) bool {
	return slices.Contains(helmValues(manifest, kube.ResourcePolicyAnno), kube.KeepPolicy)
}

var (
	preHooks  = []v1alpha1.HookEvent{v1alpha1.HookPreInstall, v1alpha1.HookPreUpgrade}
	postHooks = []v1alpha1.HookEvent{v1alpha1.HookPostInstall, v1alpha1.HookPostUpgrade}
)

// hooksAt returns the component's hooks that are due at the given events, in the order that they run.
func (c *component) hooksAt(events []v1alpha1.HookEvent) []*object {
	hooks := slices.DeleteFunc(slices.Clone(c.objects), func(o *object) bool { return o.planned == nil || !slices.Contains(events, o.entry.DueAt) })
	slices.SortFunc(hooks, func(a, b *object) int {
		return cmp.Or(cmp.Compare(hookWeight(a), hookWeight(b)), cmp.Compare(installRank(a.entry.Kind), installRank(b.entry.Kind)),
			cmp.Compare(a.entry.Kind, b.entry.Kind), cmp.Compare(a.entry.Name, b.entry.Name))
	})
	return hooks
}

func hookWeight(o *object) int {
	weight, _ := strconv.Atoi(strings.Join(helmValues(o.planned.Manifest, release.HookWeightAnnotation), ",")) // Helm treats an invalid weight as zero.
	return weight
}

// installRank returns a kind's position in Helm's install order, which puts pods after
// what they need. Unknown kinds come last.
func installRank(kind string) int {
	if i := slices.Index(releaseutil.InstallOrder, kind); i >= 0 {
		return i
	}
	return len(releaseutil.InstallOrder)
}

// syncHooks runs hooks one at a time. It returns what the following objects must wait for, or an empty string.
func (p *syncPass) syncHooks(ctx context.Context, c *component, events []v1alpha1.HookEvent, waitingFor string) string {
	hooks := c.hooksAt(events)
	// A hook may need earlier hooks, so none is deleted until the inventory records that all have finished.
	allFinished := !slices.ContainsFunc(c.Objects, func(o v1alpha1.InventoryObject) bool { return slices.Contains(events, o.DueAt) && !o.Finished })
	for _, o := range hooks {
		if !isNamespaceOrCRD(o.entry.ObjectReference) {
			p.syncObject(ctx, o, waitingFor)
		}
		if allFinished && p.mayDeleteHook(o) {
			p.deleteHook(ctx, o)
		}
		if o.blocksNext() {
			c.includeHealth(o)
			waitingFor = cmp.Or(waitingFor, "the hook "+o.entry.String())
		}
	}
	return waitingFor
}

// blocksNext reports whether the objects after a hook must wait for it. As in Helm, a Job
// must complete, while most other kinds only have to be applied. For example, a
// Certificate may not be ready until a later hook creates its Issuer.
func (o *object) blocksNext() bool {
	if o.state == rollout.Progressing && o.entry.Applied {
		return o.entry.JobDigest != "" || isNamespaceOrCRD(o.entry.ObjectReference)
	}
	return o.state != rollout.Healthy
}

func (p *syncPass) mayDeleteHook(o *object) bool {
	return o.live != nil && o.live.GetDeletionTimestamp() == nil && ownerOf(o.live) == p.Application && len(sharersOf(o.live)) <= 1 &&
		!p.order.ReadOnly && !rollout.IsRetained(velav1alpha1.GarbageCollectPolicySpec{}, o.component.InventoryComponent, o.entry) &&
		slices.Contains(helmValues(o.planned.Manifest, release.HookDeleteAnnotation), string(release.HookSucceeded))
}

func (p *syncPass) deleteHook(ctx context.Context, o *object) {
	target, err := p.clientFor(ctx, o.component.InventoryComponent, o.entry, o.planned)
	if err == nil {
		err = client.IgnoreNotFound(target.delete(ctx, o.live, metav1.DeletePropagationBackground))
	}
	switch {
	case isRefusal(err):
		o.state, o.message = rollout.Broken, "it has succeeded, but cannot be deleted as its hook-delete-policy asks: "+statusMessage(err)
	case err != nil:
		p.updateReport(func(r *Report) { r.Unfinished = true })
	}
}
