package fleet

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	velatypes "github.com/oam-dev/kubevela/apis/types"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	utilversion "k8s.io/apimachinery/pkg/util/version"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet/schemas"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// DefaultVersion is the version that is assumed for a cluster whose version is unknown.
var DefaultVersion = velatypes.ClusterVersion{Major: "1", Minor: "34", GitVersion: "v1.34.0"}

// InventoryFile is the document of an inventory file that lists clusters.
type InventoryFile struct {
	Clusters []InventoryCluster `json:"clusters"`
	// ClusterSets and Definitions can also be written as separate YAML documents. These fields exist
	// because a JSON file has only one document.
	ClusterSets []json.RawMessage `json:"clusterSets,omitempty"`
	Definitions []json.RawMessage `json:"definitions,omitempty"`
	// KnativeWebserviceNamespaces repeats the addon's parameter of that name.
	KnativeWebserviceNamespaces []string `json:"knativeWebserviceNamespaces,omitempty"`
	// VClusters is omitted for a hub that uses the addon's defaults.
	VClusters *VClusterRules `json:"vclusters,omitempty"`
	// CRDs are the clusters' CRDs. A CRD that is written as a separate document applies to every cluster.
	CRDs []schemas.Bundle `json:"crds,omitempty"`
}

// InventoryCluster is one cluster of an inventory file.
type InventoryCluster struct {
	Name    string            `json:"name"`
	Labels  map[string]string `json:"labels,omitempty"`
	Version string            `json:"version,omitempty"`
	// Major and Minor are set only if the server reports values that differ from those in Version.
	Major    string `json:"major,omitempty"`
	Minor    string `json:"minor,omitempty"`
	Platform string `json:"platform,omitempty"`
}

// Entries returns the inventory's clusters as entries of an inventory file, sorted by name.
func (inv Inventory) Entries() []InventoryCluster {
	fleet := inv.Fleet()
	var entries []InventoryCluster
	for _, name := range fleet.Names() {
		c := fleet.clusters[name]
		entry := InventoryCluster{Name: name, Labels: c.Labels, Platform: c.Version.Platform}
		implied, err := parseVersion(c.Version.GitVersion)
		if err == nil {
			entry.Version = c.Version.GitVersion
		}
		if c.Version.Major != implied.Major || c.Version.Minor != implied.Minor {
			entry.Major, entry.Minor = c.Version.Major, c.Version.Minor
		}
		entries = append(entries, entry)
	}
	return entries
}

// IsDefinition reports whether a kind is a component or trait definition, which rendering needs.
func IsDefinition(kind string) bool {
	return slices.Contains([]string{v1beta1.ComponentDefinitionKind, v1beta1.TraitDefinitionKind}, kind)
}

// ParseInventory reads the clusters, ClusterSets and CRDs of an inventory file. It skips definitions.
func ParseInventory(documents []input.Document) (Inventory, error) {
	p := inventoryParser{
		Inventory: Inventory{Clusters: []Cluster{{Name: Hub, Version: DefaultVersion}}},
		clusters:  map[string]bool{}, sets: map[string]bool{},
	}
	var all input.FileProblems
	for _, doc := range documents {
		switch {
		case doc.Kind == "" && doc.APIVersion == "":
			all = append(all, doc.Locate(p.addClusters(doc.JSON))...)
		case doc.Kind == v1alpha1.KindClusterSet:
			all = append(all, doc.Locate(p.addSet(doc.JSON, nil))...)
		case doc.Kind == "CustomResourceDefinition":
			all = append(all, doc.Locate(p.addCRD(doc.JSON))...)
		case !IsDefinition(doc.Kind):
			all = append(all, doc.Locate(input.Problems{input.ProblemAt(field.NewPath("kind"),
				"an inventory holds a list of clusters, ClusterSets, definitions and CRDs, not objects of kind %q", doc.Kind)})...)
		}
	}
	return p.Inventory, all.OrNil()
}

type inventoryParser struct {
	Inventory
	clusters, sets map[string]bool
	crds           schemas.FileSource
}

