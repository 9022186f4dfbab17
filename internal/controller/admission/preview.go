package admission

import (
	"context"
	"errors"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The functions in this file let the CLI predict what the guard would say about an edit.

// CheckEdit returns the reasons for which the guard would refuse an edit of an Application. With a nil hub, it
// compares only the two specs. The error reports the checks that could not be made.
func CheckEdit(ctx context.Context, hub client.Reader, old, updated *v1beta1.Application) (refusals []string, err error) {
	result := guard{hub: hub, vclusters: hub != nil}.applicationUpdate(ctx, old, updated)
	var joined interface{ Unwrap() []error }
	if !errors.As(result, &joined) {
		return nil, result
	}
	for _, e := range joined.Unwrap() {
		if errors.As(e, new(refusal)) {
			refusals = append(refusals, e.Error())
		} else {
			err = errors.Join(err, e)
		}
	}
	return refusals, err
}

// HasVClusters reports whether an Application's spec declares any vCluster, in a component of any type.
func HasVClusters(app *v1beta1.Application) bool { return len(declaredVClusters(app)) > 0 }

// DropReason returns why an edit could make KubeVela delete a vCluster, or "" if the two specs show no such risk.
func DropReason(old, updated *v1beta1.Application, vcluster string) string {
	return dropReason(declaredVClusters(old)[vcluster], declaredVClusters(updated)[vcluster])
}

// MayApply reports whether any step of an Application may make KubeVela apply a component.
func MayApply(app *v1beta1.Application, component string) bool {
	conditions, undecidable := applyingSteps(app, component)
	return len(conditions) > 0 || undecidable
}
