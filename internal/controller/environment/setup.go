package environment

import (
	"context"
	"errors"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// Setup adds the controllers of environments to a manager.
func Setup(ctx context.Context, mgr ctrl.Manager) error {
	chartObjects, err := newChartObjects(mgr)
	if err != nil {
		return err
	}
	return errors.Join(
		mgr.Add(chartObjects),
		ctrl.NewControllerManagedBy(mgr).Named("teardown").For(&v1alpha1.VClusterEnvironment{}).Complete(&teardown{mgr.GetClient(), chartObjects}),
		ctrl.NewControllerManagedBy(mgr).Named("environment-waker").For(&v1alpha1.VClusterEnvironment{}).Complete(&waker{mgr.GetClient()}),
		setupControlPlane(mgr, chartObjects),
		setupSleeper(ctx, mgr, chartObjects),
	)
}
