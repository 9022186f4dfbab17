package view

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func TestASleepingClusterNeedsNoAttention(t *testing.T) {
	var r Records
	r.join("dev-1", "dev-2", "dev-3")
	// The caller sees dev-2 only through the rollout, and dev-3 only through its environment.
	r.deploy("web", "shop", v1alpha1.ReasonHealthy, on("dev-1", v1alpha1.ReasonHealthy), on("dev-2", v1alpha1.ReasonAsleep))
	r.Environments = []v1alpha1.VClusterEnvironment{{ObjectMeta: metav1.ObjectMeta{Name: "dev-3"}, Status: v1alpha1.VClusterEnvironmentStatus{Stage: v1alpha1.StageAsleep}}}
	o := NewOverview(r, noon)
	expect(t, "clusters", []Health{HealthHealthy, HealthAsleep, HealthAsleep}, []Health{o.Clusters()[0].Health, o.Clusters()[1].Health, o.Clusters()[2].Health})
	page, _ := o.Cluster("dev-2")
	expect(t, "the Application there", HealthAsleep, page.Applications[0].Health)
	expect(t, "attention", 0, len(page.Attention))
}
