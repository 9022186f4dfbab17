package join

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func TestFinishingADetachKeepsTheSecretsThatItWasToKeep(t *testing.T) {
	plain, keep, force := Detach{}, Detach{KeepSecrets: true}, Detach{Force: true}
	for name, c := range map[string]struct {
		first, second Detach
		want          string
	}{
		"Repeated":       {plain, plain, v1alpha1.DetachRemoveSecrets},
		"KeptAfterAll":   {plain, keep, v1alpha1.DetachKeepSecrets},
		"KeptThenPlain":  {keep, plain, v1alpha1.DetachKeepSecrets},
		"KeptThenForced": {keep, force, ""},
	} {
		r := &v1alpha1.ClusterRegistration{}
		c.first.annotate(r)
		r.DeletionTimestamp = new(metav1.Now())
		c.second.annotate(r)
		if got := r.Annotations[v1alpha1.AnnotationDetach]; got != c.want {
			t.Errorf("%s: want %q, got %q", name, c.want, got)
		}
	}
}
