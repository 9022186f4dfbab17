package plan

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/fleet/schemas"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/render/helmchart"
)

// knownCRDs holds what a planner knows about custom kinds during one plan.
type knownCRDs struct {
	// earlier belongs to the previous step, and is nil in the first. Steps are planned in order.
	earlier *knownCRDs
	// source reads the CRDs that are installed on the clusters. It may be nil.
	source schemas.Source
	// byCluster has an entry for each cluster where the Application adds CRDs, or may add some.
	byCluster map[string]appCRDs
	// parsed caches CRDs by their rendered manifest, which clusters share.
	parsed map[*unstructured.Unstructured]*schemas.CRD
}

// appCRDs are the CRDs that the Application itself deploys for one cluster. They
// take precedence over the installed ones.
type appCRDs struct {
	onCluster, onHub []*schemas.CRD
	// incomplete is set if some component's objects are unknown, because they may include CRDs.
	incomplete bool
	// waiting is what a chart is waiting for. Its CRDs are unknown until it can be rendered.
	waiting string
}

// begin resets the state for a new plan.
func (k *knownCRDs) begin(source schemas.Source, targets []Target) {
	*k = knownCRDs{earlier: k.earlier, source: source}
	if source != nil {
		names := make([]string, len(targets))
		for i, target := range targets {
			names[i] = target.Cluster.Name
		}
		source.Expect(names)
	}
}

// before returns the CRDs that earlier steps deploy for a cluster.
func (k *knownCRDs) before(cluster string) appCRDs {
	for step := k.earlier; step != nil; step = step.earlier {
		if b, has := step.byCluster[cluster]; has {
			return appCRDs{slices.Clip(b.onCluster), slices.Clip(b.onHub), b.incomplete, b.waiting}
		}
	}
	return appCRDs{}
}

// record stores a cluster's CRDs for later steps.
func (k *knownCRDs) record(cluster string, b appCRDs) {
	if len(b.onCluster)+len(b.onHub) == 0 && !b.incomplete && b.waiting == "" {
		return
	}
	if k.byCluster == nil {
		k.byCluster = map[string]appCRDs{}
	}
	k.byCluster[cluster] = b
}

// parse returns the CRD that an object defines, with the overrides applied so far.
func (k *knownCRDs) parse(o Object) *schemas.CRD {
	if !reflect.DeepEqual(o.Final.Object["spec"], o.Rendered.Object["spec"]) || !schemas.IsCRD(o.Rendered.Object) {
		return schemas.FromObject(o.Final.Object)
	}
	if k.parsed == nil {
		k.parsed = map[*unstructured.Unstructured]*schemas.CRD{}
	}
	if k.parsed[o.Rendered] == nil {
		k.parsed[o.Rendered] = schemas.FromObject(o.Rendered.Object)
	}
	return k.parsed[o.Rendered]
}

// appCRDsOf returns the CRDs that earlier steps deploy for a target, and those among the given parts.
func (p *Planner) appCRDsOf(target Target, parts []Part) appCRDs {
	b := p.crds.before(target.Cluster.Name)
	for _, part := range parts {
		if target.overrides.Excludes(part.Spec.Name) {
			continue
		}
		b.incomplete = b.incomplete || part.Opaque != ""
		for _, o := range part.Objects {
			switch {
			case !schemas.IsCRD(o.Final.Object) || p.existing.isReadOnly(part, o):
			case o.OnHub:
				b.onHub = append(b.onHub, p.crds.parse(o))
			default:
				b.onCluster = append(b.onCluster, p.crds.parse(o))
			}
		}
	}
	return b
}

// A crdFinder returns a CRD that is installed on a cluster.
type crdFinder func(cluster string, kind schema.GroupVersionKind) (*schemas.CRD, error)

