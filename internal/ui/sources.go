package ui

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view/details"
	"github.com/flotilla-oam/flotilla/internal/view/live"
	"github.com/flotilla-oam/flotilla/internal/view/previewenv"
	"github.com/flotilla-oam/flotilla/internal/view/steer"
)

// Sources are all that the pages know of the hub. Every open page shares them.
type Sources struct {
	Hub      Hub
	Details  Details
	Steering Steering
	Previews Previews
}

// A Hub has the latest state of the hub, and answers without a request. Package live implements it.
type Hub interface {
	Snapshot() *live.Snapshot
	Subscribe(ctx context.Context) <-chan struct{}
}

// Details reads what is too large or too slow to watch. Package details implements it.
type Details interface {
	URLs(ctx context.Context, app client.ObjectKey, cluster string) details.URLs
	Logs(ctx context.Context, app client.ObjectKey, cluster string) details.Logs
	Changes(ctx context.Context, app client.ObjectKey, cluster string) details.Changes
	Explain(ctx context.Context, app client.ObjectKey, cluster string) details.Explanation
	Credentials(ctx context.Context, cluster string) details.Credentials
}

// Steering takes actions as the user. Package steer implements it.
type Steering interface {
	User(ctx context.Context) (string, error)
	Denials(ctx context.Context, app client.ObjectKey) (map[v1alpha1.Action]*steer.Denial, error)
	DeniedVerbs(ctx context.Context, resource, namespace string, verbs []string) ([]string, error)
	Preview(ctx context.Context, app client.ObjectKey, choice steer.Choice, shown steer.Shown) (steer.Preview, error)
	Take(ctx context.Context, app client.ObjectKey, choice steer.Choice, shown steer.Shown) (string, error)
}

// Previews takes actions on preview environments as the user. Package previewenv implements it.
type Previews interface {
	Send(ctx context.Context, request previewenv.Request) (string, error)
}
