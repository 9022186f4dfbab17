package steer

import (
	"encoding/base64"
	"encoding/json"
	"fmt"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
)

// Shown identifies the state that an offer describes, as text for a form or a URL. It is no secret and grants
// nothing: it can only make a request fail.
type Shown string

// A binding is the content of a Shown.
type binding struct {
	Revision string `json:"revision"`
	v1alpha1.Precondition
}

func (s subject) bindingFor(c Choice) binding {
	b := binding{s.Revision, v1alpha1.Precondition{ApplicationUID: s.steering.ApplicationUID, Sequence: s.steering.Sequence}}
	if waits := s.steering.Waits; waits != nil && endsCurrentWaits(c) {
		b.WaitsStartedBy = &waits.LastStartedAt
	}
	return b
}

func endsCurrentWaits(c Choice) bool { return c.Action == v1alpha1.ActionPromote && !c.Full }

func (b binding) encode() Shown {
	data, _ := json.Marshal(b) // A binding is plain data.
	return Shown(base64.RawURLEncoding.EncodeToString(data))
}

// decode returns the binding of an offer for a choice.
func (s Shown) decode(c Choice) (b binding, err error) {
	data, err := base64.RawURLEncoding.DecodeString(string(s))
	if err != nil || json.Unmarshal(data, &b) != nil || b.Revision == "" || b.ApplicationUID == "" || endsCurrentWaits(c) && b.WaitsStartedBy == nil {
		return b, fmt.Errorf("%w: it does not say what the page showed; load the page again", ErrInvalid)
	}
	return b, nil
}

// changeIn returns how a status differs from the one that was shown, or "". It only saves a request that would
// be refused: the controller checks again when it applies the request.
func (b binding) changeIn(status view.Status) string {
	switch now := steeringOf(status); {
	case status.Revision != b.Revision:
		return fmt.Sprintf("the page showed revision %s, but the latest is now %s", b.Revision, status.Revision)
	case now == nil:
		return "the Application has no rollout any more"
	case now.ApplicationUID != b.ApplicationUID:
		return "the page showed an earlier Application with the same name"
	case now.Sequence != b.Sequence:
		return "another request, a rollback or a failed restart came after the page was shown"
	case b.WaitsStartedBy != nil && (now.Waits == nil || b.WaitsStartedBy.Before(&now.Waits.FirstStartedAt)):
		return "the waits that the page showed have ended"
	}
	return ""
}