// assignCatalogs gives each object the CRD catalog of the cluster that it is applied to. find may be nil.
func (b appCRDs) assignCatalogs(cluster string, parts []Part, find crdFinder) (there, onHub *schemas.Catalog) {
	there, onHub = schemas.NewCatalog(b.onCluster...), schemas.NewCatalog(b.onHub...)
	if find != nil {
		there.Lookup = func(kind schema.GroupVersionKind) (*schemas.CRD, error) { return find(cluster, kind) }
		onHub.Lookup = func(kind schema.GroupVersionKind) (*schemas.CRD, error) { return find(fleet.Hub, kind) }
	}
	for _, part := range parts {
		for _, o := range part.Objects {
			if o.CRDs = there; o.OnHub {
				o.CRDs = onHub
			}
		}
	}
	return there, onHub
}

// override applies a cluster's overrides to its parts, and gives each object the CRDs to validate it against. If
// waiting is not empty, the parts are unfinished and must not be used.
func (p *Planner) override(ctx context.Context, target Target, parts []Part) (problems input.Problems, waiting string) {
	cluster, source := target.Cluster.Name, p.crds.source
	var forOverrides, forChecks crdFinder
	if source != nil {
		forOverrides = func(cluster string, kind schema.GroupVersionKind) (*schemas.CRD, error) {
			return source.ForOverrides(ctx, cluster, kind)
		}
	}
	rendered := p.appCRDsOf(target, parts)
	there, onHub := rendered.assignCatalogs(cluster, parts, forOverrides)
	problems = target.overrides.Apply(overridable(parts))
	if missing, waiting := p.explainMissingCRDs(slices.Concat(there.Misses, onHub.Misses), rendered, parts); len(missing) > 0 || waiting != "" {
		p.crds.record(cluster, rendered)
		return missing, waiting
	}

	final := p.appCRDsOf(target, parts)
	// A component whose objects are unknown may deploy a newer CRD than the installed one.
	if source != nil && !final.incomplete && final.waiting == "" {
		forChecks = func(cluster string, kind schema.GroupVersionKind) (*schemas.CRD, error) {
			return source.ForChecks(ctx, cluster, kind.GroupKind()), nil
		}
	}
	final.assignCatalogs(cluster, parts, forChecks)
	p.existing.markPartial(parts)
	p.crds.record(cluster, final)
	return problems, ""
}

// waitForChart returns the placement of a cluster whose chart cannot be rendered yet.
func (p *Planner) waitForChart(target Target, why string) Placement {
	b := p.crds.before(target.Cluster.Name)
	b.waiting = why
	p.crds.record(target.Cluster.Name, b)
	return Placement{Target: target, Waiting: why}
}

// explainMissingCRDs handles the CRDs that overrides needed and did not get. It returns what to wait for if they may
// still arrive, and otherwise a problem for each.
func (p *Planner) explainMissingCRDs(misses []schemas.Miss, b appCRDs, parts []Part) (problems input.Problems, waiting string) {
	for _, miss := range misses {
		fix := "try again once it can be read, or add it to the Application"
		switch {
		case b.waiting != "":
			return nil, b.waiting
		case helmchart.IsPending(miss.Err):
			return nil, miss.Err.Error()
		case miss.Kind.Version == "":
			continue // Only the kind's scope was needed, and delivery discovers that itself.
		case errors.Is(miss.Err, schemas.ErrNotServed):
			fix = "install its CRD there first, add that to the Application, or use specOverride"
		}
		found := input.ProblemAt(p.path, "merging the lists of a %s needs the CRD of %s, but %v; %s", miss.Kind.Kind, miss.Kind.GroupVersion(), miss.Err, fix)
		for _, part := range parts {
			if i := slices.IndexFunc(part.Objects, func(o Object) bool { return o.Final.GroupVersionKind() == miss.Kind && len(o.Writes) > 0 }); i >= 0 {
				found = p.objectProblem(part.Objects[i], "%s", found.Message)
			}
		}
		if !slices.ContainsFunc(problems, func(other input.Problem) bool { return other.Message == found.Message }) {
			problems = append(problems, found)
		}
	}
	return problems, ""
}
