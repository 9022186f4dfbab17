package override

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-oam/flotilla/internal/input"
)

var inTemplate = []string{"spec", "template", "spec"}

// podSpecs holds the path of the pod's spec in each known kind.
var podSpecs = map[schema.GroupKind][]string{
	{Kind: "Pod"}:                        {"spec"},
	{Kind: "PodTemplate"}:                {"template", "spec"},
	{Kind: "ReplicationController"}:      inTemplate,
	{Group: "apps", Kind: "Deployment"}:  inTemplate,
	{Group: "apps", Kind: "ReplicaSet"}:  inTemplate,
	{Group: "apps", Kind: "StatefulSet"}: inTemplate,
	{Group: "apps", Kind: "DaemonSet"}:   inTemplate,
	{Group: "batch", Kind: "Job"}:        inTemplate,
	{Group: "batch", Kind: "CronJob"}:    {"spec", "jobTemplate", "spec", "template", "spec"},
	knativeService:                       inTemplate,
}

func containersOf(object map[string]any) []map[string]any {
	return mapsAt(object, "spec", "template", "spec", "containers")
}

// checkNewContainers refuses a container that a merge patch added and that no override gave an image. The patch was
// probably meant for an existing container.
func (object *Object) checkNewContainers() *input.Problem {
	if len(object.edits) == 0 {
		return nil
	}
	podSpec, known := podSpecs[kindOf(object.Final.Object).GroupKind()]
	if !known {
		return nil
	}
	for _, list := range []string{"containers", "initContainers"} {
		path := append(slices.Clip(podSpec), list)
		for _, container := range mapsAt(object.Final.Object, path...) {
			name, _ := container["name"].(string)
			if container["image"] != nil || name == "" {
				continue
			}
			before := object.Rendered.Object
			for i, e := range object.edits {
				w, had := object.Writes[i], containerNames(before, path)
				if e.merges && !slices.Contains(had, name) && slices.Contains(containerNames(w.Result, path), name) {
					return object.problemAt(w, "there is no container %q in %s, and a new one needs an image%s", name, list, containerHint(name, had, before, podSpec))
				}
				before = w.Result
			}
		}
	}
	return nil
}

// containerHint returns the end of a message, which suggests the container that a patch was meant for.
func containerHint(name string, siblings []string, object map[string]any, podSpec []string) string {
	for _, list := range []string{"containers", "initContainers"} {
		if slices.Contains(containerNames(object, append(slices.Clip(podSpec), list)), name) {
			return fmt.Sprintf("; patch it in %s, where it is", list)
		}
	}
	return input.Suggest(name, siblings)
}

func containerNames(object map[string]any, path []string) (names []string) {
	for _, container := range mapsAt(object, path...) {
		if name, named := container["name"].(string); named {
			names = append(names, name)
		}
	}
	return names
}
