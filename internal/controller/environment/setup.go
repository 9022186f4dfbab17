package environment

import (
	"errors"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// Setup adds the controllers of environments to a manager.
func Setup(mgr ctrl.Manager) error {
	return errors.Join(
		ctrl.NewControllerManagedBy(mgr).Named("teardown").For(&v1alpha1.VClusterEnvironment{}).Complete(&teardown{mgr.GetClient()}),
		ctrl.NewControllerManagedBy(mgr).Named("environment-waker").For(&v1alpha1.VClusterEnvironment{}).Complete(&waker{mgr.GetClient()}),
		setupControlPlane(mgr),
	)
}
