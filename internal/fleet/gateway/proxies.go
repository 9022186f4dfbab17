package gateway

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/fleet"
)

const (
	// containerSuffix ends the name of the gateway's container in KubeVela's chart.
	containerSuffix = "-cluster-gateway"
	// proxiesLifetime is how long the variables are cached. A join needs them four times a second.
	proxiesLifetime = 10 * time.Second
)

// Proxies reads the gateway's proxy settings. It reads the gateway's pod rather than its Deployment,
// because platforms such as AKS add the variables to each pod.
type Proxies struct {
	// Hub should be uncached.
	Hub client.Reader

	mu     sync.Mutex
	config *httpproxy.Config
	readAt time.Time
}

// Read returns the gateway's proxy variables, or nil if no pod of the hub runs the gateway.
func (p *Proxies) Read(ctx context.Context) (*httpproxy.Config, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.readAt) >= proxiesLifetime {
		config, err := readProxies(ctx, p.Hub)
		if err != nil {
			return nil, fmt.Errorf("cannot read the proxy variables of KubeVela's gateway: %w", err)
		}
		p.config, p.readAt = config, time.Now()
	}
	return p.config, nil
}

func readProxies(ctx context.Context, hub client.Reader) (*httpproxy.Config, error) {
	var pods corev1.PodList
	if err := hub.List(ctx, &pods, client.InNamespace(fleet.SecretNamespace)); err != nil {
		return nil, err
	}
	for _, pod := range pods.Items {
		for _, container := range pod.Spec.Containers {
			if strings.HasSuffix(container.Name, containerSuffix) && pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil {
				env, err := containerEnv(ctx, hub, container)
				return &httpproxy.Config{HTTPSProxy: cmp.Or(env["HTTPS_PROXY"], env["https_proxy"]), NoProxy: cmp.Or(env["NO_PROXY"], env["no_proxy"])}, err
			}
		}
	}
	return nil, nil
}

// containerEnv returns a container's environment variables, including those from ConfigMaps and Secrets.
func containerEnv(ctx context.Context, hub client.Reader, container corev1.Container) (map[string]string, error) {
	env := map[string]string{}
	for _, source := range container.EnvFrom {
		var data map[string]string
		var err error
		if ref := source.ConfigMapRef; ref != nil {
			data, err = configMapData(ctx, hub, ref.Name)
		} else if ref := source.SecretRef; ref != nil {
			data, err = secretData(ctx, hub, ref.Name)
		}
		if err != nil {
			return nil, err
		}
		for name, value := range data {
			env[source.Prefix+name] = value
		}
	}
	for _, variable := range container.Env {
		var data map[string]string
		var err error
		switch from := variable.ValueFrom; {
		case from == nil:
			env[variable.Name] = variable.Value
		case from.ConfigMapKeyRef != nil:
			data, err = configMapData(ctx, hub, from.ConfigMapKeyRef.Name)
			env[variable.Name] = data[from.ConfigMapKeyRef.Key]
		case from.SecretKeyRef != nil:
			data, err = secretData(ctx, hub, from.SecretKeyRef.Name)
			env[variable.Name] = data[from.SecretKeyRef.Key]
		}
		if err != nil {
			return nil, err
		}
	}
	return env, nil
}

// configMapData returns no data for a missing ConfigMap. The pod is running, so the reference must be optional.
func configMapData(ctx context.Context, hub client.Reader, name string) (map[string]string, error) {
	var configMap corev1.ConfigMap
	err := hub.Get(ctx, client.ObjectKey{Namespace: fleet.SecretNamespace, Name: name}, &configMap)
	return configMap.Data, client.IgnoreNotFound(err)
}

func secretData(ctx context.Context, hub client.Reader, name string) (map[string]string, error) {
	var secret corev1.Secret
	err := hub.Get(ctx, client.ObjectKey{Namespace: fleet.SecretNamespace, Name: name}, &secret)
	data := map[string]string{}
	for key, value := range secret.Data {
		data[key] = string(value)
	}
	return data, client.IgnoreNotFound(err)
}
