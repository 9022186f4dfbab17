package lab

import (
	"encoding/json"
	"os"
	"time"

	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
)

// ControllerUser is the identity of Flotilla's controller.
const ControllerUser = "system:serviceaccount:flotilla-system:flotilla"

// AuditLog is where the hub's API server records the requests of Flotilla's controller.
func (l Lab) AuditLog() string { return l.Path("logs", "audit.log") }

// ControllerRequests returns what the controller has asked of the hub since some time.
func (l Lab) ControllerRequests(since time.Time) ([]auditv1.Event, error) {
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
		if request.RequestReceivedTimestamp.After(since) {
			requests = append(requests, request)
		}
	}
	return requests, nil
}