func (p *inventoryParser) addClusters(data []byte) input.Problems {
	var file InventoryFile
	problems := input.Decode(data, &file, nil)
	for i, entry := range file.Clusters {
		at := field.NewPath("clusters").Index(i)
		problems = append(problems, claimName(p.clusters, entry.Name, at.Child("name"))...)
		for _, err := range metavalidation.ValidateLabels(entry.Labels, at.Child("labels")) {
			problems = append(problems, input.ProblemAt(at.Child("labels"), "%s", err.ErrorBody()))
		}
		version, err := parseVersion(entry.Version)
		if err != nil {
			problems = append(problems, input.ProblemAt(at.Child("version"), "%q is not a Kubernetes version such as v1.34.3", entry.Version))
			continue
		}
		version.Major, version.Minor, version.Platform = cmp.Or(entry.Major, version.Major), cmp.Or(entry.Minor, version.Minor), entry.Platform
		p.Clusters = append(p.Clusters, Cluster{Name: entry.Name, Labels: entry.Labels, Version: version})
	}
	for i, bundle := range file.CRDs {
		problems = append(problems, p.addBundle(bundle, field.NewPath("crds").Index(i))...)
	}
	if file.VClusters != nil {
		p.VClusters = *file.VClusters
	}
	for i, set := range file.ClusterSets {
		problems = append(problems, p.addSet(set, field.NewPath("clusterSets").Index(i))...)
	}
	return problems
}

func (p *inventoryParser) addBundle(bundle schemas.Bundle, at *field.Path) (problems input.Problems) {
	for i, d := range bundle.Kinds {
		for _, version := range slices.Sorted(maps.Keys(d.Versions)) {
			if text := d.Versions[version]; text != "" && !json.Valid([]byte(text)) {
				problems = append(problems, input.ProblemAt(at.Child("kinds").Index(i).Child("versions", version), "not a schema in JSON; export the file again with flotilla inventory"))
			}
		}
	}
	p.storeCRDs(bundle)
	return problems
}

func (p *inventoryParser) addCRD(data []byte) input.Problems {
	var manifest map[string]any
	problems := input.Decode(data, &manifest, nil)
	d := schemas.Compact(manifest)
	if !schemas.IsCRD(manifest) || d.Kind == "" || len(d.Versions) == 0 {
		return append(problems, input.ProblemAt(field.NewPath("spec"), "not a CRD of apiextensions.k8s.io/v1 with a kind and a served version; copy the complete CRD"))
	}
	p.storeCRDs(schemas.Bundle{Kinds: []schemas.Definition{d}})
	return problems
}

// storeCRDs adds CRDs to the inventory. Inventory.CRDs stays nil for a file that has none.
func (p *inventoryParser) storeCRDs(bundle schemas.Bundle) {
	p.crds.Add(bundle)
	p.CRDs = &p.crds
}

func parseVersion(text string) (velatypes.ClusterVersion, error) {
	if text == "" {
		return DefaultVersion, nil
	}
	v, err := utilversion.ParseGeneric(text)
	if err != nil {
		return velatypes.ClusterVersion{}, err
	}
	return velatypes.ClusterVersion{
		Major: strconv.Itoa(int(v.Major())), Minor: strconv.Itoa(int(v.Minor())), GitVersion: "v" + strings.TrimPrefix(text, "v"),
	}, nil
}

func (p *inventoryParser) addSet(data []byte, at *field.Path) input.Problems {
	var set v1alpha1.ClusterSet
	if problems := input.Decode(data, &set, at); len(problems) > 0 {
		return problems
	}
	p.Sets = append(p.Sets, set)
	_, problems := ParseSelector(set.Spec.ClusterSelector, at.Child("spec", "clusterSelector"))
	if want := v1alpha1.GroupVersion.String(); set.APIVersion != want {
		problems = append(problems, input.ProblemAt(at.Child("apiVersion"), "a ClusterSet has apiVersion %s, not %q", want, set.APIVersion))
	}
	return append(problems, claimName(p.sets, set.Name, at.Child("metadata", "name"))...)
}

func claimName(taken map[string]bool, name string, at *field.Path) input.Problems {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return input.Problems{input.ProblemAt(at, "%q is not a name; use lower-case letters, digits, dots and hyphens", name)}
	}
	if taken[name] {
		return input.Problems{input.ProblemAt(at, "%q is listed twice; keep one", name)}
	}
	taken[name] = true
	return nil
}
