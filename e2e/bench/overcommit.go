package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/overcommit"
)

const (
	podsInRound, podRounds = 200, 15
	webhookTarget          = 1.1
	webhookMiB             = 40

	denseApplication = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: dense}
spec:
  components:
    - name: ratios
      type: resource-overcommit
      properties: {mode: Localhost, limitCPUToMemoryPercent: 200, cpuRequestToLimitPercent: 25, memoryRequestToLimitPercent: 50}
  policies: [{name: where, type: topology, properties: {clusters: [member1]}}]
`
)

// Overcommit creates pods on a member of a hub-only lab, alternately through the overcommit webhook, through a webhook
// that sends the same patch ready-made, and through one that does nothing. The second is the baseline, because
// Flotilla cannot reduce the API server's own work on a patch. It fails if a target is missed.
func Overcommit(ctx context.Context, u *user.User, out io.Writer) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	w, err := startOvercommit(ctx, u)
	if err != nil {
		return err
	}
	if err := startIdleWebhook(ctx, u); err != nil {
		return err
	}
	idle, ours := measure{name: "with a webhook that does nothing"}, measure{name: "with resource-overcommit"}
	canned, toIdle := measure{name: "with one that sends our patch, ready made"}, map[string]string{"webhook": "idle"}
	sides := []struct {
		*measure
		namespace, want string
		labels          map[string]string
	}{
		{&idle, "idle", "cpu 500m/500m, memory 512Mi/512Mi", toIdle},
		{&canned, cannedNamespace, "cpu 250m/1, memory 256Mi/512Mi", toIdle},
		{&ours, "dense", "cpu 250m/1, memory 256Mi/512Mi", map[string]string{overcommit.LabelEnabled: "true"}},
	}
	for _, side := range sides {
		if err := errors.Join(
			w.Member.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: side.namespace, Labels: side.labels}}),
			user.Await(ctx, time.Minute, func() error { return createPods(ctx, w.Member, side.namespace, side.want) }),
		); err != nil {
			return err
		}
	}
	for range podRounds {
		for _, side := range sides {
			began := time.Now()
			if err := createPods(ctx, w.Member, side.namespace, side.want); err != nil {
				return err
			}
			side.samples = append(side.samples, time.Since(began))
		}
	}
	heading(out, fmt.Sprintf("Creating %d pods, one after another", podsInRound), fmt.Sprintf("%.2f times", webhookTarget))
	idle.print(out, "")
	canned.print(out, "the peer")
	ratio := ours.median().Seconds() / canned.median().Seconds()
	return errors.Join(ours.printResult(out, fmt.Sprintf("%.2f times: ", ratio), ratio <= webhookTarget), judgeMemory(out, w.Process.Pid))
}

func startOvercommit(ctx context.Context, u *user.User) (w *user.Webhook, err error) {
	if _, err := u.RunOn(ctx, denseApplication, "vela", "up"); err != nil {
		return nil, err
	}
	if err := user.Await(ctx, time.Minute, func() (err error) {
		w, err = u.StartWebhook(ctx, "member1", user.Namespace)
		return err
	}); err != nil {
		return nil, err
	}
	return w, errors.Join(w.ReportReady(ctx), u.AwaitRunning(ctx, "dense", 2*time.Minute))
}

func createPods(ctx context.Context, member client.Client, namespace, want string) error {
	for range podsInRound {
		pod := user.LimitedPod(namespace, "500m", "512Mi")
		if err := member.Create(ctx, pod); err != nil {
			return err
		}
		if err := user.CheckResources(pod.Spec.Containers[0], want); err != nil {
			return err
		}
	}
	return nil
}

func judgeMemory(out io.Writer, pid int) error {
	usage, err := lab.UsageOf(pid)
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintln(out)
	return printResult(out, usage.PeakMiB < webhookMiB, "The server's peak resident memory is %.1f MiB, with a target of %d", usage.PeakMiB, webhookMiB)
}
