package telemetry

import (
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

var (
	targetReady    = prometheus.NewDesc("flotilla_notification_target_ready", "1 while the NotificationTarget's condition Ready is true.", []string{"target"}, nil)
	targetPending  = prometheus.NewDesc("flotilla_notifications_pending", "Messages that wait to be delivered.", []string{"target"}, nil)
	targetMessages = prometheus.NewDesc("flotilla_notifications_total", "Messages that no longer wait, by result.", []string{"target", "result"}, nil)
)

func (g gauges) targets(targets []v1alpha1.NotificationTarget) {
	for _, t := range targets {
		isReady := 0.0
		if meta.IsStatusConditionTrue(t.Status.Conditions, v1alpha1.ConditionReady) {
			isReady = 1
		}
		g.set(targetReady, isReady, t.Name)
		g.set(targetPending, float64(t.Status.Pending), t.Name)
		for result, n := range map[string]int64{"delivered": t.Status.Delivered, "refused": t.Status.Refused, "dropped": t.Status.Dropped} {
			g <- prometheus.MustNewConstMetric(targetMessages, prometheus.CounterValue, float64(n), t.Name, result)
		}
	}
}
