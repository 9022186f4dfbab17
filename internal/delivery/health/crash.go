package health

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	// crashLoopRestarts is the number of restarts that makes a crash loop. A container may
	// restart once or twice while it waits for another.
	crashLoopRestarts = 3
	// stableRun is how long a container must run before the kubelet resets its restart backoff.
	stableRun = 10 * time.Minute
)

// A containerExit is the end of one run of a container.
type containerExit struct {
	*corev1.ContainerStateTerminated
	pod       *corev1.Pod
	container string
	// previous is true if the exit is the container's last state, and not its current one.
	previous bool
}

// lastExit returns nil if the container has never exited.
func lastExit(pod *corev1.Pod, status corev1.ContainerStatus) *containerExit {
	terminated := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
	if terminated == nil {
		return nil
	}
	return &containerExit{ContainerStateTerminated: terminated, pod: pod, container: status.Name, previous: status.State.Terminated == nil}
}

func (e *containerExit) cause() string {
	if e.Reason == "OOMKilled" {
		return fmt.Sprintf("out of memory, exit code %d", e.ExitCode)
	}
	return fmt.Sprintf("exit code %d", e.ExitCode)
}

func (e *containerExit) ranStably() bool {
	// A container that could not start has the Unix epoch as its start time.
	return e.StartedAt.Unix() > 0 && e.FinishedAt.Sub(e.StartedAt.Time) >= stableRun
}

func (e *containerExit) String() string {
	return fmt.Sprintf("container %s exited (%s)", e.container, e.cause())
}

// crashLoop returns the last exit of the first container that is in a crash loop now, or nil.
func crashLoop(pods []corev1.Pod) *containerExit {
	for _, pod := range active(pods) {
		for _, status := range containerStatuses(&pod) {
			exit := lastExit(&pod, status)
			if exit == nil || status.RestartCount < crashLoopRestarts {
				continue
			}
			isDown := waitingReason(status) == "CrashLoopBackOff" || !exit.previous && exit.ExitCode != 0
			if isDown && !exit.ranStably() {
				return exit
			}
		}
	}
	return nil
}

// restartResult reports a container that has exited and is not ready again yet.
func restartResult(pods []corev1.Pod) Result {
	for _, pod := range active(pods) {
		for _, status := range containerStatuses(&pod) {
			if exit := lastExit(&pod, status); exit != nil && !status.Ready && (exit.previous || exit.ExitCode != 0) {
				return waiting("%s, and is being restarted", exit)
			}
		}
	}
	return Result{}
}

// lastFailure returns the latest exit with an error among the pods' containers, or nil.
func lastFailure(pods []corev1.Pod) *containerExit {
	var last *containerExit
	for _, pod := range pods {
		for _, status := range containerStatuses(&pod) {
			exit := lastExit(&pod, status)
			if exit != nil && exit.ExitCode != 0 && (last == nil || exit.FinishedAt.After(last.FinishedAt.Time)) {
				last = exit
			}
		}
	}
	return last
}
