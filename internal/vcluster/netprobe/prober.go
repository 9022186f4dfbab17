package netprobe

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

const (
	// interval is the time between two rounds of probes.
	interval = 20 * time.Second
	// settleTime gives a network plugin time to apply the policy to a new pod.
	settleTime = 5 * time.Second

	attempts       = 3
	attemptTimeout = 2 * time.Second
)

// Setup adds a runnable to the manager that keeps the report up to date while this controller is the leader.
func Setup(mgr ctrl.Manager, namespace string) error {
	pod, err := os.Hostname()
	if err != nil {
		return err
	}
	p := prober{reader: mgr.GetAPIReader(), writer: mgr.GetClient(), namespace: namespace, pod: pod, reachable: isReachable}
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			if err := p.round(ctx, time.Now()); err != nil && ctx.Err() == nil {
				mgr.GetLogger().Error(err, "Cannot report on the hub's network")
			}
		}, interval)
		return nil
	}))
}

type prober struct {
	// reader is uncached, so that the controller does not keep pods in memory.
	reader client.Reader
	writer client.Writer
	// namespace and pod identify the controller's own pod.
	namespace, pod string
	reachable      func(ctx context.Context, network, address string) bool
}

// round probes every probe pod, and writes the report if it has changed.
func (p prober) round(ctx context.Context, now time.Time) error {
	var pods corev1.PodList
	if err := p.reader.List(ctx, &pods, client.InNamespace(p.namespace)); err != nil {
		return err
	}
	own := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Name == p.pod })
	report := Report{}
	for _, pod := range pods.Items {
		if own >= 0 && IsTarget(pod, now) {
			report = append(report, p.probe(ctx, pods.Items[own].Spec.NodeName, pod))
		}
	}
	if ctx.Err() != nil { // Cancelled probes would look like blocked ports.
		return ctx.Err()
	}

	stored := &corev1.ConfigMap{}
	if err := p.reader.Get(ctx, client.ObjectKey{Namespace: p.namespace, Name: ConfigMap}, stored); err != nil {
		return err
	}
	if slices.Equal(report, ReportIn(stored)) {
		return nil
	}
	text, err := json.Marshal(report)
	if err != nil {
		return err
	}
	before := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: p.namespace, Name: ConfigMap}}
	after := before.DeepCopy()
	after.Data = map[string]string{reportKey: string(text)}
	if err := p.writer.Patch(ctx, after, client.MergeFrom(before)); err != nil {
		return fmt.Errorf("cannot write the ConfigMap %s: %w", ConfigMap, err)
	}
	return nil
}

// IsTarget reports whether a pod is a probe pod that is ready to be probed.
func IsTarget(pod corev1.Pod, now time.Time) bool {
	return pod.Labels[LabelName] == Name && pod.DeletionTimestamp == nil && pod.Status.PodIP != "" &&
		slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue && now.Sub(c.LastTransitionTime.Time) >= settleTime
		})
}

func (p prober) probe(ctx context.Context, from string, pod corev1.Pod) Result {
	r := Result{Pod: pod.Name, From: from, To: pod.Spec.NodeName}
	var calls sync.WaitGroup
	try := func(answered *bool, network string, port int) {
		calls.Go(func() {
			for i := 0; i < attempts && !*answered; i++ {
				*answered = p.reachable(ctx, network, net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(port)))
			}
		})
	}
	try(&r.DNSOverUDP, "udp", DNSPort)
	try(&r.DNSOverTCP, "tcp", DNSPort)
	try(&r.Allowed, "tcp", AllowedPort)
	try(&r.Denied, "tcp", DeniedPort)
	calls.Wait()
	return r
}

func isReachable(ctx context.Context, network, address string) bool {
	deadline := time.Now().Add(attemptTimeout)
	conn, err := (&net.Dialer{Deadline: deadline}).DialContext(ctx, network, address)
	if err != nil {
		return false
	}
	defer func() { _ = conn.Close() }()
	if err := conn.SetDeadline(deadline); err != nil {
		return false
	}
	if network == "udp" {
		if _, err := io.WriteString(conn, question); err != nil {
			return false
		}
	}
	got := make([]byte, len(answer))
	_, err = io.ReadFull(conn, got)
	return err == nil && string(got) == answer
}
