package v1alpha1

import (
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A SleepSchedule says when a vCluster goes to sleep and when it wakes.
type SleepSchedule struct {
	// Schedule is when it goes to sleep, in cron format, such as "0 20 * * 1-5".
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Schedule string `json:"schedule"`

	// Wake is when it wakes, in cron format, such as "0 7 * * 1-5".
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Wake string `json:"wake"`

	// TimeZone is the IANA name of the zone of both times, such as Europe/Berlin. The default is UTC.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	TimeZone string `json:"timeZone,omitempty"`
}

// A SleepRequest asks a vCluster to sleep or to wake. It holds until the next request, or until the
// next time to sleep or to wake in the vCluster's schedule.
type SleepRequest struct {
	// Asleep is true to sleep, and false to wake.
	Asleep bool `json:"asleep"`

	// Time is when the request was made.
	// ---
	// The format date-time allows times that Go cannot decode, and one of those would break every list of the kind.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$`
	Time metav1.Time `json:"time"`
}

// AnnotationSleepRequest has a VClusterEnvironment's latest SleepRequest: "sleep" or "wake", a space, and
// the time in RFC 3339 format. It is not in the spec, which belongs to the Application.
const AnnotationSleepRequest = "flotilla.oam.dev/sleep-request"

// String returns the value of AnnotationSleepRequest.
func (r SleepRequest) String() string {
	action := "wake"
	if r.Asleep {
		action = "sleep"
	}
	return action + " " + r.Time.UTC().Format(time.RFC3339)
}

// SleepRequest returns the environment's latest request. It is nil if there is none, or if it cannot be read.
func (e *VClusterEnvironment) SleepRequest() *SleepRequest {
	action, text, _ := strings.Cut(e.Annotations[AnnotationSleepRequest], " ")
	at, err := time.Parse(time.RFC3339, text)
	if err != nil || action != "sleep" && action != "wake" {
		return nil
	}
	return &SleepRequest{Asleep: action == "sleep", Time: metav1.NewTime(at)}
}

// SetSleepRequest replaces the environment's request. It keeps the time to the second.
func (e *VClusterEnvironment) SetSleepRequest(r SleepRequest) {
	metav1.SetMetaDataAnnotation(&e.ObjectMeta, AnnotationSleepRequest, r.String())
}
