package hub

import (
	"os"
	"strconv"
	"syscall"
	"testing"

	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

// TestOwnStepsCallTheProvider is not parallel, because it restarts vela-core,
// which loads CueX packages only when it starts.
func TestOwnStepsCallTheProvider(t *testing.T) {
	f := fixture{suite.New(t, limit), "own-step"}
	f.join(f.kubeconfig("member3"), "")
	f.Running("own-step-join")

	text, err := os.ReadFile(f.User.Path("pids", "vela-core"))
	f.Must(err)
	pid, err := strconv.Atoi(string(text))
	f.Must(err)
	f.Must(syscall.Kill(pid, syscall.SIGKILL))

	example, err := os.ReadFile(f.User.Root + "/examples/await-cluster.yaml")
	f.Must(err)
	f.Eventually(func() error { // Its webhooks refuse everything until it is back.
		_, err := f.User.RunOn(t.Context(), f.Edit(string(example), "cluster: edge", "cluster: own-step"), "kubectl", "apply")
		return err
	})
	f.Running("await-edge")
	// A step whose package is not loaded succeeds too, but without the provider's answer.
	f.Must(suite.Contains(f.Status("await-edge"), "message: own-step: Joined"))
}
