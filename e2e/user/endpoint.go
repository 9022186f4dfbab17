package user

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// Kubeconfig returns the kubeconfig of one of the lab's API servers, alone.
func (u *User) Kubeconfig(server string) (*clientcmdapi.Config, error) {
	config, err := clientcmd.LoadFromFile(u.Lab.Kubeconfig())
	if err != nil {
		return nil, err
	}
	config.CurrentContext = server
	return config, clientcmdapi.MinifyConfig(config)
}

// StoreKubeconfig puts a kubeconfig in a Secret, new or not, for a join-cluster step.
func (u *User) StoreKubeconfig(ctx context.Context, name string, config *clientcmdapi.Config) error {
	data, err := clientcmd.Write(*config)
	if err != nil {
		return err
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: name}}
	_, err = controllerutil.CreateOrUpdate(ctx, u.Hub, secret, func() error {
		secret.Data = map[string][]byte{"kubeconfig": data}
		return nil
	})
	return err
}

// A LateName is a DNS name for a real API server, which resolves only after it is published.
type LateName struct{ host, address string }

// NewName returns a name for any address.
func NewName(host, address string) LateName { return LateName{host, address} }

// NewLateName points a kubeconfig at a name for its server's address. The lab's
// certificate covers those under lab.test.
func NewLateName(config *clientcmdapi.Config, host string) (LateName, error) {
	cluster := config.Clusters[config.CurrentContext]
	server, err := url.Parse(cluster.Server)
	if err != nil {
		return LateName{}, err
	}
	cluster.Server = "https://" + net.JoinHostPort(host, server.Port())
	return LateName{host: host, address: server.Hostname()}, nil
}

// Publish adds a name to the lab's DNS server, which may still answer "no such host" from its cache for a while.
func (u *User) Publish(name LateName) error {
	hosts, err := os.OpenFile(u.DNSHosts(), os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(hosts, name.address, name.host)
	return errors.Join(err, hosts.Close())
}

// A LateEndpoint forwards to a real API server, but only after it is opened, like a new load balancer.
type LateEndpoint struct{ address, server string }

// NewLateEndpoint points a kubeconfig at another port of its server's address.
func NewLateEndpoint(config *clientcmdapi.Config, port int) (LateEndpoint, error) {
	cluster := config.Clusters[config.CurrentContext]
	server, err := url.Parse(cluster.Server)
	if err != nil {
		return LateEndpoint{}, err
	}
	e := LateEndpoint{address: net.JoinHostPort(server.Hostname(), fmt.Sprint(port)), server: server.Host}
	cluster.Server = "https://" + e.address
	return e, nil
}

// Open passes connections on until the context ends.
func (e LateEndpoint) Open(ctx context.Context) error {
	listener, err := e.listen(ctx)
	if err != nil {
		return err
	}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go e.forward(ctx, near)
		}
	}()
	return nil
}

// Hang accepts connections and never answers them, until the context ends.
func (e LateEndpoint) Hang(ctx context.Context) error {
	// The kernel completes each handshake, and resets them all when the listener closes.
	_, err := e.listen(ctx)
	return err
}

// listen holds the port until the context ends. It waits for a port that was just closed,
// because a process that another test is starting has a copy of every socket until it execs.
func (e LateEndpoint) listen(ctx context.Context) (net.Listener, error) {
	var listener net.Listener
	inUse := func(err error) bool { return errors.Is(err, syscall.EADDRINUSE) }
	err := retry.OnError(wait.Backoff{Duration: 50 * time.Millisecond, Steps: 600}, inUse, func() (err error) {
		listener, err = net.Listen("tcp", e.address)
		return err
	})
	if err == nil {
		context.AfterFunc(ctx, func() { _ = listener.Close() })
	}
	return listener, err
}

func (e LateEndpoint) forward(ctx context.Context, near net.Conn) {
	far, err := net.Dial("tcp", e.server)
	if err != nil {
		_ = near.Close()
		return
	}
	hangUp := func() { _ = errors.Join(near.Close(), far.Close()) }
	defer context.AfterFunc(ctx, hangUp)()
	go func() {
		_, _ = io.Copy(far, near)
		hangUp()
	}()
	_, _ = io.Copy(near, far)
	hangUp()
}
