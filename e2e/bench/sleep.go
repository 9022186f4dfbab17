package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

const (
	wakeSamples = 3
	dormouse    = "dormouse"
	// It has the default add-ons.
	dormouseEnvironment = `{apiVersion: flotilla.oam.dev/v1alpha1, kind: VClusterEnvironment, metadata: {name: dormouse}, spec: {}}`
)

// Sleep compares waking a vCluster with creating it. It fails unless waking is faster.
func Sleep(ctx context.Context, u *user.User, out io.Writer) error {
	creating, waking := measure{name: "kubectl apply -> Ready"}, measure{name: "flotilla cluster wake -> Ready"}
	sleeping := measure{name: "  flotilla cluster sleep -> no pods"}
	// The first round pulls the images, and is not counted.
	for round := range wakeSamples + 1 {
		created, err := timed(func() error { return createDormouse(ctx, u) })
		if err == nil && round > 0 {
			creating.samples = append(creating.samples, created)
			err = sleepAndWake(ctx, u, &sleeping, &waking)
		}
		_, deleteErr := u.Run(ctx, "kubectl", "delete", "vclusterenvironment", dormouse)
		if err := errors.Join(err, deleteErr); err != nil {
			return err
		}
	}
	heading(out, "Waking a vCluster with Knative", "less than creating it")
	creating.print(out, "")
	ratio := waking.median().Seconds() / creating.median().Seconds()
	missed := waking.printResult(out, fmt.Sprintf("%.2f times: ", ratio), ratio < 1)
	sleeping.print(out, "")
	return missed
}

func timed(do func() error) (time.Duration, error) {
	began := time.Now()
	err := do()
	return time.Since(began), err
}

func createDormouse(ctx context.Context, u *user.User) error {
	if _, err := u.RunOn(ctx, dormouseEnvironment, "kubectl", "apply"); err != nil {
		return err
	}
	return user.Await(ctx, creationLimit, func() error {
		var env v1alpha1.VClusterEnvironment
		err := u.Hub.Get(ctx, types.NamespacedName{Name: dormouse}, &env)
		if err == nil && env.Status.Stage != v1alpha1.StageReady {
			return fmt.Errorf("it is at %s: %s", env.Status.Stage, env.Status.Message)
		}
		return err
	})
}

func sleepAndWake(ctx context.Context, u *user.User, sleeping, waking *measure) error {
	run := func(command string, m *measure) error {
		took, err := timed(func() error {
			_, err := u.Run(ctx, "flotilla", "cluster", command, dormouse)
			return err
		})
		m.samples = append(m.samples, took)
		return err
	}
	if err := run("sleep", sleeping); err != nil {
		return err
	}
	return run("wake", waking)
}
