package source

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	oamutil "github.com/oam-dev/kubevela/pkg/oam/util"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// Pin replaces current definitions with the versions that an Application pins, as in webservice@v2. It looks for
// DefinitionRevisions among the added definitions, in the Application's file and on the hub. hub is nil offline.
func (d Definitions) Pin(ctx context.Context, app Application, hub client.Reader) input.Problems {
	var problems input.Problems
	pinned := map[string]bool{}
	for _, use := range kubevela.TypeUses(app.Application) {
		id := fmt.Sprint(use.Trait, use.Type())
		if use.Version == "" || pinned[id] {
			continue
		}
		pinned[id] = true
		switch revision, err := d.findRevision(ctx, app, hub, use); {
		case err != nil:
			problems = append(problems, input.ProblemAt(use.Path, "cannot resolve type %s: %v", use.Type(), err))
		case use.Trait:
			d.traits[use.Name] = &revision.Spec.TraitDefinition
		default:
			d.components[use.Name] = &revision.Spec.ComponentDefinition
		}
	}
	return problems
}

func (d Definitions) findRevision(ctx context.Context, app Application, hub client.Reader, use kubevela.TypeUse) (*v1beta1.DefinitionRevision, error) {
	kind := common.ComponentType
	if use.Trait {
		kind = common.TraitType
	}
	wanted, newest := use.Name+"-"+use.Version, app.Annotations[oam.AnnotationAutoUpdate] == "true"
	var unreadable error
	// The Application's namespace takes precedence over KubeVela's.
	for _, namespace := range []string{app.Namespace, oam.SystemDefinitionNamespace} {
		revisions, err := d.localRevisions(app, namespace)
		if err != nil {
			return nil, err
		}
		if hub != nil {
			var list v1beta1.DefinitionRevisionList
			unreadable = cmp.Or(unreadable, hub.List(ctx, &list, client.InNamespace(namespace), client.MatchingLabels{oamutil.DefinitionKindToNameLabel[kind]: use.Name}))
			if unreadable == nil {
				revisions = append(revisions, list.Items...)
			}
		}
		revisions = slices.DeleteFunc(revisions, func(r v1beta1.DefinitionRevision) bool { return r.Spec.DefinitionType != kind })
		if found := chooseRevision(revisions, use.Name, wanted, newest); found != nil {
			return found, nil
		}
	}
	switch {
	case unreadable != nil:
		return nil, fmt.Errorf("cannot list DefinitionRevisions: %w; add %s to the Application's file", unreadable, wanted)
	case hub != nil:
		return nil, fmt.Errorf("there is no DefinitionRevision %s in namespace %s or %s; kubectl get definitionrevisions lists the versions", wanted, app.Namespace, oam.SystemDefinitionNamespace)
	}
	return nil, fmt.Errorf("DefinitionRevision %s is not known offline; add it to the Application's file or give it with -d, or leave out --inventory to read it from the hub", wanted)
}

// localRevisions returns the added DefinitionRevisions, which apply to every namespace, followed by those in the
// Application's file that are in the given namespace.
func (d Definitions) localRevisions(app Application, namespace string) ([]v1beta1.DefinitionRevision, error) {
	var revisions []v1beta1.DefinitionRevision
	for _, name := range slices.Sorted(maps.Keys(d.revisions)) {
		revisions = append(revisions, *d.revisions[name])
	}
	for _, doc := range app.fileDocuments {
		if doc.GroupVersionKind() != v1beta1.DefinitionRevisionGroupVersionKind {
			continue
		}
		var revision v1beta1.DefinitionRevision
		if err := json.Unmarshal(doc.JSON, &revision); err != nil {
			return nil, fmt.Errorf("the DefinitionRevision at %s is not valid: %w", doc.Position(""), err)
		}
		if cmp.Or(revision.Namespace, app.Namespace) == namespace {
			revisions = append(revisions, revision)
		}
	}
	return revisions, nil
}

// chooseRevision returns the first revision with the wanted name. If there is none and newest is set, it returns the
// highest version with that prefix, such as v1.4.0 for v1.
func chooseRevision(revisions []v1beta1.DefinitionRevision, definition, wanted string, newest bool) *v1beta1.DefinitionRevision {
	var chosen *v1beta1.DefinitionRevision
	var highest *version.Version
	for i, r := range revisions {
		if r.Name == wanted {
			return &revisions[i]
		}
		v, err := version.ParseSemantic(strings.TrimPrefix(r.Name, definition+"-"))
		if newest && err == nil && strings.HasPrefix(r.Name, wanted+".") && (highest == nil || highest.LessThan(v)) {
			chosen, highest = &revisions[i], v
		}
	}
	return chosen
}
