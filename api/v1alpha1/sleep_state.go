package v1alpha1

import (
	"encoding/json"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AnnotationSleepState has the SleepState of a vCluster, as JSON. Flotilla's controller writes it on the
// vCluster's ClusterRegistration. A vCluster that has never slept has none.
const AnnotationSleepState = "flotilla.oam.dev/sleep-state"

// A SleepPhase is how far a vCluster is in going to sleep or waking.
type SleepPhase string

// The phases, in order. All but PhaseAwake are also stages of a VClusterEnvironment.
const (
	PhaseFallingAsleep SleepPhase = "FallingAsleep"
	PhaseAsleep        SleepPhase = StageAsleep
	PhaseWaking        SleepPhase = "Waking"
	PhaseAwake         SleepPhase = "Awake"
)

// Dormant reports whether a vCluster is not expected to answer, because it sleeps or is on its way to or from sleep.
func (p SleepPhase) Dormant() bool {
	return slices.Contains([]SleepPhase{PhaseFallingAsleep, PhaseAsleep, PhaseWaking}, p)
}

// A SleepState is a vCluster's phase. The zero value is that of a cluster which has never slept.
// +kubebuilder:object:generate=false
type SleepState struct {
	Phase SleepPhase `json:"phase"`
	// Since is when the phase began.
	Since time.Time `json:"since"`
	// Until is when the schedule wakes a sleeping vCluster. It is zero if only a request or a rollout does.
	Until time.Time `json:"until,omitzero"`
	// Problem says why the vCluster was woken instead of falling asleep, and GaveUpAt when. Both are cleared at the
	// next attempt, or once it is no longer meant to sleep.
	Problem  string    `json:"problem,omitempty"`
	GaveUpAt time.Time `json:"gaveUpAt,omitzero"`
}

// Describe returns the state for people, such as "asleep until 2030-03-05T06:00:00Z". It is empty unless the
// phase is dormant.
func (s SleepState) Describe() string {
	switch {
	case s.Phase == PhaseFallingAsleep:
		return "falling asleep"
	case s.Phase == PhaseWaking:
		return "waking"
	case s.Phase != PhaseAsleep:
		return ""
	case s.Until.IsZero():
		return "asleep"
	}
	return "asleep until " + s.Until.UTC().Format(time.RFC3339)
}

// SleepState returns the state of the registration's cluster. Only a vCluster can sleep.
func (r *ClusterRegistration) SleepState() SleepState {
	var state SleepState
	if !r.IsVCluster() || json.Unmarshal([]byte(r.Annotations[AnnotationSleepState]), &state) != nil {
		return SleepState{}
	}
	return state
}

// SetSleepState replaces the state of the registration's cluster.
func (r *ClusterRegistration) SetSleepState(state SleepState) {
	text, _ := json.Marshal(state) // The state is plain data.
	metav1.SetMetaDataAnnotation(&r.ObjectMeta, AnnotationSleepState, string(text))
}
