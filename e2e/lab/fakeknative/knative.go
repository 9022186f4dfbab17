package fakeknative

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/e2e/lab/fakepods"
	"github.com/flotilla-oam/flotilla/e2e/lab/proxyfleet"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// Knative is the stand-in on all members.
type Knative struct {
	*Pods
	// Members has a client for each member, which goes through no proxy.
	Members []client.WithWatch
}

// Start plays Knative until the context ends, and calls fail if it cannot go on.
// Call it before proxyfleet.Register, because it changes the address that each member is registered with.
func Start(ctx context.Context, u *user.User, fail context.CancelCauseFunc) (*Knative, error) {
	k := &Knative{Pods: newPods()}
	for i := range u.Members {
		member := fmt.Sprint("member", i+1)
		kubeconfig, err := u.Kubeconfig(member)
		if err != nil {
			return nil, err
		}
		config, err := clientcmd.NewDefaultClientConfig(*kubeconfig, nil).ClientConfig()
		if err != nil {
			return nil, err
		}
		config.QPS = -1
		c, err := install(ctx, u, member, config)
		if err != nil {
			return nil, err
		}
		if err := k.serveInFrontOf(ctx, u, member, config, fakepods.Logs{Member: c}, fail); err != nil {
			return nil, err
		}
		k.Members = append(k.Members, c)
		go func() { fail(controller{c, map[types.UID]*servingv1.Service{}}.run(ctx)) }()
	}
	return k, nil
}

// WatchServices returns a stream of the Knative Services of a namespace. It goes through no proxy.
func (k *Knative) WatchServices(ctx context.Context, namespace string) proxyfleet.Stream {
	s := proxyfleet.NewStream()
	for _, member := range k.Members {
		s.Follow(ctx, member, &servingv1.ServiceList{}, client.InNamespace(namespace))
	}
	return s
}
