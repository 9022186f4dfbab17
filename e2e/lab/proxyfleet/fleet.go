// Package proxyfleet simulates many clusters with the few members of a hub-only lab, and follows rollouts to them.
// Each cluster is a loopback proxy to a member's API server, so objects are named after their cluster to keep them
// apart.
package proxyfleet

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/oam-dev/kubevela/pkg/oam"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
)

// Definition is the component type fleet-config, which needs no pods: its ConfigMap is healthy as soon as it is
// applied, except on the cluster in brokenOn. With byEnding, one built-in deploy step can give clusters different
// values, chosen by the end of their names.
const Definition = `apiVersion: core.oam.dev/v1beta1
kind: ComponentDefinition
metadata: {name: fleet-config, namespace: vela-system}
spec:
  workload: {type: autodetects.core.oam.dev}
  status:
    healthPolicy: |
      isHealth: context.output.data.broken == "false"
  schematic:
    cue:
      template: |
        output: {
          apiVersion: "v1"
          kind:       "ConfigMap"
          metadata: name: "\(context.name)-\(context.cluster)"
          data: {
            for key, value in parameter.data {(key): value}
            for ending, value in parameter.byEnding if context.cluster =~ "\(ending)$" {override: value}
            broken: "\(context.cluster == parameter.brokenOn)"
          }
        }
        parameter: {
          data: [string]: string
          byEnding: [string]: string
          brokenOn: *"none" | string
        }
`

// A Cluster is a registered cluster that shares a member's API server.
type Cluster struct {
	Name, Set string
	// Member is the member whose API server stores this cluster's objects.
	Member string
	*Proxy
}

// ObjectKey returns the key in Objects of a component's ConfigMap on this cluster.
func (c Cluster) ObjectKey(component string) string {
	return c.Member + "/" + component + "-" + c.Name
}

// A Fleet is a list of clusters, in the order in which they were registered.
type Fleet []Cluster

// In returns the clusters of a set.
func (f Fleet) In(set string) Fleet {
	var members Fleet
	for _, c := range f {
		if c.Set == set {
			members = append(members, c)
		}
	}
	return members
}

// Register defines the component type fleet-config, and registers the clusters c01, c02 and so on, each in the set at
// its position in the list. They are reachable until the context ends.
func Register(ctx context.Context, u *user.User, sets []string) (Fleet, error) {
	if !u.HubOnly || u.Members == 0 {
		return nil, errors.New("a fleet needs a hub-only lab with a member")
	}
	if _, err := u.RunOn(ctx, Definition, "kubectl", "apply"); err != nil {
		return nil, err
	}
	return Fleet{}.Grow(ctx, u, sets)
}

// Grow returns the fleet with one more cluster for each of the given sets.
func (f Fleet) Grow(ctx context.Context, u *user.User, sets []string) (Fleet, error) {
	for _, set := range sets {
		c := Cluster{Name: fmt.Sprintf("c%02d", len(f)+1), Set: set, Member: member(len(f) % u.Members)}
		if err := c.register(ctx, u.Hub); err != nil {
			return nil, fmt.Errorf("cannot register %s: %w", c.Name, err)
		}
		f = append(f, c)
	}
	for _, c := range f[len(f)-len(sets):] {
		if err := user.Await(ctx, time.Minute, func() error { return gateway.Ping(ctx, u.Config, c.Name) }); err != nil {
			return nil, fmt.Errorf("%s does not answer: %w", c.Name, err)
		}
	}
	return f, nil
}

func member(index int) string { return fmt.Sprint("member", index+1) }

// register copies the Secret that vela cluster join made for the member.
func (c *Cluster) register(ctx context.Context, hub client.Client) error {
	var secret corev1.Secret
	if err := hub.Get(ctx, types.NamespacedName{Namespace: fleet.SecretNamespace, Name: c.Member}, &secret); err != nil {
		return err
	}
	server, err := url.Parse(string(secret.Data["endpoint"]))
	if err != nil {
		return err
	}
	if c.Proxy, err = OpenProxy(ctx, server.Host); err != nil {
		return err
	}
	secret.ObjectMeta = metav1.ObjectMeta{Namespace: secret.Namespace, Name: c.Name, Labels: secret.Labels, Annotations: secret.Annotations}
	secret.Labels[v1alpha1.LabelClusterSet] = c.Set
	secret.Data["endpoint"] = []byte(c.URL())
	return hub.Create(ctx, &secret)
}

// Objects returns the ConfigMaps that Applications have put in a namespace of the
// members, by MEMBER/NAME. It goes through no proxy.
func Objects(ctx context.Context, u *user.User, namespace string) (map[string]corev1.ConfigMap, error) {
	objects := map[string]corev1.ConfigMap{}
	for i := range u.Members {
		server, err := gateway.Client(u.Config, member(i))
		if err != nil {
			return nil, err
		}
		list, err := server.CoreV1().ConfigMaps(namespace).List(ctx, metav1.ListOptions{LabelSelector: oam.LabelAppName})
		if err != nil {
			return nil, err
		}
		for _, object := range list.Items {
			objects[member(i)+"/"+object.Name] = object
		}
	}
	return objects, nil
}

// WatchObjects adds the ConfigMaps of Objects to a stream.
func WatchObjects(ctx context.Context, u *user.User, namespace string, s Stream) error {
	for i := range u.Members {
		config := gateway.Config(u.Config, member(i))
		config.Timeout = 0 // It would end the watch.
		server, err := client.NewWithWatch(config, client.Options{})
		if err != nil {
			return err
		}
		if err := s.Watch(ctx, server, &corev1.ConfigMapList{}, client.InNamespace(namespace), client.HasLabels{oam.LabelAppName}); err != nil {
			return err
		}
	}
	return nil
}
