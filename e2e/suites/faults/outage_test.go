package faults

import (
	"errors"
	"fmt"
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab"
)

func TestAWorkflowThatRanOutOfRetriesContinues(t *testing.T) {
	clusters, err := sharedFleet()
	if err != nil {
		t.Fatal(err)
	}
	const name = "outage"
	gated := rollout
	gated.strategy = "type: ProgressivePerGroup, approveBefore: [late]"
	r := begin(t, gated, clusters, name)
	r.Up(gated.newRevision(name))
	r.RolloutStatus(r.app.RolloutName(), v1alpha1.ReasonAwaitingApproval)

	// Each annotation has KubeVela call the provider at once.
	calls := 0
	r.Eventually(func() error {
		calls++
		_, killErr := r.User.KillDaemon(lab.Controller) // The controller may not have restarted yet.
		r.Do("kubectl", "annotate", "--overwrite", "applications.core.oam.dev", name, fmt.Sprint("calls=", calls))
		app, err := r.User.Application(t.Context(), name)
		if err == nil && app.Status.Phase != common.ApplicationWorkflowFailed {
			return errors.Join(fmt.Errorf("the Application is %s", app.Status.Phase), killErr)
		}
		return err
	})

	r.Do("flotilla", "approve", name, "--set="+late)
	r.Succeeds(name)
	r.RolloutStatus(r.app.RolloutName(), v1alpha1.ReasonHealthy, "10 of 10")
}
