package delivery

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/plan"
)

// checkNamedRevisions refuses to change a ConfigMap or Secret that a Knative Service
// reads, if the Service's revision has a fixed name that does not change. Running pods
// would keep the old values, while new pods would get the new ones.
func (p *syncPass) checkNamedRevisions(ctx context.Context, setting *object, target objectClient) error {
	for reader := range p.plannedObjects {
		name := plan.RevisionName(reader.planned.Manifest)
		i := slices.IndexFunc(reader.settingRefs, func(r settingRef) bool { return r.setting == setting })
		// A rollback must not be blocked, and a later step may change the revision's name.
		if name == "" || i < 0 || !plan.TracksSettings(reader.planned.Manifest) || p.order.RollingBack || slices.Contains(p.order.ChangedLater, reader.component.ID()) {
			continue
		}
		service, err := p.clientFor(ctx, reader.component.InventoryComponent, reader.entry, nil)
		if errors.Is(err, ErrNoSuchKind) {
			continue
		} else if err != nil {
			return err
		}
		live, errLive := service.get(ctx)
		old, errOld := target.get(ctx)
		if err := cmp.Or(errLive, errOld); err != nil {
			return err
		}
		if live != nil && plan.RevisionName(live.Object) == name && reader.settingRefs[i].Differs(cmp.Or(old, &unstructured.Unstructured{}).Object, setting.planned.Manifest) {
			return refuse("%s reads it, and cannot restart while its revision is named %s; give the revision a new name, or annotate the Service with %s: \"false\"",
				reader.entry, name, v1alpha1.AnnotationRestartOnChange)
		}
	}
	return nil
}

// preflightSettings runs checkNamedRevisions for each ConfigMap and Secret that the components would change.
func (s *Syncer) preflightSettings(ctx context.Context, components []v1alpha1.InventoryComponent) (attempts []*dryRunAttempt) {
	isService := func(o v1alpha1.InventoryObject) bool { return isKnativeService(o.ObjectReference) }
	if !slices.ContainsFunc(components, func(c v1alpha1.InventoryComponent) bool { return slices.ContainsFunc(c.Objects, isService) }) {
		return nil
	}
	p := &syncPass{Syncer: s}
	for _, c := range components {
		p.components = append(p.components, p.load(c))
	}
	p.findSettingRefs()
	for o := range p.plannedObjects {
		if !o.entry.Applied && o.isSetting() && o.restartsOnChange() {
			target, err := p.clientFor(ctx, o.component.InventoryComponent, o.entry, o.planned)
			if err == nil {
				err = p.checkNamedRevisions(ctx, o, target)
			}
			attempts = append(attempts, &dryRunAttempt{component: o.component.InventoryComponent, entry: o.entry, err: err})
		}
	}
	return attempts
}
