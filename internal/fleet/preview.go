package fleet

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// A Preview is the part of a topology that selects the cluster of a preview environment.
type Preview struct {
	Cluster string `json:"cluster"`
	// ClusterSets and Labels are those of the real cluster that the preview stands in for. They are kept here, and not
	// on the cluster, so that no other Application selects it by them.
	ClusterSets []string          `json:"clusterSets,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	// Images maps components to the images that they must run.
	Images map[string]string `json:"images,omitempty"`
}

// Disguise returns the preview's cluster as overrides see it.
func (p *Preview) Disguise(c Cluster) Cluster {
	c.Sets, c.Labels = p.ClusterSets, p.Labels
	return c
}

func (p *Preview) selectFrom(f Fleet, at *field.Path) ([]Cluster, input.Problems) {
	switch c, registered := f.Get(p.Cluster); {
	case !registered:
		return nil, input.Problems{input.ProblemAt(at, "cluster %q is not registered; see flotilla preview list", p.Cluster)}
	case !c.IsPreview():
		return nil, input.Problems{input.ProblemAt(at, "cluster %q is not a preview environment; list it in clusters", p.Cluster)}
	default:
		return []Cluster{c}, nil
	}
}
