// Package delivery makes one cluster match its inventory: it applies, judges
// health, repairs drift and removes. It acts as the Application's identity, on
// that cluster and on the hub, and only as far as its rollout.Order lets it.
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

// Content is all that it takes to deploy, repair and judge one component on one
// cluster. An inventory keeps it, so that none of that depends on rendering again.
type Content struct {
	Objects      []Object             `json:"objects,omitempty"`
	HealthChecks []render.HealthCheck `json:"healthChecks,omitempty"`
	Delegation   *Delegation          `json:"delegation,omitempty"`
	// SecretProperties are those of the Delegation that may end up in a Secret.
	SecretProperties masking.Keys `json:"secretProperties,omitempty"`
	// Namespaces are created if they are missing, as the target namespace is.
	Namespaces []string `json:"namespaces,omitempty"`
}

// An Object is a planned object.
type Object struct {
	// Digest is that of its entry in the inventory.
	Digest string `json:"digest,omitempty"`
	// Manifest is as flotilla render prints it. While it is Sealed, a Secret's values are digests, and any other's secrets are masked.
	Manifest map[string]any `json:"manifest"`
	// Sealed is the whole manifest, encrypted, if that holds anything secret. It is empty once that has been opened.
	Sealed []byte `json:"sealed,omitempty"`
	// secrets has what a chart has put in an object of another kind than Secret. It is empty while that is Sealed.
	secrets masking.Masker
	// Output is its key in the templates' outputs, or empty for the workload.
	Output string `json:"output,omitempty"`
	// Replica is the plan's.
	Replica string       `json:"replica,omitempty"`
	Stage   render.Stage `json:"stage,omitempty"`
	Rules   Rules        `json:"rules,omitzero"`
}

// Rules are what the Application's policies say about an object.
type Rules struct {
	ReadOnly bool `json:"readOnly,omitempty"`
	Shared   bool `json:"shared,omitempty"`
	TakeOver bool `json:"takeOver,omitempty"`
	// ApplyOnce has the fields that keep their live values, and when they do.
	ApplyOnce *velav1alpha1.ApplyOnceStrategy      `json:"applyOnce,omitempty"`
	Update    *velav1alpha1.ResourceUpdateStrategy `json:"update,omitempty"`
	// Generated has the fields in which a preview has stand-ins for what a chart generates. No inventory has any.
	Generated []string `json:"generated,omitempty"`
}

// A Delegation is a component whose objects cannot be planned, as KubeVela is to get it.
type Delegation struct {
	Component common.ApplicationComponent `json:"component"`
	// Namespace, if set, is forced on all of its objects.
	Namespace string `json:"namespace,omitempty"`
	// Labels and Policies are the Application's.
	Labels   map[string]string   `json:"labels,omitempty"`
	Policies []v1beta1.AppPolicy `json:"policies,omitempty"`
}

// maxContent is far more than an inventory can hold of any real manifests.
const maxContent = 256 << 20

// Neither fails with these options.
var (
	compressor, _   = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithLowerEncoderMem(true))
	decompressor, _ = zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxContent))
)

// Decode returns a component's content, which is empty if KubeVela applied the
// component. Secrets stay sealed unless the key is the one that they were sealed with.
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

// Secrets has the values in the content that no message may have.
func (c Content) Secrets() masking.Masker {
	maskers := []masking.Masker{c.Delegation.secrets(c.SecretProperties)}
	for _, o := range c.Objects {
		maskers = append(maskers, o.secrets, masking.MaskerOf(o.Manifest))
	}
	return masking.Join(maskers...)
}

// Find returns the object that an entry of the inventory stands for, or nil.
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
