package rollout

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/controller/ledger"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// plans caches an Application's plans until its revision or the fleet changes. Everything in it can be computed again.
type plans struct {
	openCharts func(ctx context.Context, id string, planners []*plan.Planner) (*revisionCharts, error)
	openCRDs   func(id string) *revisionCRDs
	// stepsReached counts the workflow's steps that have a status.
	stepsReached int

	inventory fleet.Inventory
	fleet     fleet.Fleet
	// seen is the version of the Application when its latest revision was last read.
	seen   appVersion
	newest *preparedRevision
	// earlier has the prepared revisions other than the newest, by ID.
	earlier map[string]*preparedRevision
}

type appVersion struct {
	generation int64
	revision   string
}

// A preparedRevision is ready to be planned for any fleet.
type preparedRevision struct {
	id       string
	revision *v1beta1.ApplicationRevision
	planners []*plan.Planner
	// charts is nil if the revision has no charts.
	charts *revisionCharts
	crds   *revisionCRDs
	// wanted is true for an earlier revision that the current reconcile has asked for.
	wanted bool

	// planned is the cached plan, and inventory is the fleet that it was made for.
	inventory fleet.Inventory
	planned   *rollout.Revision
}

func revisionID(revision *v1beta1.ApplicationRevision) string {
	return revision.Name + "/" + revision.Labels[oam.LabelAppRevisionHash]
}

// valuesSeparator follows the ApplicationRevision's ID in the ID of a run for edited valuesFrom.
const valuesSeparator = "/values-"

func withoutValues(id string) string {
	base, _, _ := strings.Cut(id, valuesSeparator)
	return base
}

func (p *plans) setFleet(inventory fleet.Inventory) {
	if !reflect.DeepEqual(p.inventory, inventory) {
		p.inventory, p.fleet = inventory, inventory.Fleet()
	}
}

// latest plans the Application's latest revision as it was when the controller first saw it. KubeVela writes
// the current trait definitions into its own copy, and deploying those would bypass every canary.
func (p *plans) latest(ctx context.Context, hub client.Reader, l *ledger.Ledger, app *v1beta1.Application) (*rollout.Revision, error) {
	if version := (appVersion{app.Generation, kubevela.LatestRevision(app)}); p.seen != version {
		revision := &v1beta1.ApplicationRevision{}
		if err := hub.Get(ctx, types.NamespacedName{Namespace: app.Namespace, Name: version.revision}, revision); err != nil {
			return nil, fmt.Errorf("cannot read revision %s: %w", version.revision, err)
		}
		if id := revisionID(revision); p.newest == nil || withoutValues(p.newest.id) != id {
			if withoutValues(l.Record.Run.Revision) == id {
				id = l.Record.Run.Revision
			}
			if err := p.beginRun(ctx, l, id, revision); err != nil {
				return nil, err
			}
		}
		p.seen = version
	}
	if err := p.pinTraits(ctx, hub, l); err != nil {
		return nil, err
	}
	if err := p.followValues(ctx, l, app); err != nil {
		return nil, err
	}
	return p.newest.plan(ctx, p.inventory, l.Record.Key)
}

// beginRun makes a revision the newest. It uses the ledger's copy if there is one, and otherwise saves a copy first.
func (p *plans) beginRun(ctx context.Context, l *ledger.Ledger, id string, revision *v1beta1.ApplicationRevision) error {
	var stored *v1beta1.ApplicationRevision
	var err error
	if slices.Contains(l.Record.Revisions(), id) {
		stored, err = l.Revision(ctx, id)
	}
	if err == nil && stored == nil {
		stored, err = revision, l.SaveRevision(ctx, id, revision)
	}
	if err != nil {
		return err
	}
	previous, err := p.replaceNewest(ctx, id, stored)
	if err != nil || previous == nil {
		return err
	}
	if p.earlier[previous.id] == nil {
		p.earlier[previous.id] = previous // Most often it is now the last good revision.
	} else {
		previous.stop()
	}
	return nil
}

// replaceNewest prepares a revision as the newest, reusing what the previous one has rendered.
// It returns the previous one, if there was one, which the caller must keep or stop.
func (p *plans) replaceNewest(ctx context.Context, id string, revision *v1beta1.ApplicationRevision) (*preparedRevision, error) {
	next, err := p.prepare(ctx, id, revision)
	if err != nil {
		return nil, err
	}
	previous := p.newest
	if previous != nil {
		for _, planner := range next.planners {
			planner.Reuse(previous.planners)
		}
	}
	p.newest = next
	return previous, nil
}

