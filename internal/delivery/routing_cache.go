package delivery

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/flotilla-oam/flotilla/internal/delivery/traffic"
)

// A settledRoute is a pinned Service as it was read while it and all of its needed revisions were ready. Knative
// changes the Service's status when one of those fails or is deleted, so they are as current as its resourceVersion.
// Nothing in it is modified.
type settledRoute struct {
	live      *unstructured.Unstructured
	service   *servingv1.Service
	revisions map[string]*servingv1.Revision
	// stored has the same revisions as they were read.
	stored map[string]*unstructured.Unstructured
}

func (r settledRoute) isFor(live *unstructured.Unstructured) bool {
	return r.live != nil && r.live.GetUID() == live.GetUID() && r.live.GetResourceVersion() == live.GetResourceVersion()
}

// readRoute returns what a decision about a Service depends on. It sends no request if that has not changed.
func (p *syncPass) readRoute(ctx context.Context, o *object, target objectClient, live *unstructured.Unstructured) (settledRoute, error) {
	ref := o.entry.ObjectReference
	if last := p.cache.routeOf(ref).settled; last.isFor(live) {
		return last, nil
	}
	read, err := target.readRevisions(ctx, live)
	if err != nil {
		return read, err
	}
	allReady := len(read.revisions) == len(traffic.RevisionsNeeded(read.service)) &&
		!slices.ContainsFunc(slices.Collect(maps.Values(read.revisions)), func(r *servingv1.Revision) bool { return !r.IsReady() })
	if allReady && read.service.IsReady() {
		read.live = live.DeepCopy()
	}
	p.cache.rememberSettled(ref, read)
	return read, nil
}

// returnFromMemory takes a Service's requests from its new revision with a single write, which the server refuses
// if the Service has changed since it was last read. It reports whether it has done so.
func (p *syncPass) returnFromMemory(ctx context.Context, o *object, target objectClient) bool {
	last := p.cache.routeOf(o.entry.ObjectReference).settled
	if last.live == nil || traffic.CandidateShare(last.service) == 0 || p.isChanging(o, last.live) {
		return false
	}
	pin, _ := traffic.PinOf(last.live)
	if order := p.order.Traffic[p.leaderOf(o, pin, false).ID()]; order.Percent > 0 || order.Release {
		return false
	}
	o.routing.fromMemory = true
	defer p.cache.rememberSettled(o.entry.ObjectReference, settledRoute{}) // Whatever the answer, it is out of date.
	routed, err := p.route(ctx, o, target, last.live.DeepCopy(), false)
	if err == nil && !last.isFor(routed) {
		return true
	}
	o.routing = routing{dropped: o.routing.dropped}
	return false
}
