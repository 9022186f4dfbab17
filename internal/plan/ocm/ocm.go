package ocm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan"
)

const (
	kindReplicaSet = "ManifestWorkReplicaSet"
	overridesName  = "overrides"
)

var specPath = field.NewPath("spec")

// Import converts the only ManifestWorkReplicaSet among a file's documents. The warnings list everything that the
// Application does differently.
func Import(file string, documents []input.Document) (app Application, warnings input.FileProblems, err error) {
	documents, err = input.FlattenLists(documents)
	if err != nil {
		return app, nil, err
	}
	c := converter{others: slices.Clone(documents), read: map[int]bool{}}
	i := slices.IndexFunc(documents, isReplicaSet)
	if i < 0 {
		return app, nil, fmt.Errorf("%s: holds no %s; export one with kubectl get manifestworkreplicaset NAME -o yaml", file, kindReplicaSet)
	}
	c.document, c.others = documents[i], slices.Delete(c.others, i, i+1)
	if j := slices.IndexFunc(c.others, isReplicaSet); j >= 0 {
		return app, nil, fmt.Errorf("%s: a second %s; give each a file of its own", c.others[j].Position("kind"), kindReplicaSet)
	}
	if c.decode(c.document, &c.source); len(c.errors) == 0 {
		app = c.convert()
	}
	for i, doc := range c.others {
		if !c.read[i] && !slices.Contains(selectionKinds, doc.Kind) {
			c.warn(doc, field.NewPath("kind"), "this %s is not carried over", doc.Kind)
		}
	}
	slices.SortStableFunc(c.warnings, func(a, b input.FileProblem) int { return a.Line - b.Line })
	return app, c.warnings, c.errors.OrNil()
}

// selectionKinds are read only to find out which clusters a Placement selects.
var selectionKinds = []string{kindBinding, kindDecision, kindCluster}

func isReplicaSet(d input.Document) bool { return d.Kind == kindReplicaSet }

type converter struct {
	document input.Document
	source   replicaSet
	// others holds the file's other documents, and read the indexes of those that were used.
	others           []input.Document
	read             map[int]bool
	warnings, errors input.FileProblems
}

func (c *converter) warn(doc input.Document, at *field.Path, format string, args ...any) {
	c.warnings = append(c.warnings, doc.Locate(input.Problems{input.ProblemAt(at, format, args...)})...)
}

func (c *converter) refuse(doc input.Document, at *field.Path, format string, args ...any) {
	c.errors = append(c.errors, doc.Locate(input.Problems{input.ProblemAt(at, format, args...)})...)
}

// serverFields are added by the API server. They appear in an exported object, and are dropped without a warning.
var serverFields = []string{
	"status", "metadata.uid", "metadata.resourceVersion", "metadata.generation", "metadata.creationTimestamp",
	"metadata.managedFields", "metadata.finalizers",
}

// consequences explains, for the warning, what happens when a field is not converted.
var consequences = map[string]string{
	"labels":                "an Application's labels would be put on all of its objects",
	"annotations":           "an Application's annotations would be put on all of its objects",
	"cascadeDeletionPolicy": "deleting the Application waits for its objects to go",
	"manifestConfigs":       "KubeVela applies every object, repairs its drift and reports no feedback values",
	"executor":              "objects are applied as the Application's own identity",
	"prioritizerPolicy":     "clusters are not ranked",
	"decisionStrategy":      "the only groups are ClusterSets",
}

// exactFields lists the fields in which an unknown key is an error. A typo there would
// change what is deployed or deleted, or how fast.
var exactFields = []string{"clusterSetOverrides", "placementRefs", "deleteOption"}

// decode decodes a document, and reports each unknown field as a warning or an error.
func (c *converter) decode(doc input.Document, into any) {
	for _, fieldErr := range c.fill(doc, into) {
		keys, at := fieldErr.Path.Keys(), fieldErr.Path.From(nil)
		name := keys[len(keys)-1]
		switch exact := slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(exactFields, key) }); {
		case slices.Contains(serverFields, at.String()):
		case name == "ttlSecondsAfterFinished":
			c.warn(doc, at, "%s is not carried over: the Application stays until it is deleted", name)
		case exact:
			c.refuse(doc, at, "%s", fieldErr.Message)
		case consequences[name] != "":
			c.warn(doc, at, "%s is not carried over: %s", name, consequences[name])
		case doc.Kind == kindPlacement && keys[0] != "metadata": // Ignoring the field could select more clusters.
			c.refuse(doc, at, "%s", fieldErr.Message)
		default:
			c.warn(doc, at, "%s is not carried over: %s", name, fieldErr.Message)
		}
	}
}

