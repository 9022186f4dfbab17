package v1alpha1

// PolicyExpiry is the type of the policy that deletes its Application at a time or after a duration.
// With a plain name, a user's own policy type could be taken for it.
const PolicyExpiry = "flotilla-expiry"

// ExpiryProperties are the properties of an expiry policy. Exactly one of At and After is set.
// The values are text, so that a message about a bad one can quote it.
// +kubebuilder:object:generate=false
type ExpiryProperties struct {
	// At is the time of the deletion, in RFC 3339 form.
	At string `json:"at,omitempty"`
	// After is the time from the Application's creation to its deletion, such as 48h.
	After string `json:"after,omitempty"`
	// WarnBefore is how long before the deletion the warnings start. The default is a quarter of the
	// Application's life, and at most 24h.
	WarnBefore string `json:"warnBefore,omitempty"`
}

// ConditionExpiring is a condition of an Application with an expiry policy. It is absent until the warnings start.
// Its reason is the ExpiryState.
const ConditionExpiring = "Expiring"

// An ExpiryState says how near an Application is to its deletion by an expiry policy.
type ExpiryState string

// The states of an expiry.
const (
	// ExpiryScheduled means that the warnings have not started.
	ExpiryScheduled ExpiryState = "Scheduled"
	// ExpirySoon lasts from the start of the warnings until the first attempt to delete the Application.
	ExpirySoon ExpiryState = "ExpiresSoon"
	// ExpiryRefused means that the time has passed, and that the deletion was refused. It is tried again.
	ExpiryRefused ExpiryState = "DeletionRefused"
	// ExpiryExpired means that the time has passed, and that the Application is being deleted.
	ExpiryExpired ExpiryState = "Expired"
	// ExpiryInvalid means that the policy cannot be read, and so deletes nothing.
	ExpiryInvalid ExpiryState = "InvalidPolicy"
)
