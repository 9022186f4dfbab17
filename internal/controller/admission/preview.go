package admission

import (
	"context"
	"errors"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// This file lets the CLI ask the guard about an edit that has not been made.

// CheckEdit returns why the guard would refuse an edit of an Application. With a nil hub
// it judges by the two specs alone. The error says what it could not find out.
func CheckEdit(ctx context.Context, hub client.Reader, old, now *v1beta1.Application) (refusals []string, err error) {
	verdict := guard{hub: hub, vclusters: hub != nil}.applicationUpdate(ctx, old, now)
	var several interface{ Unwrap() []error }
	if !errors.As(verdict, &several) {
		return nil, verdict
	}
	for _, one := range several.Unwrap() {
		if errors.As(one, new(refusal)) {
			refusals = append(refusals, one.Error())
		} else {
			err = errors.Join(err, one)
		}
	}
	return refusals, err
}

// HasVClusters reports whether an Application's spec shows any, in a component of whatever type.
func HasVClusters(app *v1beta1.Application) bool { return len(declaredVClusters(app)) > 0 }

// HowDropped says how an edit may have KubeVela delete a vCluster, or returns "" if it cannot be seen to.
func HowDropped(old, now *v1beta1.Application, vcluster string) string {
	return howDropped(declaredVClusters(old)[vcluster], declaredVClusters(now)[vcluster])
}

// MayApply reports whether any step of an Application may have KubeVela apply a component.
func MayApply(app *v1beta1.Application, component string) bool {
	conditions, undecidable := applyingSteps(app, component)
	return len(conditions) > 0 || undecidable
}
