package ocm

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/flotilla-oam/flotilla/internal/plan/override"
)

// overrides returns the properties of the clusterset-override policy. The original ignores an override for a missing
// set or manifest, so such an override is marked optional.
func (c *converter) overrides(listedSets []string, component string) json.RawMessage {
	var spec override.Spec
	for i, from := range c.source.Spec.Overrides {
		entry := override.Entry{
			ClusterSetName: from.ClusterSetName, ManifestOverrides: from.ManifestOverrides,
			Optional: !slices.Contains(listedSets, from.ClusterSetName),
		}
		for j, m := range entry.ManifestOverrides {
			if !slices.ContainsFunc(c.source.Spec.Template.Workload.Manifests, func(manifest map[string]any) bool { return c.matches(m.ResourceIdentifier, manifest) }) {
				entry.ManifestOverrides[j].Optional = true
				c.warn(c.document, specPath.Child("clusterSetOverrides").Index(i).Child("manifestOverrides").Index(j).Child("resourceIdentifier"),
					"this matches no manifest, so it is marked optional; correct it or remove it")
			}
		}
		if entry.ClusterSetName == globalSet {
			entry.ClusterSetName, entry.ClusterSelector, entry.Optional = "", everyCluster, false
		}
		spec.ClusterSetOverrides = append(spec.ClusterSetOverrides, entry)
	}
	// All of this was decoded from JSON, so none of it can fail.
	var value any
	data, _ := json.Marshal(spec)
	_ = kjson.Unmarshal(data, &value)
	data, _ = json.Marshal(escaped(value))

	_, problems := override.Parse("", data, specPath, []string{component})
	c.errors = append(c.errors, c.document.Locate(problems)...)
	return data
}

// escapedCopies returns escaped copies of the manifests. The originals stay unchanged,
// because identifiers are matched against them.
func escapedCopies(manifests []map[string]any) []map[string]any {
	copies := make([]map[string]any, len(manifests))
	for i, manifest := range manifests {
		copies[i] = runtime.DeepCopyJSON(manifest)
		escaped(copies[i])
	}
	return copies
}

// escaped escapes text that looks like a Flotilla placeholder, so that it is not
// replaced. It changes maps and lists in place.
func escaped(value any) any {
	switch v := value.(type) {
	case string:
		return strings.ReplaceAll(v, "${cluster.", "$${cluster.")
	case []any:
		for i, item := range v {
			v[i] = escaped(item)
		}
	case map[string]any:
		for key, item := range v {
			v[key] = escaped(item)
		}
	}
	return value
}

func identify(manifest map[string]any) override.Identifier {
	u := unstructured.Unstructured{Object: manifest}
	return override.Identifier{APIVersion: u.GetAPIVersion(), Kind: u.GetKind(), Name: u.GetName(), Namespace: u.GetNamespace()}
}

func (c *converter) matches(want override.Identifier, manifest map[string]any) bool {
	is := identify(manifest)
	fits := func(want, is string) bool { return want == "" || want == is }
	return fits(want.APIVersion, is.APIVersion) && fits(want.Kind, is.Kind) && fits(want.Name, is.Name) &&
		fits(want.Namespace, cmp.Or(is.Namespace, c.source.Metadata.Namespace, "default"))
}
