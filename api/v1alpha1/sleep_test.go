package v1alpha1

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestSleepRequestIsReadBack(t *testing.T) {
	at := metav1.NewTime(time.Date(2030, time.March, 4, 20, 0, 0, 0, time.FixedZone("CET", 3600)))
	for _, asleep := range []bool{true, false} {
		var env VClusterEnvironment
		env.SetSleepRequest(SleepRequest{Asleep: asleep, Time: at})
		if got := env.SleepRequest(); got == nil || got.Asleep != asleep || !got.Time.Equal(&at) {
			t.Errorf("set asleep=%t at %s, and read %v", asleep, at, got)
		}
	}
}

func TestUnreadableSleepRequestIsNone(t *testing.T) {
	for _, text := range []string{"", "sleep", "sleep tonight", "nap 2030-03-04T19:00:00Z"} {
		env := VClusterEnvironment{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{AnnotationSleepRequest: text}}}
		if got := env.SleepRequest(); got != nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}
