package overcommitpreview

import (
	"encoding/json"
	"maps"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/flotilla-oam/flotilla/internal/overcommit"
)

// Admit applies the rules to the file's workloads, and returns them in order. It assumes that every namespace has
// opted in.
func (f *File) Admit(ratios overcommit.Ratios) ([]Workload, error) {
	overridden, err := metav1.LabelSelectorAsSelector(overcommit.NamespaceSelector())
	if err != nil {
		return nil, err
	}
	workloads := slices.Clone(f.workloads)
	for i := range workloads {
		w := &workloads[i]
		w.Before = overcommit.WithDefaults(w.Before, f.limits[w.Namespace])
		w.After = w.Before
		optedIn := labels.Set{overcommit.LabelEnabled: "true", corev1.LabelMetadataName: w.Namespace}
		if w.Exempt = !overridden.Matches(labels.Merge(f.labels[w.Namespace], optedIn)); !w.Exempt {
			w.After = ratios.Apply(w.Before, f.limits[w.Namespace])
		}
	}
	return workloads, nil
}

// Manifest returns one of a workload's pods with all its fields, patched as the webhook would patch it.
func (w Workload) Manifest() (json.RawMessage, error) {
	spec := maps.Clone(w.spec)
	for field, defaulted := range map[string][]overcommit.Container{"initContainers": w.Before.Spec.InitContainers, "containers": w.Before.Spec.Containers} {
		if written, _ := spec[field].([]any); len(written) > 0 {
			spec[field] = withResources(written, defaulted)
		}
	}
	pod, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "Pod", "metadata": w.metadata, "spec": spec})
	if err != nil {
		return nil, err
	}
	operations, err := overcommit.Patch(w.Before, w.After)
	if err != nil || len(operations) == 0 {
		return pod, err
	}
	text, err := json.Marshal(operations)
	if err != nil {
		return nil, err
	}
	patch, err := jsonpatch.DecodePatch(text)
	if err != nil {
		return nil, err
	}
	return patch.Apply(pod)
}

// withResources returns copies of the containers from the file, with the requests and limits that the API server
// would default.
func withResources(written []any, defaulted []overcommit.Container) []any {
	containers := slices.Clone(written)
	for i, c := range defaulted {
		container, _ := written[i].(map[string]any)
		own, _ := container["resources"].(map[string]any)
		resources := map[string]any{}
		maps.Copy(resources, own)
		for field, amounts := range map[string]overcommit.Amounts{"requests": c.Resources.Requests, "limits": c.Resources.Limits} {
			if len(amounts) > 0 {
				resources[field] = amounts
			}
		}
		if len(resources) > 0 {
			changed := map[string]any{}
			maps.Copy(changed, container)
			changed["resources"], containers[i] = resources, changed
		}
	}
	return containers
}
