package health

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
)

// listEvents returns an object's Events with the given reason, oldest first. It returns none if they cannot be read.
func (c checker) listEvents(ctx context.Context, object metav1.Object, reason string) []corev1.Event {
	selector := fields.Set{"involvedObject.uid": string(object.GetUID()), "reason": reason}
	list, err := c.cluster().CoreV1().Events(object.GetNamespace()).List(ctx, metav1.ListOptions{FieldSelector: selector.String()})
	if err != nil {
		return nil
	}
	slices.SortStableFunc(list.Items, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
	return list.Items
}
