package delivery

import (
	"fmt"

	"github.com/klauspost/compress/zstd"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input/masking"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
)

// Content is everything needed to deploy, repair and check one component on one cluster. It is
// stored in the inventory, so none of that work renders the component again.
//
// Its JSON form is both stored and digested. Changing a key, or the order of fields,
// makes deployed components look changed.
type Content struct {
	Objects      []Object             `json:"objects,omitempty"`
	HealthChecks []render.HealthCheck `json:"healthChecks,omitempty"`
	Delegation   *Delegation          `json:"delegation,omitempty"`
	// SecretProperties are the properties of the delegated component whose values may end up in a Secret.
	SecretProperties masking.Keys `json:"secretProperties,omitempty"`
	// Namespaces are created if they are missing, like the target namespace.
	Namespaces []string `json:"namespaces,omitempty"`
}

// An Object is a planned object.
type Object struct {
	// Digest matches the digest of the object's entry in the inventory.
	Digest string `json:"digest,omitempty"`
	// Manifest is the object as flotilla render prints it. While Sealed is set, a Secret has
	// digests in place of its values, and any other kind has its secret values masked.
	Manifest map[string]any `json:"manifest"`
	// Sealed is the encrypted manifest of an object that has secret values. Decrypting it clears this field.
	Sealed []byte `json:"sealed,omitempty"`
	// secrets has the secret values that a chart put in an object that is not a Secret. It
	// is empty while Sealed is set.
	secrets masking.Masker
	// Output is the object's key in the templates' outputs. It is empty for the workload.
	Output string `json:"output,omitempty"`
	// Replica is the key of the replication policy that the object was rendered for. It is empty for the first key.
	Replica string       `json:"replica,omitempty"`
	Stage   render.Stage `json:"stage,omitempty"`
	Rules   Rules        `json:"rules,omitzero"`
}

// Rules are the settings that the Application's policies give one object.
type Rules struct {
	ReadOnly bool `json:"readOnly,omitempty"`
	Shared   bool `json:"shared,omitempty"`
	TakeOver bool `json:"takeOver,omitempty"`
	// ApplyOnce lists the fields that keep their live values, and when they do.
	ApplyOnce *velav1alpha1.ApplyOnceStrategy      `json:"applyOnce,omitempty"`
	Update    *velav1alpha1.ResourceUpdateStrategy `json:"update,omitempty"`
	// Generated lists the fields where a preview has placeholders for values that a chart
	// generates. It is always empty in an inventory.
	Generated []string `json:"generated,omitempty"`
}

// A Delegation is a component that KubeVela deploys, because Flotilla cannot plan its objects.
type Delegation struct {
	Component common.ApplicationComponent `json:"component"`
	// Namespace, if set, overrides the namespace of all its objects.
	Namespace string `json:"namespace,omitempty"`
	// Labels and Policies are copied from the Application.
	Labels   map[string]string   `json:"labels,omitempty"`
	Policies []v1beta1.AppPolicy `json:"policies,omitempty"`
}

// maxContent limits the size of decompressed content. Real manifests that fit in an inventory are far smaller.
const maxContent = 256 << 20

// These constructors cannot fail with these options.
var (
	compressor, _   = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithLowerEncoderMem(true))
	decompressor, _ = zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxContent))
)

// Decode returns a component's content. The content is empty if KubeVela applied the
// component. Secrets stay encrypted unless key is the key that encrypted them.
func Decode(c v1alpha1.InventoryComponent, key []byte) (Content, error) {
	var content Content
	if c.Content == nil {
		return content, nil
	}
	data, err := decompressor.DecodeAll(c.Content, nil)
	if err == nil {
		err = kjson.Unmarshal(data, &content)
	}
	if err != nil {
		return content, fmt.Errorf("cannot read component %s in the ClusterInventory: %w", c.Name, err)
	}
	for i := range content.Objects {
		content.Objects[i].open(key)
	}
	return content, nil
}

// Secrets returns the secret values in the content, which must be masked in every message.
func (c Content) Secrets() masking.Masker {
	maskers := []masking.Masker{c.Delegation.secrets(c.SecretProperties)}
	for _, o := range c.Objects {
		maskers = append(maskers, o.secrets, masking.MaskerOf(o.Manifest))
	}
	return masking.Join(maskers...)
}

// Find returns the object for an inventory entry, or nil.
func (c Content) Find(entry v1alpha1.InventoryObject) *Object {
	for i := range c.Objects {
		if c.Objects[i].Digest == entry.Digest {
			return &c.Objects[i]
		}
	}
	return nil
}

func referenceTo(object *unstructured.Unstructured, onHub bool) v1alpha1.ObjectReference {
	return v1alpha1.ObjectReference{APIVersion: object.GetAPIVersion(), Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName(), OnHub: onHub}
}
