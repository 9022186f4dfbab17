package fleet

import (
	"fmt"
	"maps"

	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// RegisteredLabels returns the labels that a cluster gets when it is joined with the given set and labels.
func RegisteredLabels(set string, own map[string]string) (map[string]string, error) {
	labels := map[string]string{}
	maps.Copy(labels, own)
	if set != "" {
		if other, has := labels[v1alpha1.LabelClusterSet]; has && other != set {
			return nil, fmt.Errorf("clusterSet is %q but the label %s is %q; keep one", set, v1alpha1.LabelClusterSet, other)
		}
		labels[v1alpha1.LabelClusterSet] = set
	}
	if _, has := labels[LabelCredentialType]; has {
		return nil, fmt.Errorf("the label %s belongs to KubeVela; remove it", LabelCredentialType)
	}
	if errs := metavalidation.ValidateLabels(labels, field.NewPath("labels")); len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	return labels, nil
}
