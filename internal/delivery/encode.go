package delivery

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/policy"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// objectPolicies are the types of KubeVela's policies that control how objects are updated, shared and deleted.
var objectPolicies = []string{
	velav1alpha1.ApplyOncePolicyType, velav1alpha1.GarbageCollectPolicyType, velav1alpha1.ReadOnlyPolicyType,
	velav1alpha1.ResourceUpdatePolicyType, velav1alpha1.SharedResourcePolicyType, velav1alpha1.TakeOverPolicyType,
}

// An Encoder converts the planned components of one revision into inventory components. Clusters
// with identical components share one result. It is not safe for concurrent use.
type Encoder struct {
	app *v1beta1.Application
	key []byte

	applyOnce      velav1alpha1.ApplyOncePolicySpec
	garbageCollect velav1alpha1.GarbageCollectPolicySpec
	readOnly       velav1alpha1.ReadOnlyPolicySpec
	update         velav1alpha1.ResourceUpdatePolicySpec
	shared         velav1alpha1.SharedResourcePolicySpec
	takeOver       velav1alpha1.TakeOverPolicySpec

	objects    map[plannedObject]encodedObject
	components map[string]v1alpha1.InventoryComponent
}

type plannedObject struct {
	final *unstructured.Unstructured
	onHub bool
}

type encodedObject struct {
	Object
	entry v1alpha1.InventoryObject
}

// NewEncoder returns an Encoder for the Application of a revision. The key encrypts its Secrets.
func NewEncoder(app *v1beta1.Application, key []byte) (*Encoder, error) {
	e := &Encoder{app: app, key: key, objects: map[plannedObject]encodedObject{}, components: map[string]v1alpha1.InventoryComponent{}}
	return e, errors.Join(
		ReadPolicy(app, &e.applyOnce), ReadPolicy(app, &e.garbageCollect), ReadPolicy(app, &e.readOnly),
		ReadPolicy(app, &e.update), ReadPolicy(app, &e.shared), ReadPolicy(app, &e.takeOver))
}

// ReadPolicy parses the Application's policies of one KubeVela type, in the same way
// as KubeVela. It leaves into unchanged if there are none.
func ReadPolicy[T any, P interface {
	*T
	Type() string
}](app *v1beta1.Application, into P) error {
	spec, err := policy.ParsePolicy[T, P](app)
	if err != nil {
		return fmt.Errorf("cannot read the %s policy: %w", into.Type(), err)
	}
	if spec != nil {
		*into = *spec
	}
	return nil
}

// Component encodes one part of a plan. The caller fills in the step and the revision.
func (e *Encoder) Component(part plan.Part) (v1alpha1.InventoryComponent, error) {
	c := v1alpha1.InventoryComponent{
		Name: part.Spec.Name, Namespace: cmp.Or(part.Namespace, e.app.Namespace), Type: part.Spec.Type, DependsOn: part.Spec.DependsOn, Delegated: part.Opaque != "",
	}
	var content Content
	if c.Delegated {
		content.Delegation, content.SecretProperties = e.delegation(part), part.SecretProperties()
	} else {
		content.HealthChecks = part.HealthChecks
	}
	if release := part.ReleaseNamespace(part.Namespace); release != "" {
		content.Namespaces = []string{release}
	}
	for _, planned := range part.Objects {
		o, err := e.object(c, part, planned)
		if err != nil {
			return c, err
		}
		c.Objects, content.Objects = append(c.Objects, o.entry), append(content.Objects, o.Object)
		if moved := planned.Final.GetNamespace(); moved != planned.Rendered.GetNamespace() && !slices.Contains(content.Namespaces, moved) {
			content.Namespaces = append(content.Namespaces, moved)
		}
	}
	c.Digest = digest([]any{c, content.HealthChecks, content.Delegation})
	if known, has := e.components[c.Digest]; has {
		return known, nil
	}
	data, err := json.Marshal(content)
	c.Content = slices.Clone(compressor.EncodeAll(data, nil))
	e.components[c.Digest] = c
	return c, err
}

