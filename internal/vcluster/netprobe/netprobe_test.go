package netprobe

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

func closeAtEnd(t *testing.T, c io.Closer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
}

func TestOnlyAProbesReplyCountsAsReachable(t *testing.T) {
	packets, err := net.ListenPacket("udp", "127.0.0.1:0")
	closeAtEnd(t, packets, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	closeAtEnd(t, listener, err)
	go func() { _ = answerPackets(packets) }()
	go func() { _ = answerConnections(listener) }()
	for _, address := range []net.Addr{packets.LocalAddr(), listener.Addr()} {
		if !isReachable(t.Context(), address.Network(), address.String()) {
			t.Errorf("no answer over %s", address.Network())
		}
	}

	// Like a service mesh's proxy, this server accepts the connection and sends nothing.
	stranger := httptest.NewServer(http.NotFoundHandler())
	defer stranger.Close()
	if isReachable(t.Context(), "tcp", stranger.Listener.Addr().String()) {
		t.Error("a connection that was only accepted counts as an answer")
	}
}

func TestARoundWritesOnlyAChangedReport(t *testing.T) {
	const namespace = "flotilla-system"
	now := time.Now()
	pod := func(name, app, node, address string, readyFor time.Duration) *corev1.Pod {
		ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(now.Add(-readyFor))}
		return &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{LabelName: app}},
			Spec:       corev1.PodSpec{NodeName: node},
			Status:     corev1.PodStatus{PodIP: address, Conditions: []corev1.PodCondition{ready}},
		}
	}
	stored := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: ConfigMap}, Data: map[string]string{"parameters": "{}"}}
	hub := fake.NewClientBuilder().WithObjects(stored,
		pod("leader", "flotilla", "a", "127.0.0.1", time.Hour), pod("near", Name, "a", "127.0.0.2", time.Hour),
		pod("remote", Name, "b", "::1", time.Hour), pod("young", Name, "b", "127.0.0.4", 0),
	).Build()
	closed := map[string]bool{"tcp 127.0.0.2:1055": true, "tcp [::1]:1055": true}
	p := prober{reader: hub, writer: hub, namespace: namespace, pod: "leader", reachable: func(_ context.Context, network, address string) bool {
		return !closed[network+" "+address]
	}}
	round := func() (Report, string) {
		t.Helper()
		if err := p.round(t.Context(), now); err != nil {
			t.Fatal(err)
		}
		if err := hub.Get(t.Context(), client.ObjectKeyFromObject(stored), stored); err != nil || stored.Data["parameters"] != "{}" {
			t.Fatalf("the addon's part is now %q: %v", stored.Data["parameters"], err)
		}
		return ReportIn(stored), stored.ResourceVersion
	}

	got, version := round()
	want := Report{
		{Pod: "near", From: "a", To: "a", DNSOverUDP: true, DNSOverTCP: true, Allowed: true},
		{Pod: "remote", From: "a", To: "b", DNSOverUDP: true, DNSOverTCP: true, Allowed: true},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
	if _, again := round(); again != version {
		t.Error("the same report was written again")
	}

	closed["udp [::1]:1053"] = true
	got, _ = round()
	result, blocked := got.BlockedDNS()
	if want := "port 1053 (UDP), which a vCluster's DNS uses, is blocked between the nodes a and b"; !blocked || result.DescribeDNS() != want {
		t.Errorf("want %q, got %+v", want, got)
	}
}
