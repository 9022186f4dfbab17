package hub

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// runAction runs the flotilla command of an action, and waits until the controller has accepted it.
func (f *fleetFixture) runAction(action v1alpha1.Action, args ...string) {
	f.Helper()
	before := len(f.requests())
	f.Do("flotilla", append([]string{string(action), f.name}, args...)...)
	f.Eventually(func() error {
		requests := f.requests()
		if len(requests) != before+1 {
			return fmt.Errorf("flotilla %s made %d requests, want 1", action, len(requests)-before)
		}
		for _, r := range requests {
			switch r.Status.Answer {
			case v1alpha1.AnswerAccepted:
			case v1alpha1.AnswerRefused:
				return user.PermanentError{Cause: fmt.Errorf("%s was refused: %s", r.Spec.Action, r.Status.Message)}
			default:
				return fmt.Errorf("%s has not been answered", r.Spec.Action)
			}
		}
		return nil
	})
}

// requests returns the rollout's requests, without the dry runs.
func (f *fleetFixture) requests() []v1alpha1.RolloutRequest {
	f.Helper()
	var all v1alpha1.RolloutRequestList
	f.Must(f.User.Hub.List(f.Context(), &all, client.InNamespace(user.Namespace)))
	var own []v1alpha1.RolloutRequest
	for _, r := range all.Items {
		if r.Spec.Application == f.name && !r.Spec.DryRun {
			own = append(own, r)
		}
	}
	return own
}

// A watcher is flotilla status --watch, running beside the test.
type watcher struct {
	fixture
	ended chan struct{}
	out   string
	err   error
}

func (f fixture) watch() *watcher {
	w := &watcher{fixture: f, ended: make(chan struct{})}
	go func() {
		defer close(w.ended)
		w.out, w.err = f.User.Run(f.Context(), "flotilla", "status", f.name, "--watch")
	}()
	return w
}

func (w *watcher) running() bool {
	select {
	case <-w.ended:
		return false
	default:
		return true
	}
}

func (w *watcher) expectRunning() {
	w.Helper()
	if !w.running() {
		w.Fatalf("flotilla status --watch ended before the rollout, with %v:\n%s", w.err, w.out)
	}
}

func (w *watcher) expectExit(status int, fragments ...string) {
	w.Helper()
	w.Eventually(func() error {
		if w.running() {
			return errors.New("flotilla status --watch has not ended")
		}
		return nil
	})
	w.expectExited(w.out, w.err, status, fragments...)
}

// expectExited expects a command to have ended with the exit status, and its output to contain every fragment.
func (f fixture) expectExited(out string, err error, status int, fragments ...string) {
	f.Helper()
	got := 0
	if exit := (&exec.ExitError{}); errors.As(err, &exit) {
		got = exit.ExitCode()
	} else {
		f.Must(err)
	}
	if got != status {
		f.Fatalf("the exit status is %d, want %d:\n%s", got, status, out)
	}
	f.Must(suite.Contains(out, fragments...))
}

func (f fixture) kubeconfigFile(config *clientcmdapi.Config) string {
	f.Helper()
	file := filepath.Join(f.TempDir(), "kubeconfig")
	f.Must(clientcmd.WriteToFile(*config, file))
	return file
}

// joinProd registers a cluster of the test's own, in the set NAME-prod. It shares
// its API server with a member, which the test must not also deploy to.
func (f fixture) joinProd(cluster string, config *clientcmdapi.Config) {
	f.Helper()
	f.deleteAtEnd(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: fleet.SecretNamespace, Name: cluster}})
	f.Do("vela", "cluster", "join", f.kubeconfigFile(config), "--name="+cluster, "--labels="+v1alpha1.LabelClusterSet+"="+f.name+"-prod")
}
