package rights

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestTheOvercommitPodIsRestricted(t *testing.T) {
	f := newFixture(t)
	f.ExpectRestricted(map[string][]corev1.PodSpec{"overcommit": f.overcommitPods("Service")})
}