func (p *plans) prepare(ctx context.Context, id string, revision *v1beta1.ApplicationRevision) (_ *preparedRevision, err error) {
	r := &preparedRevision{id: id, revision: revision, planners: plan.Planners(revision), crds: p.openCRDs(id)}
	r.charts, err = p.openCharts(ctx, id, r.planners)
	return r, err
}

// followValues begins a new run when KubeVela has run the workflow again for an edit to a chart's valuesFrom.
// The run has the same revision and charts but its own ID, so that a rollback finds the old values.
func (p *plans) followValues(ctx context.Context, l *ledger.Ledger, app *v1beta1.Application) error {
	charts, fingerprint := p.newest.charts, kubevela.ValuesFingerprint(app)
	switch {
	case charts == nil || !charts.hasNewValues(app):
		return nil
	case charts.sources == nil || charts.fingerprint == "" && len(l.Record.Run.Steps) == 0:
		// No cluster has received the values that were read before, so no new run is needed.
		charts.readValuesAgain(fingerprint)
		return nil
	}
	id := withoutValues(p.newest.id) + valuesSeparator + shortDigest(p.newest.id+fingerprint)
	if err := p.beginRun(ctx, l, id, p.newest.revision); err != nil {
		return err
	}
	p.newest.charts.readValuesAgain(fingerprint)
	return nil
}

// kept plans a kept revision, with only the steps that ran. It returns nil if kept is nil or the ledger no
// longer has the revision.
func (p *plans) kept(ctx context.Context, l *ledger.Ledger, kept *rollout.KeptRevision) (*rollout.Revision, error) {
	if kept == nil {
		return nil, nil
	}
	if p.earlier[kept.ID] == nil {
		revision, err := l.Revision(ctx, kept.ID)
		if revision == nil {
			return nil, err
		}
		prepared, err := p.prepare(ctx, kept.ID, revision)
		if err != nil {
			return nil, err
		}
		p.earlier[kept.ID] = prepared
	}
	p.earlier[kept.ID].wanted = true
	inventory := p.inventory
	for _, name := range slices.Sorted(maps.Keys(kept.Sets)) {
		if !slices.ContainsFunc(inventory.Sets, func(set v1alpha1.ClusterSet) bool { return set.Name == name }) {
			inventory.Sets = append(slices.Clip(inventory.Sets), v1alpha1.ClusterSet{
				ObjectMeta: metav1.ObjectMeta{Name: name},
				Spec:       kept.Sets[name],
			})
		}
	}
	whole, err := p.earlier[kept.ID].plan(ctx, inventory, l.Record.Key)
	if err != nil {
		return nil, err
	}
	ran := *whole
	ran.Steps = slices.DeleteFunc(slices.Clone(whole.Steps), func(s *rollout.Step) bool { return !slices.Contains(kept.Steps, s.Name) })
	return &ran, nil
}

// dropUnwanted forgets the earlier revisions that kept has not planned since the last call of dropUnwanted.
func (p *plans) dropUnwanted() {
	for id, r := range p.earlier {
		if !r.wanted {
			r.stop()
			delete(p.earlier, id)
		}
		r.wanted = false
	}
}

// each visits every prepared revision.
func (p *plans) each(visit func(*preparedRevision)) {
	for _, r := range append(slices.Collect(maps.Values(p.earlier)), p.newest) {
		if r != nil {
			visit(r)
		}
	}
}

// eachCharts visits the charts of every prepared revision that has any.
func (p *plans) eachCharts(visit func(*revisionCharts)) {
	p.each(func(r *preparedRevision) {
		if r.charts != nil {
			visit(r.charts)
		}
	})
}

func (r *preparedRevision) stop() {
	r.crds.stop()
	if r.charts != nil {
		r.charts.stop()
	}
}

func (r *preparedRevision) plan(ctx context.Context, inventory fleet.Inventory, key []byte) (*rollout.Revision, error) {
	if r.charts != nil {
		if stale, err := r.charts.advance(ctx); err != nil {
			return nil, err
		} else if stale {
			r.planned = nil
		}
	}
	if stale, err := r.crds.advance(ctx); err != nil {
		return nil, err
	} else if stale {
		r.planned = nil
	}
	if r.planned == nil || !reflect.DeepEqual(r.inventory, inventory) {
		withCRDs := inventory
		withCRDs.CRDs = r.crds
		planned, err := delivery.Plan(ctx, &r.revision.Spec.Application, r.planners, withCRDs, key)
		if err != nil {
			return nil, err
		}
		planned.ID, planned.Name = r.id, r.revision.Name
		r.inventory, r.planned = inventory, planned
	}
	return r.planned, nil
}
