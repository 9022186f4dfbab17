package suite

import (
	"fmt"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/e2e/lab"
)

// KillController kills the controller, and returns when the lab has started a new one.
func (t Test) KillController() {
	t.Helper()
	t.WithoutController(func() {})
}

// WithoutController kills the controller, calls a function, and returns when the lab has started a new controller.
func (t Test) WithoutController(do func()) {
	t.Helper()
	t.Must(t.User.Hold(lab.Controller))
	t.Cleanup(func() { _ = t.User.Release(lab.Controller) })
	killed, err := t.User.KillDaemon(lab.Controller)
	t.Must(err)
	do()
	t.Must(t.User.Release(lab.Controller))
	// Otherwise the new controller would wait 15 s for the Lease to expire.
	t.Must(t.User.Hub.Delete(t.Context(), &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: "flotilla-system", Name: "flotilla"}}))
	t.Eventually(func() error {
		pid, err := t.User.DaemonPID(lab.Controller)
		if err == nil && pid == killed {
			return fmt.Errorf("the lab has not yet noticed that process %d has ended", pid)
		}
		return err
	})
}
