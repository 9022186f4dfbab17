package source

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// A Catalog holds definitions with their namespaces, as on a hub. A definition in KubeVela's namespace, or in none,
// is available to every Application. Any other is available only in its own namespace.
type Catalog struct {
	Components []v1beta1.ComponentDefinition
	Traits     []v1beta1.TraitDefinition
}

// ReadCatalog lists the definitions that Applications in a namespace can
// use, or those of every namespace if it is empty.
func ReadCatalog(ctx context.Context, hub client.Reader, namespace string) (Catalog, error) {
	var c Catalog
	namespaces := []string{namespace}
	if namespace != metav1.NamespaceAll && namespace != oam.SystemDefinitionNamespace {
		namespaces = append(namespaces, oam.SystemDefinitionNamespace)
	}
	for _, namespace := range namespaces {
		var components v1beta1.ComponentDefinitionList
		var traits v1beta1.TraitDefinitionList
		if err := cmp.Or(hub.List(ctx, &components, client.InNamespace(namespace)), hub.List(ctx, &traits, client.InNamespace(namespace))); err != nil {
			return c, fmt.Errorf("cannot list definitions: %w", err)
		}
		c.Components, c.Traits = append(c.Components, components.Items...), append(c.Traits, traits.Items...)
	}
	return c, nil
}

// ParseInventory reads the clusters, sets and definitions of an inventory file.
func ParseInventory(documents []input.Document) (fleet.Inventory, Catalog, error) {
	var c Catalog
	var all input.FileProblems
	inventory, err := fleet.ParseInventory(documents)
	if err != nil && !errors.As(err, &all) {
		return inventory, c, err
	}
	for _, doc := range documents {
		var file fleet.InventoryFile
		if fleet.IsDefinition(doc.Kind) {
			all = append(all, doc.Locate(c.add(doc.JSON, nil))...)
		} else if doc.Kind == "" && json.Unmarshal(doc.JSON, &file) == nil {
			all = append(all, doc.Locate(c.addKnativeWebservices(file.KnativeWebserviceNamespaces, field.NewPath("knativeWebserviceNamespaces")))...)
			for i, definition := range file.Definitions {
				all = append(all, doc.Locate(c.add(definition, field.NewPath("definitions").Index(i)))...)
			}
		}
	}
	return inventory, c, all.OrNil()
}

// add decodes one definition. It allows unknown fields, because a newer KubeVela may have more.
func (c *Catalog) add(data []byte, at *field.Path) input.Problems {
	var head metav1.PartialObjectMetadata
	err := json.Unmarshal(data, &head)
	switch {
	case err != nil:
	case head.Name == "":
		return input.Problems{input.ProblemAt(at.Child("metadata"), "the definition has no name; give it one")}
	case head.Kind == v1beta1.ComponentDefinitionKind:
		c.Components = append(c.Components, v1beta1.ComponentDefinition{})
		err = json.Unmarshal(data, &c.Components[len(c.Components)-1])
	case head.Kind == v1beta1.TraitDefinitionKind:
		c.Traits = append(c.Traits, v1beta1.TraitDefinition{})
		err = json.Unmarshal(data, &c.Traits[len(c.Traits)-1])
	default:
		return input.Problems{input.ProblemAt(at.Child("kind"), "a definition is of kind ComponentDefinition or TraitDefinition, not %q", head.Kind)}
	}
	if err != nil {
		return input.Problems{input.ProblemAt(at.Child("spec"), "not a definition that KubeVela would accept: %v", err)}
	}
	return nil
}

// AddCatalog adds the definitions that an Application in a namespace can use.
func (d Definitions) AddCatalog(c Catalog, namespace string) {
	for _, namespace := range []string{"", oam.SystemDefinitionNamespace, namespace} {
		for i, component := range c.Components {
			if component.Namespace == namespace {
				d.components[component.Name] = &c.Components[i]
			}
		}
		for i, trait := range c.Traits {
			if trait.Namespace == namespace {
				d.traits[trait.Name] = &c.Traits[i]
			}
		}
	}
}

// WithoutKnown returns the catalog without the shared definitions that render the same objects as the known ones.
func (c Catalog) WithoutKnown(known Definitions) Catalog {
	shared := func(namespace string) bool { return namespace == "" || namespace == oam.SystemDefinitionNamespace }
	return Catalog{
		Components: slices.DeleteFunc(slices.Clone(c.Components), func(a v1beta1.ComponentDefinition) bool {
			b := known.components[a.Name]
			return b != nil && shared(a.Namespace) && sameSchematic(a.Spec.Schematic, b.Spec.Schematic) &&
				a.Spec.Workload.Definition == b.Spec.Workload.Definition
		}),
		Traits: slices.DeleteFunc(slices.Clone(c.Traits), func(a v1beta1.TraitDefinition) bool {
			b := known.traits[a.Name]
			return b != nil && shared(a.Namespace) && sameSchematic(a.Spec.Schematic, b.Spec.Schematic) &&
				a.Spec.Stage == b.Spec.Stage && a.Spec.ManageWorkload == b.Spec.ManageWorkload && a.Spec.WorkloadRefPath == b.Spec.WorkloadRefPath
		}),
	}
}

func sameSchematic(a, b *common.Schematic) bool {
	if a != nil && b != nil && a.CUE != nil && b.CUE != nil {
		return strings.TrimSpace(a.CUE.Template) == strings.TrimSpace(b.CUE.Template)
	}
	return a != nil && equality.Semantic.DeepEqual(a, b)
}
