package helmchart

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// objectsOf returns the objects in rendered files: the hooks that come before an
// install or upgrade, the release's own objects, and then the hooks that come after.
func objectsOf(files map[string]string, skipHooks bool) ([]map[string]any, error) {
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	hooks, manifests, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err != nil {
		return nil, fmt.Errorf("%w; the line is that of the rendered object, which helm template --debug shows", err)
	}
	slices.SortStableFunc(hooks, func(a, b *release.Hook) int {
		return cmp.Or(cmp.Compare(a.Weight, b.Weight), cmp.Compare(a.Name, b.Name))
	})
	var before, after []releaseutil.Manifest
	for _, hook := range hooks {
		switch manifest := (releaseutil.Manifest{Name: hook.Path, Content: hook.Manifest}); {
		case skipHooks:
		case slices.Contains(hook.Events, release.HookPreInstall) || slices.Contains(hook.Events, release.HookPreUpgrade):
			before = append(before, manifest)
		case slices.Contains(hook.Events, release.HookPostInstall) || slices.Contains(hook.Events, release.HookPostUpgrade):
			after = append(after, manifest)
		}
	}
	return decodeAll(slices.Concat(before, manifests, after))
}

// crdsOf returns what is in the crds/ folders of a chart and its subcharts.
func crdsOf(c *chart.Chart) ([]map[string]any, error) {
	var manifests []releaseutil.Manifest
	for _, file := range c.CRDObjects() {
		documents := releaseutil.SplitManifests(string(file.File.Data))
		for i := range len(documents) {
			manifests = append(manifests, releaseutil.Manifest{Name: file.Filename, Content: documents[fmt.Sprint("manifest-", i)]})
		}
	}
	return decodeAll(manifests)
}

// withoutDuplicates lists an object once if a chart renders it twice, as happens with two aliases of one subchart. A
// chart may also render an early copy of an object for its hooks, which Helm deletes and then creates again. Here the
// two become one object, which is applied as early as the copy and is not deleted.
func withoutDuplicates(objects []map[string]any) []map[string]any {
	var single []map[string]any
	positions := map[Reference]int{}
	for _, fields := range objects {
		i, isDuplicate := positions[referenceTo(fields)]
		object := unstructured.Unstructured{Object: fields}
		switch {
		case isDuplicate && reflect.DeepEqual(single[i], fields):
		case isDuplicate && isHook(single[i]) && !isHook(fields) && object.GetKind() != "Job" && object.GetKind() != "Pod":
			early := annotationsOf(single[i])
			annotations := map[string]string{release.HookAnnotation: "pre-install,pre-upgrade", release.HookWeightAnnotation: cmp.Or(early[release.HookWeightAnnotation], "0")}
			maps.Copy(annotations, object.GetAnnotations())
			object.SetAnnotations(annotations)
			single[i] = fields
		default:
			positions[referenceTo(fields)], single = len(single), append(single, fields)
		}
	}
	return single
}

func isHook(fields map[string]any) bool {
	return annotationsOf(fields)[release.HookAnnotation] != ""
}

func decodeAll(manifests []releaseutil.Manifest) ([]map[string]any, error) {
	var objects []map[string]any
	for _, manifest := range manifests {
		var document map[string]any
		err := utilyaml.Unmarshal([]byte(manifest.Content+"\n"), &document)
		if err == nil && len(document) > 0 {
			input.DropNulls(document)
			objects, err = appendObjects(objects, document)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w; correct the values or the chart", manifest.Name, err)
		}
	}
	return objects, nil
}

// appendObjects appends a document or, if that is a list, its items.
func appendObjects(objects []map[string]any, document map[string]any) (_ []map[string]any, err error) {
	object := unstructured.Unstructured{Object: document}
	items, hasItems := document["items"].([]any)
	if !strings.HasSuffix(object.GetKind(), "List") || !hasItems && object.GetName() != "" {
		return append(objects, document), checkHead(object)
	}
	for _, item := range items {
		fields, _ := item.(map[string]any)
		if objects, err = appendObjects(objects, fields); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// checkHead checks an object's identity and metadata now, while the error can still name the template file.
func checkHead(object unstructured.Unstructured) error {
	if object.GetAPIVersion() == "" || object.GetKind() == "" || object.GetName() == "" {
		return errors.New("an object is missing its apiVersion, kind or metadata.name")
	}
	for _, field := range []string{"labels", "annotations"} {
		if _, _, err := unstructured.NestedStringMap(object.Object, "metadata", field); err != nil {
			return fmt.Errorf("the %s of %s %s must all be strings, so numbers and booleans need quotes", field, object.GetKind(), object.GetName())
		}
	}
	return nil
}

func defaultNamespace(fields map[string]any, namespace string) {
	object := unstructured.Unstructured{Object: fields}
	if openapi.IsCertainlyClusterScoped(kyaml.TypeMeta{APIVersion: object.GetAPIVersion(), Kind: object.GetKind()}) {
		object.SetNamespace("")
	} else if object.GetNamespace() == "" {
		object.SetNamespace(namespace)
	}
}

// withAPIsOf returns a cluster's APIs, plus those that the CustomResourceDefinitions among some objects add.
func withAPIsOf(objects []map[string]any, apis []string) []string {
	apis = slices.Clone(apis)
	for _, object := range objects {
		if object["kind"] != "CustomResourceDefinition" {
			continue
		}
		group, _, _ := unstructured.NestedString(object, "spec", "group")
		kind, _, _ := unstructured.NestedString(object, "spec", "names", "kind")
		found, _, _ := unstructured.NestedFieldNoCopy(object, "spec", "versions")
		versions, _ := found.([]any)
		for _, item := range versions {
			if version, _ := item.(map[string]any); version["served"] == true {
				groupVersion := fmt.Sprint(group, "/", version["name"])
				apis = append(apis, groupVersion, groupVersion+"/"+kind)
			}
		}
	}
	slices.Sort(apis)
	return slices.Compact(apis)
}
