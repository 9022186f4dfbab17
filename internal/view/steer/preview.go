package steer

import (
	"context"
	"fmt"

	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery/diff"
)

// A Preview is the controller's dry run of a request. The values of Secrets are masked.
type Preview struct {
	Message string
	// Differences is nil if they are not known. A note then says why.
	Differences *diff.Report
	Notes       []string
}

// Preview asks the controller what taking a previewable offer would change. It needs the same rights as Take.
func (c *Client) Preview(ctx context.Context, app client.ObjectKey, choice Choice, shown Shown) (Preview, error) {
	if !choice.previewable() {
		return Preview{}, fmt.Errorf("%w: only a rollback and the resume of a cluster have a dry run", ErrInvalid)
	}
	request, status, err := c.prepare(ctx, app, choice, shown)
	if err != nil {
		return Preview{}, err
	}
	if err := checkOffer(status, choice, request); err != nil {
		return Preview{}, err
	}
	request.Spec.DryRun = true
	if err := c.create(ctx, request); err != nil {
		return Preview{}, err
	}
	if err := c.awaitAnswer(ctx, request); err != nil {
		return Preview{}, err
	}
	return PreviewOf(request.Status)
}

func (c Choice) previewable() bool {
	return c.Action == v1alpha1.ActionRollback || c.Action == v1alpha1.ActionResume && c.Cluster != ""
}

// PreviewOf decodes the answer to a dry run.
func PreviewOf(answer v1alpha1.RolloutRequestStatus) (Preview, error) {
	preview := Preview{Message: answer.Message}
	if answer.Preview == nil {
		return preview, nil
	}
	preview.Notes = answer.Preview.Notes
	if differences := answer.Preview.Differences; differences != nil {
		preview.Differences = &diff.Report{}
		if err := kjson.Unmarshal(differences.Raw, preview.Differences); err != nil {
			return Preview{}, fmt.Errorf("cannot read the controller's dry run: %w", err)
		}
	}
	return preview, nil
}
