package render

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// RestartHashPrefix is the prefix of the pod template annotations that restart pods when a trait's objects change.
const RestartHashPrefix = "app.oam.dev/trait-restart-hash-"

// KubeVelaRestartHashes maps the restart hashes of the component's workload to the hashes that KubeVela's own steps would
// give it. They differ because KubeVela's also cover annotations that Render leaves out, such as KubeVela's version.
func (c *Component) KubeVelaRestartHashes(ctx context.Context, cluster fleet.Cluster, namespace string) map[string]string {
	if c.Opaque != "" || c.IsChart() {
		return nil
	}
	objects, _ := c.Render(ctx, cluster, namespace) // A component that fails to render is not deployed.
	planned := restartHashes(objects)
	if len(planned) == 0 {
		return nil
	}
	view := c.viewpointOn(cluster, namespace)
	view.asKubeVela = true
	if c.restartHashCache[view] == nil {
		objects, _ = c.renderUncached(ctx, view)
		hashes := map[string]string{}
		for key, hash := range restartHashes(objects) {
			hashes[planned[key]] = hash
		}
		if c.restartHashCache == nil {
			c.restartHashCache = map[viewpoint]map[string]string{}
		}
		c.restartHashCache[view] = hashes
	}
	return c.restartHashCache[view]
}

// restartHashes returns the restart hashes of a component's workload, by annotation.
func restartHashes(objects []Object) map[string]string {
	i := slices.IndexFunc(objects, func(o Object) bool { return o.Trait == "" })
	if i < 0 {
		return nil
	}
	annotations, _, _ := unstructured.NestedStringMap(objects[i].Object, "spec", "template", "metadata", "annotations")
	for key := range annotations {
		if !strings.HasPrefix(key, RestartHashPrefix) {
			delete(annotations, key)
		}
	}
	return annotations
}
