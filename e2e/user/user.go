// Package user does, from inside a lab, what a user of Flotilla does: it runs
// the real commands and looks at the hub and its clusters. The demo, the
// benchmark and the tests share it.
package user

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/flotilla-oam/flotilla/api/scheme"
	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
)

const pollInterval = 250 * time.Millisecond

// A User is the administrator of a lab.
type User struct {
	lab.Lab
	lab.Settings
	Hub    client.WithWatch
	Config *rest.Config
}

// New returns the user of the lab that this process runs in.
func New() (*User, error) {
	if !lab.Inside() {
		return nil, errors.New("not inside a lab; use lab exec")
	}
	log.SetLogger(logr.Discard())
	l, err := lab.Default()
	if err != nil {
		return nil, err
	}
	u := &User{Lab: l}
	if u.Settings, err = l.Settings(); err != nil {
		return nil, err
	}
	if u.Config, err = clientcmd.BuildConfigFromFlags("", l.Kubeconfig()); err != nil {
		return nil, err
	}
	u.Config.QPS, u.Config.WarningHandler = -1, rest.NoWarnings{}
	u.Hub, err = client.NewWithWatch(u.Config, client.Options{Scheme: scheme.New()})
	return u, err
}

// Cluster returns a client for a joined cluster, through KubeVela's gateway.
func (u *User) Cluster(name string) (client.Client, error) {
	return client.New(gateway.Config(u.Config, name), client.Options{Scheme: scheme.New()})
}

// Run runs a command in the repository, and returns all that it printed. vela gives
// up when its write conflicts with a controller's, and is then run again.
func (u *User) Run(ctx context.Context, name string, args ...string) (out string, err error) {
	conflicted := func(error) bool { return name == "vela" && strings.Contains(out, "the object has been modified") }
	err = retry.OnError(wait.Backoff{Steps: 10, Duration: pollInterval, Jitter: 1}, conflicted, func() (err error) {
		out, err = u.runOnce(ctx, name, args)
		return err
	})
	return out, err
}

func (u *User) runOnce(ctx context.Context, name string, args []string) (string, error) {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = u.Root
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", cmd, err, bytes.TrimSpace(out))
	}
	return string(out), err
}

// RunOn runs a command that takes a file, here given as text, after -f.
func (u *User) RunOn(ctx context.Context, text, name string, args ...string) (string, error) {
	file, err := os.CreateTemp(u.Dir, "*.yaml")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	return u.Run(ctx, name, append(args, "-f", file.Name())...)
}

// A PermanentError error ends a wait at once, because the check can no longer pass.
type PermanentError struct{ Cause error }

func (h PermanentError) Error() string { return h.Cause.Error() }

// Await repeats a check until it passes, and otherwise returns why it last failed.
func Await(ctx context.Context, limit time.Duration, check func() error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, pollInterval, limit, true, func(context.Context) (bool, error) {
		last = check()
		return last == nil || errors.As(last, &PermanentError{}), nil
	})
	if err != nil {
		return fmt.Errorf("after %s: %w", limit, errors.Join(ctx.Err(), last))
	}
	return last
}
