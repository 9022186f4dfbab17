package lab

import (
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"time"

	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
)

// ControllerUser is the identity of Flotilla's controller.
const ControllerUser = "system:serviceaccount:flotilla-system:flotilla"

// AuditLog is where the hub's API server records the requests of Flotilla's controller, and every deletion.
func (l Lab) AuditLog() string { return l.Path("logs", "audit.log") }

// ControllerRequests returns the requests that the controller has sent to the hub since the given time.
func (l Lab) ControllerRequests(since time.Time) ([]auditv1.Event, error) {
	return l.audited(since, func(r auditv1.Event) bool { return r.User.Username == ControllerUser })
}

// Deletions returns every successful deletion on the hub since the given time.
func (l Lab) Deletions(since time.Time) ([]auditv1.Event, error) {
	return l.audited(since, func(r auditv1.Event) bool {
		return strings.HasPrefix(r.Verb, "delete") && r.ResponseStatus.Code < http.StatusBadRequest
	})
}

func (l Lab) audited(since time.Time, wanted func(auditv1.Event) bool) ([]auditv1.Event, error) {
	file, err := os.Open(l.AuditLog())
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	var requests []auditv1.Event
	for decoder := json.NewDecoder(file); decoder.More(); {
		var request auditv1.Event
		if err := decoder.Decode(&request); err != nil {
			return nil, err
		}
		if request.RequestReceivedTimestamp.After(since) && wanted(request) {
			requests = append(requests, request)
		}
	}
	return requests, nil
}
