package clustertemplate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// A Patch is one file of a cluster's folder. Each file holds a single patch, because kustomize requires
// that of a patch with a target.
type Patch struct {
	File    string
	Text    []byte
	Target  *types.Selector
	Options map[string]bool
}

// clusterTarget selects the object that represents the cluster, whichever of the two kinds it is.
var clusterTarget = &types.Selector{ResId: resid.ResId{Gvk: resid.Gvk{
	Group: regexp.QuoteMeta(environmentKind.Group) + "|" + regexp.QuoteMeta(clusterAPIKind.Group),
	Kind:  environmentKind.Kind + "|" + clusterAPIKind.Kind,
}}}

// A targetedPatch is an entry of a kustomization's patches, or a PatchTransformer.
type targetedPatch struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        json.RawMessage `json:"metadata"`
	Target          *types.Selector `json:"target"`
	Options         map[string]bool `json:"options"`
	// Patch is either a string that contains the patch, or the patch itself.
	Patch json.RawMessage `json:"patch"`
}

// parsePatch parses one document. If no target is given, it derives one from the patch.
func parsePatch(text []byte, target *types.Selector, options map[string]bool) (Patch, error) {
	text = unambiguous(text)
	asJSON, err := yaml.YAMLToJSONStrict(text)
	if err != nil {
		return Patch{}, input.ExplainSyntaxError(err, text)
	}
	if found := misreadValues(text); len(found) > 0 {
		return Patch{}, found[0]
	}
	p := Patch{Text: text, Target: target, Options: options}
	if asJSON[0] == '[' {
		if p.Target == nil {
			p.Target = clusterTarget
		}
		if bytes.HasPrefix(bytes.TrimSpace(text), []byte("[")) && !json.Valid(text) {
			p.Text, err = input.MarshalYAML(json.RawMessage(asJSON)) // Kustomize parses any text that starts with a bracket as JSON.
		}
		return p, err
	}
	var head struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        struct{ Name, Namespace string }
		Patch           json.RawMessage
	}
	err = json.Unmarshal(asJSON, &head)
	switch {
	case err == nil && head.Patch != nil && (head.Kind == "" || head.Kind == "PatchTransformer"):
		return parseTargeted(asJSON)
	case err != nil || head.Kind == "" || head.Metadata.Name == "":
		return p, errors.New("this is not a patch; write an object with kind and metadata.name (check the indentation), a list of JSON patch operations, or target and patch")
	case p.Target == nil:
		kind := schema.FromAPIVersionAndKind(head.APIVersion, head.Kind)
		p.Target = &types.Selector{ResId: resid.ResId{
			Gvk: resid.Gvk{Group: kind.Group, Version: kind.Version, Kind: kind.Kind}, Name: head.Metadata.Name, Namespace: head.Metadata.Namespace,
		}}
	}
	return p, nil
}

func parseTargeted(asJSON []byte) (Patch, error) {
	var t targetedPatch
	if err := yaml.UnmarshalStrict(input.PrepareYAML(asJSON), &t); err != nil {
		return Patch{}, fmt.Errorf("%w; the only fields allowed next to patch are target and options", err)
	}
	var text string
	if json.Unmarshal(t.Patch, &text) != nil {
		inner, err := input.MarshalYAML(t.Patch)
		if err != nil {
			return Patch{}, err
		}
		text = string(inner)
	}
	p, err := parsePatch([]byte(text), t.Target, t.Options)
	if err != nil {
		return p, fmt.Errorf("inside patch: %w", err)
	}
	return p, nil
}