// decodePart decodes a document, ignores unknown fields, and reports whether it succeeded.
func (c *converter) decodePart(doc input.Document, into any) bool {
	before := len(c.errors)
	c.fill(doc, into)
	return len(c.errors) == before
}

// fill decodes a document, refuses values of the wrong type, and returns the unknown
// fields. A null field counts as unset.
func (c *converter) fill(doc input.Document, into any) (unknown []input.FieldError) {
	var value any
	err := kjson.Unmarshal(doc.JSON, &value)
	input.DropNulls(value, contentFields...)
	for _, fieldErr := range (input.Validator{}).Check(value, reflect.TypeOf(into)) {
		if fieldErr.Unknown {
			unknown = append(unknown, fieldErr)
		} else {
			c.refuse(doc, fieldErr.Path.From(nil), "%s", fieldErr.Message)
		}
	}
	data, marshalErr := json.Marshal(value)
	if err := cmp.Or(err, marshalErr, kjson.Unmarshal(data, into)); err != nil && len(c.errors) == 0 {
		c.refuse(doc, specPath, "%v", err)
	}
	return unknown
}

// contentFields hold objects and patches, in which nulls have a meaning and must be kept.
var contentFields = []string{"manifests", "replaceManifest", "mergePatch", "specOverride", "metadataOverride"}

func (c *converter) convert() Application {
	app := Application{Metadata: c.source.Metadata}
	app.APIVersion, app.Kind = v1beta1.SchemeGroupVersion.String(), v1beta1.ApplicationKind
	// The name is also used as a component name and as a label value.
	app.Metadata.Name = strings.ReplaceAll(app.Metadata.Name, ".", "-")
	if at := field.NewPath("metadata", "name"); len(validation.IsDNS1123Label(app.Metadata.Name)) > 0 {
		c.refuse(c.document, at, "%q cannot name an Application; use at most 63 lower-case letters, digits and '-'", app.Metadata.Name)
	} else if app.Metadata.Name != c.source.Metadata.Name {
		c.warn(c.document, at, "the Application is named %q, without dots", app.Metadata.Name)
	}
	app.Spec.Components = []item{{app.Metadata.Name, "k8s-objects", objectsProperties{escapedCopies(c.manifests())}}}

	refs := c.source.Spec.PlacementRefs
	if len(refs) == 0 {
		refs = []placementRef{{}}
	} else if len(refs) > 1 {
		c.warn(c.document, specPath.Child("placementRefs"), "the placements become steps, which run one after another and not side by side")
	}
	var listedSets []string
	for i, ref := range refs {
		at := specPath.Child("placementRefs").Index(i)
		targets := c.targets(ref.Name, at)
		step := stepProperties{Strategy: c.strategy(ref.Strategy, targets.grouped, at.Child("rolloutStrategy"))}
		if targets.guessed {
			step.Enable = new(false)
		}
		for _, topology := range targets.topologies {
			name := numbered("targets", len(app.Spec.Policies))
			app.Spec.Policies = append(app.Spec.Policies, item{name, plan.TypeTopology, topology})
			step.Policies, listedSets = append(step.Policies, name), append(listedSets, topology.ClusterSets...)
		}
		if len(c.source.Spec.Overrides) > 0 {
			step.Policies = append(step.Policies, overridesName)
		}
		app.Spec.Workflow.Steps = append(app.Spec.Workflow.Steps, item{numbered("deploy", i), kubevela.StepClusterSetDeploy, step})
	}
	if len(c.source.Spec.Overrides) > 0 {
		if len(refs) > 1 {
			listedSets = nil // Each step sees only its own topologies.
		}
		app.Spec.Policies = append(app.Spec.Policies, item{overridesName, plan.TypeOverride, c.overrides(listedSets, app.Metadata.Name)})
	}
	if rules := c.orphaned(app.Metadata.Name); len(rules) > 0 {
		app.Spec.Policies = append(app.Spec.Policies, item{"orphans", velav1alpha1.GarbageCollectPolicyType, garbageCollectProperties{rules}})
	}
	return app
}

func numbered(name string, i int) string {
	if i == 0 {
		return name
	}
	return fmt.Sprintf("%s-%d", name, i+1)
}

func (c *converter) manifests() []map[string]any {
	manifests, at := c.source.Spec.Template.Workload.Manifests, specPath.Child("manifestWorkTemplate", "workload", "manifests")
	if len(manifests) == 0 {
		c.refuse(c.document, at, "there is nothing to deploy; list at least one manifest")
	}
	for i, manifest := range manifests {
		if id := identify(manifest); id.APIVersion == "" || id.Kind == "" || id.Name == "" {
			c.refuse(c.document, at.Index(i), "a manifest needs apiVersion, kind and metadata.name; set all three")
		}
	}
	return manifests
}
