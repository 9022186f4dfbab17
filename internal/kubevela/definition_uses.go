package kubevela

import (
	"encoding/json"
	"strings"

	velav1alpha1 "github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// A TypeUse is a place where an Application refers to a component or trait definition.
type TypeUse struct {
	// Name is the name of the definition. Version is the part after an @, such as v2, and may be empty.
	Name, Version string
	Trait         bool
	Path          *field.Path
}

// Type returns the type as it is written.
func (u TypeUse) Type() string { return strings.TrimSuffix(u.Name+"@"+u.Version, "@") }

// TypeUses returns the definitions that an Application's components use, followed by those that its override policies use.
func TypeUses(app *v1beta1.Application) []TypeUse {
	var uses []TypeUse
	add := func(written string, trait bool, at *field.Path) {
		if name, version, _ := strings.Cut(written, "@"); name != "" {
			uses = append(uses, TypeUse{name, version, trait, at.Child("type")})
		}
	}
	for i, c := range app.Spec.Components {
		at := field.NewPath("spec", "components").Index(i)
		add(c.Type, false, at)
		for j, trait := range c.Traits {
			add(trait.Type, true, at.Child("traits").Index(j))
		}
	}
	addPatches := func(patches []velav1alpha1.EnvComponentPatch, list *field.Path) {
		for i, c := range patches {
			add(c.Type, false, list.Index(i))
			for j, trait := range c.Traits {
				add(trait.Type, true, list.Index(i).Child("traits").Index(j))
			}
		}
	}
	for i, p := range app.Spec.Policies {
		if p.Type == "clusterset-override" {
			addPinnedTraits(p, field.NewPath("spec", "policies").Index(i), add)
		}
		var spec struct {
			velav1alpha1.OverridePolicySpec
			velav1alpha1.EnvBindingSpec
		}
		if p.Type != velav1alpha1.OverridePolicyType && p.Type != velav1alpha1.EnvBindingPolicyType {
			continue
		}
		_ = json.Unmarshal(RawProperties(p.Properties), &spec) // The steps that use the policy report its problems.
		at := field.NewPath("spec", "policies").Index(i).Child("properties")
		addPatches(spec.Components, at.Child("components"))
		for j, env := range spec.Envs {
			addPatches(env.Patch.Components, at.Child("envs").Index(j).Child("patch", "components"))
		}
	}
	return uses
}

// addPinnedTraits adds the traits that componentOverrides refer to with a version. A trait without a
// version refers to the one that the Application already has.
func addPinnedTraits(policy v1beta1.AppPolicy, path *field.Path, add func(written string, trait bool, at *field.Path)) {
	var spec struct {
		ClusterSetOverrides []struct {
			ComponentOverrides []struct{ Traits []struct{ Type string } }
		}
	}
	_ = json.Unmarshal(RawProperties(policy.Properties), &spec) // The steps that use the policy report its problems.
	for i, entry := range spec.ClusterSetOverrides {
		for j, component := range entry.ComponentOverrides {
			for k, trait := range component.Traits {
				if strings.Contains(trait.Type, "@") {
					add(trait.Type, true, path.Child("properties", "clusterSetOverrides").Index(i).Child("componentOverrides").Index(j).Child("traits").Index(k))
				}
			}
		}
	}
}
