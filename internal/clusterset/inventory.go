package clusterset

import (
	"strconv"
	"strings"

	velatypes "github.com/oam-dev/kubevela/apis/types"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	utilversion "k8s.io/apimachinery/pkg/util/version"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/problem"
	"github.com/flotilla-oam/flotilla/internal/strict"
	"github.com/flotilla-oam/flotilla/internal/yamlfile"
)

// DefaultVersion is assumed of a cluster whose version nobody can be asked for.
var DefaultVersion = velatypes.ClusterVersion{Major: "1", Minor: "34", GitVersion: "v1.34.0"}

// InventoryFile is the document of an inventory file that lists clusters.
type InventoryFile struct {
	Clusters []InventoryCluster `json:"clusters"`
}

// InventoryCluster is one cluster of an inventory file.
type InventoryCluster struct {
	Name    string            `json:"name"`
	Labels  map[string]string `json:"labels,omitempty"`
	Version string            `json:"version,omitempty"`
}

// ParseInventory reads a file's lists of clusters and its ClusterSet objects.
func ParseInventory(documents []yamlfile.Document) (Inventory, error) {
	p := inventoryParser{
		Inventory: Inventory{Clusters: []Cluster{{Name: Hub, Version: DefaultVersion}}},
		clusters:  map[string]bool{}, sets: map[string]bool{},
	}
	var all yamlfile.Problems
	for _, doc := range documents {
		switch {
		case doc.Kind == "" && doc.APIVersion == "":
			all = append(all, doc.Locate(p.addClusters(doc.JSON))...)
		case doc.Kind == v1alpha1.KindClusterSet:
			all = append(all, doc.Locate(p.addSet(doc.JSON))...)
		default:
			all = append(all, doc.Locate(problem.List{problem.At(field.NewPath("kind"),
				"an inventory holds a list of clusters and objects of kind ClusterSet, not of kind %q", doc.Kind)})...)
		}
	}
	return p.Inventory, all.OrNil()
}

type inventoryParser struct {
	Inventory
	clusters, sets map[string]bool
}

func (p *inventoryParser) addClusters(data []byte) problem.List {
	var file InventoryFile
	problems := strict.Decode(data, &file, nil)
	for i, entry := range file.Clusters {
		at := field.NewPath("clusters").Index(i)
		problems = append(problems, claimName(p.clusters, entry.Name, at.Child("name"))...)
		for _, err := range metavalidation.ValidateLabels(entry.Labels, at.Child("labels")) {
			problems = append(problems, problem.At(at.Child("labels"), "%s", err.ErrorBody()))
		}
		c := Cluster{Name: entry.Name, Labels: entry.Labels, Version: DefaultVersion}
		if entry.Version != "" {
			v, err := utilversion.ParseGeneric(entry.Version)
			if err != nil {
				problems = append(problems, problem.At(at.Child("version"), "%q is not a Kubernetes version such as v1.34.3", entry.Version))
				continue
			}
			c.Version = velatypes.ClusterVersion{
				Major: strconv.Itoa(int(v.Major())), Minor: strconv.Itoa(int(v.Minor())),
				GitVersion: "v" + strings.TrimPrefix(entry.Version, "v"),
			}
		}
		p.Clusters = append(p.Clusters, c)
	}
	return problems
}

func (p *inventoryParser) addSet(data []byte) problem.List {
	var set v1alpha1.ClusterSet
	if problems := strict.Decode(data, &set, nil); len(problems) > 0 {
		return problems
	}
	p.Sets = append(p.Sets, set)
	_, problems := ParseSelector(set.Spec.ClusterSelector, field.NewPath("spec", "clusterSelector"))
	if want := v1alpha1.GroupVersion.String(); set.APIVersion != want {
		problems = append(problems, problem.At(field.NewPath("apiVersion"), "a ClusterSet has apiVersion %s, not %q", want, set.APIVersion))
	}
	return append(problems, claimName(p.sets, set.Name, field.NewPath("metadata", "name"))...)
}

func claimName(taken map[string]bool, name string, at *field.Path) problem.List {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return problem.List{problem.At(at, "%q is not a name; use lower-case letters, digits, dots and hyphens", name)}
	}
	if taken[name] {
		return problem.List{problem.At(at, "%q is listed twice; keep one", name)}
	}
	taken[name] = true
	return nil
}
