package plan

import (
	"context"
	"maps"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
)

// RestartHashes maps each planned value of a pod template's restart annotation to the value that replaces it.
type RestartHashes = map[string]string

// BuiltInRestartHashes returns, by cluster and component, the hash that KubeVela's built-in steps would use in
// place of each planned hash. A workload that Flotilla takes over from those steps keeps their hashes until
// its traits change, so that no pod restarts.
func BuiltInRestartHashes(ctx context.Context, planners []*Planner, f fleet.Fleet) map[string]map[string]RestartHashes {
	byCluster := map[string]map[string]RestartHashes{}
	for _, p := range planners {
		targets, _ := p.Select(f) // The plan reports the problems.
		var components []*render.Component
		for _, c := range p.prepared {
			components = append(components, p.replicasOf(c)...)
		}
		for _, target := range targets {
			if byCluster[target.Cluster.Name] == nil {
				byCluster[target.Cluster.Name] = map[string]RestartHashes{}
			}
			byComponent := byCluster[target.Cluster.Name]
			for _, namespace := range target.Namespaces {
				for _, c := range components {
					if hashes := maps.Clone(c.KubeVelaRestartHashes(ctx, target.Cluster, namespace)); len(hashes) > 0 {
						maps.Copy(hashes, byComponent[c.Spec.Name])
						byComponent[c.Spec.Name] = hashes
					}
				}
			}
		}
	}
	return byCluster
}
