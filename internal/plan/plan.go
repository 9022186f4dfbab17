package plan

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/input/masking"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// A Plan describes what one step would deploy.
type Plan struct {
	// Placements has one entry for each selected cluster, sorted by name.
	Placements []Placement
	// Problems lists every problem once, including those of the placements. A new revision must not be deployed
	// anywhere while there are any.
	Problems input.Problems
}

// A Placement is what one step deploys to one cluster.
type Placement struct {
	Target
	// Parts are grouped by namespace, and within a namespace are in the Application's
	// order. Parts is empty if there are Problems.
	Parts    []Part
	Problems input.Problems
	// Waiting is set while a chart cannot be rendered yet, and says what it is waiting for. Parts is then empty.
	Waiting string
	// Checks must pass during the cluster's turn. Only EachStep sets them, because they may call what an earlier step deploys.
	Checks []rollout.Check

	// excluded has the parts that an override excludes from the cluster.
	excluded []Part
}

// A Part is one component in one namespace of one cluster.
type Part struct {
	*render.Component
	// Namespace is the namespace that the topology sets. It may be empty.
	Namespace string
	// Objects is empty if the component is opaque, which means that its objects cannot be known in advance.
	Objects []Object
}

// An Object is an object of a Part, before and after overrides.
type Object struct {
	// Output is the object's key in the templates' outputs, or empty for the workload.
	Output string
	*override.Object
	// Replica is the replication policy's key that the object was rendered for. It is empty for the first key.
	Replica string
	// Trait is the type of the trait that rendered the object, if any.
	Trait string
	Stage render.Stage
	// OnHub is set if the object is applied to the hub, although its component is for another cluster.
	OnHub bool
	// Generated lists the paths of the fields where a preview has dummy values for what a chart generates.
	Generated []string
	// Secrets masks the values in the object that a chart generated or read from a Secret.
	Secrets masking.Masker

	// partial is set if the object may already exist on the cluster, so that its manifest may be incomplete.
	partial bool
}

// An Identity identifies an object on a cluster. Two manifests with the same Identity describe the same object.
type Identity struct {
	schema.GroupKind
	Namespace, Name string
	OnHub           bool
}

// Identity returns the object's identity after overrides.
func (o Object) Identity() Identity {
	return Identity{o.Final.GroupVersionKind().GroupKind(), o.Final.GetNamespace(), o.Final.GetName(), o.OnHub}
}
