package rollout

import (
	"context"
	"maps"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/controller/ledger"
	"github.com/flotilla-oam/flotilla/internal/plan/source"
)

// pinTraits adds to the ledger's copy of the newest revision the definitions of traits that only
// componentOverrides use. KubeVela omits them, because it does not read Flotilla's policies. A definition
// that is not installed makes the plan invalid, and is looked up again at the next reconcile.
func (p *plans) pinTraits(ctx context.Context, hub client.Reader, l *ledger.Ledger) error {
	found := map[string]*v1beta1.TraitDefinition{}
	for _, planner := range p.newest.planners {
		for _, name := range planner.MissingTraits() {
			definition, err := source.ReadTrait(ctx, hub, &p.newest.revision.Spec.Application, name)
			if err != nil {
				return err
			}
			if definition != nil {
				found[definition.Name] = definition
			}
		}
	}
	if len(found) == 0 {
		return nil
	}
	revision := p.newest.revision.DeepCopy()
	maps.Copy(found, revision.Spec.TraitDefinitions)
	revision.Spec.TraitDefinitions = found
	if err := l.SaveRevision(ctx, p.newest.id, revision); err != nil {
		return err
	}
	previous, err := p.replaceNewest(ctx, p.newest.id, revision)
	if err != nil {
		return err
	}
	previous.stop()
	return nil
}
