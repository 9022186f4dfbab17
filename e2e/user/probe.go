package user

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

const probePort = 8080

// ErrBlocked means that a Probe's connection was refused or timed out. A name that does not resolve is a different
// error.
var ErrBlocked = errors.New("blocked")

// A Probe is a pod that answers HTTP with its name, and calls other addresses on request. Requests come from the node,
// which no NetworkPolicy blocks.
type Probe struct {
	// PodAddress and ServiceAddress are each a host and a port.
	PodAddress, ServiceAddress string
}

// StartProbe makes a pod with the label app=NAME, and a Service of that name with
// port 80. It returns once both answer, and the firewall, if it is on, knows the pod.
func (u *User) StartProbe(ctx context.Context, cluster, namespace, name string) (Probe, error) {
	var c client.Client = u.Hub
	if cluster != fleet.Hub {
		var err error
		if c, err = u.Cluster(cluster); err != nil {
			return Probe{}, err
		}
	}
	pod, service := u.probeObjects(namespace, name)
	var p Probe
	err := Await(ctx, networkLimit, func() error {
		for _, object := range []client.Object{pod.DeepCopy(), service.DeepCopy()} {
			// A new namespace takes no pod until it has its service account.
			if err := client.IgnoreAlreadyExists(c.Create(ctx, object)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return p, err
	}
	err = Await(ctx, networkLimit, func() error {
		key := client.ObjectKeyFromObject(pod)
		if err := errors.Join(c.Get(ctx, key, pod), c.Get(ctx, key, service)); err != nil {
			return err
		}
		if pod.Status.PodIP == "" {
			return fmt.Errorf("the pod %s on %s has no address: %+v", key, cluster, pod.Status)
		}
		p = Probe{net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(probePort)), net.JoinHostPort(service.Spec.ClusterIP, "80")}
		if _, err := get(ctx, "http://"+p.ServiceAddress); err != nil || u.Held(lab.Firewall) {
			return err
		}
		return u.firewallHas(ctx, "-s "+pod.Status.PodIP+"/32")
	})
	return p, err
}

func (u *User) probeObjects(namespace, name string) (*corev1.Pod, *corev1.Service) {
	labels := map[string]string{"app": name}
	meta := metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: labels}
	pod := &corev1.Pod{ObjectMeta: *meta.DeepCopy(), Spec: corev1.PodSpec{
		TerminationGracePeriodSeconds: new(int64(1)),
		Containers: []corev1.Container{{
			Name: "probe", Image: u.WithRegistryHost(lab.RegistryHost + "/storefront:1.0"),
			Env: []corev1.EnvVar{{Name: "GREETING", Value: name}, {Name: "PORT", Value: strconv.Itoa(probePort)}},
		}},
	}}
	return pod, &corev1.Service{ObjectMeta: *meta.DeepCopy(), Spec: corev1.ServiceSpec{
		Selector: labels, Ports: []corev1.ServicePort{{Port: 80, TargetPort: intstr.FromInt32(probePort)}},
	}}
}

// Dial has the pod open a TCP connection to a host and port.
func (p Probe) Dial(ctx context.Context, address string) error {
	_, err := get(ctx, "http://"+p.PodAddress+"/dial?address="+url.QueryEscape(address))
	return err
}

// Fetch has the pod fetch a URL, and returns the answer.
func (p Probe) Fetch(ctx context.Context, target string) (string, error) {
	return get(ctx, "http://"+p.PodAddress+"/fetch?url="+url.QueryEscape(target))
}

// get asks a probe's pod, which answers 504 for a connection that it could not make.
func get(ctx context.Context, target string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, coldStart)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	if err != nil {
		return "", err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	answer := strings.TrimSpace(string(body))
	switch response.StatusCode {
	case http.StatusOK:
		return answer, err
	case http.StatusGatewayTimeout:
		return "", fmt.Errorf("%w: %s", ErrBlocked, answer)
	default:
		return "", fmt.Errorf("the probe failed: %s", answer)
	}
}
