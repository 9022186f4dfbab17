package rollout

import (
	"strings"

	"github.com/flotilla-oam/flotilla/internal/plan/render/helmchart"
)

// awaitsRead reports whether the revision's plan waits for a chart's lookup, or for a CRD, from a cluster.
func (p *preparedRevision) awaitsRead(cluster string) bool {
	if p == nil {
		return false
	}
	if p.charts != nil {
		for read, t := range p.charts.reads {
			if _, err := t.result(); read.cluster == cluster && helmchart.IsPending(err) {
				return true
			}
		}
	}
	if p.crds != nil {
		for key, t := range p.crds.reads {
			if _, err := t.result(); strings.HasPrefix(key, cluster+"/") && helmchart.IsPending(err) {
				return true
			}
		}
	}
	return false
}
