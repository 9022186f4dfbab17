package notify

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A selection decides which events a target is told about.
type selection struct {
	events                 []v1alpha1.NotificationEvent
	namespaces             []string
	applications, clusters labels.Selector
}

func newSelection(spec v1alpha1.NotificationTargetSpec) (s selection, err error) {
	s.events, s.namespaces = spec.Events, spec.Namespaces
	if s.applications, err = parseSelector("applicationSelector", spec.ApplicationSelector); err == nil {
		s.clusters, err = parseSelector("clusterSelector", spec.ClusterSelector)
	}
	return s, err
}

func parseSelector(field string, written *metav1.LabelSelector) (labels.Selector, error) {
	if written == nil {
		return labels.Everything(), nil
	}
	selector, err := metav1.LabelSelectorAsSelector(written)
	if err != nil {
		return nil, fmt.Errorf("spec.%s is invalid: %w; correct it", field, err)
	}
	return selector, nil
}

func (s selection) hasEvent(event v1alpha1.NotificationEvent) bool {
	return len(s.events) == 0 || slices.Contains(s.events, event)
}

func (s selection) hasApplication(app application) bool {
	return (len(s.namespaces) == 0 || slices.Contains(s.namespaces, app.Namespace)) && s.applications.Matches(labels.Set(app.labels))
}

// clustersFor returns the clusters for which an event is selected. A team's target, which selects only some
// Applications, is told only about the clusters that those use.
func (s selection) clustersFor(event v1alpha1.NotificationEvent, f facts) []cluster {
	if !s.hasEvent(event) {
		return nil
	}
	limited, used := len(s.namespaces) > 0 || !s.applications.Empty(), map[string]bool{}
	for _, app := range f.applications {
		if !limited || !s.hasApplication(app) {
			continue
		}
		for _, status := range app.statuses {
			for _, c := range status.AllClusters() {
				used[c.Name] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(f.clusters), func(c cluster) bool {
		return limited && !used[c.name] || !s.clusters.Matches(labels.Set(c.labels))
	})
}
