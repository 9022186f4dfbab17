package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/e2e/demo"
	"github.com/flotilla-oam/flotilla/e2e/earlier"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

const mainJobTarget = 1.1

// Slowdown times the main job with the earlier release, upgrades the addon, and times it again with the checkout. The
// two cannot alternate, because the addon cannot be downgraded.
func Slowdown(ctx context.Context, u *user.User, out io.Writer, rounds int) error {
	checkout, err := earlier.Install(ctx, u)
	if err != nil {
		return err
	}
	theirs := filepath.Join(checkout, demo.File)
	// This round pulls the images that both releases use.
	if _, err := timeMainJobs(ctx, u, out, "warming up", theirs, 1); err != nil {
		return err
	}
	before, err := timeMainJobs(ctx, u, out, "Flotilla "+earlier.Version, theirs, rounds)
	if err != nil {
		return err
	}
	if err := upgradeAddon(ctx, u); err != nil {
		return err
	}
	now, err := timeMainJobs(ctx, u, out, "this checkout", demo.File, rounds)
	if err != nil {
		return err
	}
	ratio := now.median().Seconds() / before.median().Seconds()
	heading(out, "The main job, from vela up to healthy", fmt.Sprint(mainJobTarget, " times"))
	before.print(out, "")
	return now.printResult(out, fmt.Sprintf("%.2f times, ", ratio), ratio <= mainJobTarget)
}

// upgradeAddon returns when the upgrade has fully ended, so that none of it is timed with the next job.
func upgradeAddon(ctx context.Context, u *user.User) error {
	for _, command := range [][]string{
		{"vela", "addon", "upgrade", "./dist/flotilla"},
		{"kubectl", "wait", "functions.pkg.crossplane.io,providers.pkg.crossplane.io", "--all", "--for=condition=Healthy", "--timeout=5m"},
		{"kubectl", "rollout", "status", "deployments", "--namespace=crossplane-system", "--timeout=5m"},
		{"kubectl", "rollout", "status", "deployments", "--namespace=flotilla-system", "--timeout=5m"},
	} {
		if _, err := u.Run(ctx, command[0], command[1:]...); err != nil {
			return err
		}
	}
	return nil
}

func timeMainJobs(ctx context.Context, u *user.User, out io.Writer, name, file string, rounds int) (measure, error) {
	m := measure{name: name}
	for range rounds {
		took, err := timeMainJob(ctx, u, file)
		if err != nil {
			return m, fmt.Errorf("%s: %w", name, err)
		}
		_, _ = fmt.Fprintf(out, "%-20s %6.1fs\n", name, took.Seconds())
		m.samples = append(m.samples, took)
	}
	return m, nil
}

// timeMainJob then checks that both Services answer, and deletes the Application.
func timeMainJob(ctx context.Context, u *user.User, file string) (time.Duration, error) {
	began := time.Now()
	if _, err := u.Run(ctx, "vela", "up", "-f", file); err != nil {
		return 0, err
	}
	if err := u.AwaitRunning(ctx, demo.Application, demo.Limit); err != nil {
		return 0, err
	}
	took := time.Since(began)
	for _, cluster := range []string{demo.Staging, demo.Prod} {
		if err := user.Await(ctx, time.Minute, func() error {
			_, err := u.Call(ctx, cluster, demo.Service)
			return err
		}); err != nil {
			return 0, err
		}
	}
	return took, deleteMainJob(ctx, u)
}

// deleteMainJob gives pods no time to drain, which would take longer than the job.
func deleteMainJob(ctx context.Context, u *user.User) error {
	if _, err := u.Run(ctx, "kubectl", "delete", "application", demo.Application, "--wait=false"); err != nil {
		return err
	}
	return user.Await(ctx, demo.Limit, func() error {
		var pods corev1.PodList
		errs := []error{u.Hub.List(ctx, &pods)}
		for _, pod := range pods.Items {
			if pod.DeletionTimestamp != nil {
				// With a grace period of zero, the API server would remove the pod while it still runs.
				errs = append(errs, fmt.Errorf("pod %s is ending", pod.Name), u.Hub.Delete(ctx, &pod, client.GracePeriodSeconds(1)))
			}
		}
		if _, err := u.Application(ctx, demo.Application); !apierrors.IsNotFound(err) {
			errs = append(errs, errors.New("the Application is not gone"), err)
		}
		return errors.Join(errs...)
	})
}
