package notify

import (
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
	"github.com/flotilla-oam/flotilla/internal/notification"
)

// facts are all that events are derived from. They share memory with the manager's cache, and must not be modified.
type facts struct {
	// applications has the deleted ones first, because a later Application of the same name shares their cursor.
	applications []application
	expiring     []expiringApplication
	// clusters are sorted by name.
	clusters []cluster
}

// An application is an Application that has rollouts, or has left a tombstone.
type application struct {
	types.NamespacedName
	uid    types.UID
	labels map[string]string
	// statuses has the status of each rollout.
	statuses []*v1alpha1.ClusterSetRolloutStatus
	// tombstone is the name of a deleted Application's tombstone.
	tombstone string
}

func (a application) subject(revision string) notification.Subject {
	return notification.Subject{Kind: "Application", Namespace: a.Namespace, Name: a.Name, Revision: revision}
}

// command returns a command of the CLI for the Application.
func (a application) command(verb string) string {
	return fmt.Sprintf("flotilla %s %s -n %s", verb, a.Name, a.Namespace)
}

// request returns a command that changes a rollout. It names the revision, because a message may be read late.
func (a application) request(action v1alpha1.Action, revision string) string {
	return a.command(string(action)) + " --revision " + revision
}

type cluster struct {
	name   string
	labels map[string]string
	reach  gateway.Reachability
	// expiry has the reason and the message of the condition CredentialsExpiring, while that is true.
	expiry struct{ reason, message string }
}