func (e *Encoder) object(c v1alpha1.InventoryComponent, part plan.Part, planned plan.Object) (encodedObject, error) {
	key := plannedObject{planned.Final, planned.OnHub}
	if known, has := e.objects[key]; has {
		return known, nil
	}
	entry := v1alpha1.InventoryObject{ObjectReference: referenceTo(planned.Final, planned.OnHub), Trait: planned.Trait}
	entry.GarbageCollect = e.GarbageCollectStrategy(c, entry, planned.Final.Object)
	if isChart(c) {
		entry.Hooks = hookEvents(planned.Final.Object)
	}
	entry.JobDigest = jobDigest(planned.Final, len(entry.Hooks) > 0)
	o := Object{Manifest: part.WithoutInvalidBuiltInFields(planned.Final).Object, Output: planned.Output, Replica: planned.Replica, Stage: planned.Stage, Rules: e.rules(rollout.Selectable(c, entry))}
	o.Rules.Generated = planned.Generated
	identified := []any{o, rollout.OwnershipLabels(c, entry)}
	omitValues := isSecret(planned.Final) && (strings.HasPrefix(c.Type, velav1alpha1.RefObjectsComponentType) || part.InstallsChart())
	// CustomResourceDefinitions are not encrypted. They are large, and contain a secret
	// value only by chance, as a word in a description.
	if !isSecret(planned.Final) && entry.Kind != "CustomResourceDefinition" {
		o.secrets = planned.Secrets
	}
	if omitValues || len(o.secrets) > 0 {
		identified = append(identified, e.key)
	}
	o.Digest = digest(identified)
	entry.Digest = o.Digest
	err := o.seal(e.key, omitValues)
	e.objects[key] = encodedObject{o, entry}
	return e.objects[key], err
}

// GarbageCollectStrategy returns the strategy that an inventory records for a planned object, or an empty string if
// the object has none. A read-only object, and one that a chart asks Helm to keep, are never deleted.
func (e *Encoder) GarbageCollectStrategy(c v1alpha1.InventoryComponent, entry v1alpha1.InventoryObject, manifest map[string]any) string {
	if e.readOnly.FindStrategy(rollout.Selectable(c, entry)) || isChart(c) && helmKeeps(manifest) {
		return string(velav1alpha1.GarbageCollectStrategyNever)
	}
	return string(rollout.GarbageCollectStrategy(e.garbageCollect, c, entry))
}

func (e *Encoder) rules(object *unstructured.Unstructured) Rules {
	rules := Rules{
		ReadOnly: e.readOnly.FindStrategy(object), Shared: e.shared.FindStrategy(object), TakeOver: e.takeOver.FindStrategy(object),
		ApplyOnce: e.applyOnce.FindStrategy(object), Update: e.update.FindStrategy(object),
	}
	if e.applyOnce.Enable && e.applyOnce.Rules == nil {
		rules.ApplyOnce = &velav1alpha1.ApplyOnceStrategy{Path: []string{wholeObject}, ApplyOnceAffectStrategy: velav1alpha1.ApplyOnceStrategyOnAppStateKeep}
	}
	return rules
}

func (e *Encoder) delegation(part plan.Part) *Delegation {
	d := &Delegation{Component: part.Spec, Namespace: part.Namespace, Labels: render.UserMetadata(e.app.Labels)}
	for _, p := range e.app.Spec.Policies {
		if slices.Contains(objectPolicies, p.Type) {
			d.Policies = append(d.Policies, p)
		}
	}
	return d
}

// digest returns a short hash of the JSON form of plain data, whose encoding cannot fail. Digests are
// stored, so neither this function nor the JSON form of its arguments may change.
func digest(value any) string {
	data, _ := json.Marshal(value)
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}
