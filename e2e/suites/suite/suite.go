// Package suite has the helpers that the lab's test suites share. They act only on the lab that the test runs in.
package suite

import (
	"fmt"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// A Test acts as the lab's user, and ends the test at the first error.
type Test struct {
	*testing.T
	User *user.User
	// Limit is the timeout of each wait. It is not a speed target.
	Limit time.Duration
}

// New returns a Test for the lab that this process runs in.
func New(t *testing.T, limit time.Duration) Test {
	t.Helper()
	u, err := user.New()
	if err != nil {
		t.Fatal(err)
	}
	return Test{t, u, limit}
}

// Must ends the test if there is an error.
func (t Test) Must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits for a check to pass.
func (t Test) Eventually(check func() error) {
	t.Helper()
	t.Must(user.Await(t.Context(), t.Limit, check))
}

// Do runs a command, and returns what it printed.
func (t Test) Do(name string, args ...string) string {
	t.Helper()
	out, err := t.User.Run(t.Context(), name, args...)
	t.Must(err)
	return out
}

// Apply applies manifests with kubectl.
func (t Test) Apply(manifests string) {
	t.Helper()
	_, err := t.User.RunOn(t.Context(), manifests, "kubectl", "apply")
	t.Must(err)
}

// Up applies an Application with vela up.
func (t Test) Up(application string) {
	t.Helper()
	_, err := t.User.RunOn(t.Context(), application, "vela", "up")
	t.Must(err)
}

// Refused expects vela up to fail, with output that contains every fragment.
func (t Test) Refused(application string, fragments ...string) {
	t.Helper()
	out, err := t.User.RunOn(t.Context(), application, "vela", "up")
	if err == nil {
		t.Fatalf("vela up accepted the Application:\n%s", out)
	}
	t.Must(Contains(out, fragments...))
}

// Running waits until an Application's current spec is deployed and healthy.
func (t Test) Running(application string) {
	t.Helper()
	t.Must(t.User.AwaitRunning(t.Context(), application, t.Limit))
}

// Succeeds waits until the workflow of an Application's current spec has succeeded. Unlike Running, it keeps waiting
// after a failure, and does not check health.
func (t Test) Succeeds(application string) {
	t.Helper()
	t.Eventually(func() error {
		app, err := t.User.Application(t.Context(), application)
		if err == nil && (app.Status.ObservedGeneration != app.Generation || !kubevela.WorkflowSucceeded(app)) {
			return fmt.Errorf("the workflow has not succeeded: %s", user.Describe(app))
		}
		return err
	})
}

// Fails waits for an Application's workflow to fail, and expects the output of vela status to contain every fragment.
func (t Test) Fails(application string, fragments ...string) {
	t.Helper()
	t.Must(t.User.AwaitFailure(t.Context(), application, t.Limit))
	t.Must(Contains(t.Status(application), append(fragments, "Healthy: ❌")...))
}

// AwaitStatusContains waits until the output of vela status contains every fragment.
func (t Test) AwaitStatusContains(application string, fragments ...string) {
	t.Helper()
	t.Eventually(func() error { return Contains(t.Status(application), fragments...) })
}

// Status returns what vela status prints, with every run of white space as one space.
func (t Test) Status(application string) string {
	t.Helper()
	return strings.Join(strings.Fields(t.Do("vela", "status", application)), " ")
}

// Cluster returns a client for a joined cluster.
func (t Test) Cluster(name string) client.Client {
	t.Helper()
	c, err := t.User.Cluster(name)
	t.Must(err)
	return c
}

// Absent returns an error unless an object does not exist. Only its kind is taken from the example.
func (t Test) Absent(c client.Client, namespace, name string, example client.Object) error {
	err := c.Get(t.Context(), types.NamespacedName{Namespace: namespace, Name: name}, example)
	if apierrors.IsNotFound(err) {
		return nil
	} else if err == nil {
		return fmt.Errorf("%T %s/%s exists", example, namespace, name)
	}
	return err
}

// Edit replaces old in a text, and ends the test if the text does not contain it.
func (t Test) Edit(text, old, replacement string) string {
	t.Helper()
	t.Must(Contains(text, old))
	return strings.ReplaceAll(text, old, replacement)
}

// Contains returns an error unless a text contains every fragment.
func Contains(text string, fragments ...string) error {
	for _, fragment := range fragments {
		if !strings.Contains(text, fragment) {
			return fmt.Errorf("%q is not in:\n%s", fragment, text)
		}
	}
	return nil
}
