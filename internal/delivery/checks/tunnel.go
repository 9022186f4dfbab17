package checks

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/httpstream"

	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
)

// maxHeaderBytes limits what a workload may send before its body.
const maxHeaderBytes = 1 << 20

// A tunnel calls a Service by forwarding a port of one of its pods. It is for the paths that the
// proxy cannot deliver. It stays connected while that pod is ready, because connecting is costly.
type tunnel struct {
	cluster *Cluster
	// portNames has the name of each Service port that was called. Endpoints list ports by name.
	portNames map[Endpoint]string

	// connection leads to pod. It is nil while there is none.
	connection httpstream.Connection
	pod        types.NamespacedName
	requests   int
}

// A backend is a port of a ready pod.
type backend struct {
	pod  types.NamespacedName
	port int32
}

// get is like Cluster.Get, for a Service and a port number.
func (t *tunnel) get(ctx context.Context, to Endpoint, target *url.URL, header http.Header, limit int64) (Response, error) {
	backends, err := t.backends(ctx, to)
	if err != nil {
		return Response{}, t.cluster.explain(err)
	} else if len(backends) == 0 {
		return Response{}, fmt.Errorf("%s %w", to, errNoPod)
	}
	i := slices.IndexFunc(backends, func(b backend) bool { return b.pod == t.pod })
	if i < 0 || !t.isOpen() {
		i = rand.IntN(len(backends))
		if err := t.open(ctx, backends[i].pod); err != nil {
			return Response{}, t.cluster.explain(err)
		}
	}
	request := newRequest(ctx, target, header)
	request.Host, request.Close = to.Name+"."+to.Namespace+".svc", true
	response, err := t.exchange(ctx, backends[i].port, request, limit)
	if err == nil {
		return response, nil
	}
	t.close()
	switch {
	case ctx.Err() != nil:
		return Response{}, fmt.Errorf("%s %w", to, errNoAnswer)
	case errors.Is(err, errRefused):
		return Response{}, fmt.Errorf("%s %w", to, errRefused)
	}
	return Response{}, notHTTP(to) // The error may quote what the workload sent.
}

// backends returns the ready pods that the API server's proxy would choose from.
func (t *tunnel) backends(ctx context.Context, to Endpoint) ([]backend, error) {
	name, err := t.portName(ctx, to)
	if err != nil {
		return nil, err
	}
	endpoints, err := t.cluster.Typed().CoreV1().Endpoints(to.Namespace).Get(ctx, to.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	var backends []backend
	for _, subset := range endpoints.Subsets {
		i := slices.IndexFunc(subset.Ports, func(p corev1.EndpointPort) bool { return p.Name == name })
		for _, address := range subset.Addresses {
			if ref := address.TargetRef; i >= 0 && ref != nil && ref.Kind == "Pod" && ref.Namespace == to.Namespace {
				backends = append(backends, backend{types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}, subset.Ports[i].Port})
			}
		}
	}
	return backends, nil
}

func (t *tunnel) portName(ctx context.Context, to Endpoint) (string, error) {
	if name, known := t.portNames[to]; known {
		return name, nil
	}
	service, err := t.cluster.Typed().CoreV1().Services(to.Namespace).Get(ctx, to.Name, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	for _, port := range service.Spec.Ports {
		if strconv.Itoa(int(port.Port)) == to.Port {
			t.portNames[to] = port.Name
			return port.Name, nil
		}
	}
	return "", noSuchPort(to)
}

func (t *tunnel) open(ctx context.Context, pod types.NamespacedName) error {
	t.close()
	if err := (Endpoint{Resource: "pods", Namespace: pod.Namespace, Name: pod.Name, Port: "0"}).validate(); err != nil {
		return err
	}
	address := t.cluster.url("/api/v1/namespaces/" + pod.Namespace + "/pods/" + pod.Name + "/portforward")
	connection, err := gateway.DialPortForward(ctx, t.cluster.config, address)
	if err == nil {
		t.connection, t.pod = connection, pod
	}
	return err
}

func (t *tunnel) isOpen() bool {
	if t.connection == nil {
		return false
	}
	select {
	case <-t.connection.CloseChan():
		return false
	default:
		return true
	}
}

func (t *tunnel) close() {
	if t.connection != nil {
		_ = t.connection.Close() // Nothing more can be done with a connection that fails to close.
		t.connection = nil
	}
}

// exchange sends one request to a port of the pod. Kubernetes needs a stream for errors beside the one for data.
func (t *tunnel) exchange(ctx context.Context, port int32, request *http.Request, limit int64) (Response, error) {
	connection := t.connection
	defer context.AfterFunc(ctx, func() { _ = connection.Close() })()
	t.requests++
	var streams []httpstream.Stream
	defer func() {
		for _, stream := range streams {
			_ = stream.Reset() // This discards the rest of a long body.
		}
		connection.RemoveStreams(streams...)
	}()
	for _, kind := range []string{corev1.StreamTypeError, corev1.StreamTypeData} {
		header := http.Header{}
		header.Set(corev1.StreamType, kind)
		header.Set(corev1.PortHeader, strconv.Itoa(int(port)))
		header.Set(corev1.PortForwardRequestIDHeader, strconv.Itoa(t.requests))
		stream, err := connection.CreateStream(header)
		if err != nil {
			return Response{}, err
		}
		streams = append(streams, stream)
	}
	failures, data := streams[0], streams[1]
	failure := make(chan string, 1)
	go func() {
		text, _ := io.ReadAll(io.LimitReader(failures, maxErrorBytes))
		if failure <- string(text); len(text) > 0 {
			_ = data.Reset()
		}
	}()

	_ = request.Write(data) // If this fails, then so does reading, and the other stream says why.
	answer := bufio.NewReader(io.LimitReader(data, maxHeaderBytes+2*limit))
	response, err := http.ReadResponse(answer, request) //nolint:bodyclose // Closing it would read the whole body.
	for err == nil && response.StatusCode < http.StatusOK {
		response, err = http.ReadResponse(answer, request) //nolint:bodyclose // As above.
	}
	if err == nil {
		return readResponse(response, limit)
	}
	_ = data.Reset() // The kubelet ends the error stream only after this one.
	if strings.Contains(<-failure, "connection refused") {
		return Response{}, errRefused
	}
	return Response{}, err
}
