package access

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet/kubeconfig"
)

const (
	pollInterval = 250 * time.Millisecond
	// minTokenLifetime is the shortest that Kubernetes allows. A shorter access still ends on time, because the proxy
	// checks it.
	minTokenLifetime = 10 * time.Minute
)

// A Grant is an access that has been granted and tested.
type Grant struct {
	kubeconfig.Access
	// Name is that of the ClusterAccess.
	Name string
	// End is when the access expires, or when the token does if the hub limits tokens to a shorter time.
	End time.Time
}

// Request creates a ClusterAccess in the caller's name, and waits until it works. server is the hub's endpoint and
// CA, as the caller reaches it.
func Request(ctx context.Context, hub client.Client, server api.Cluster, spec v1alpha1.ClusterAccessSpec) (Grant, error) {
	var err error
	if spec.User, err = whoAmI(ctx, hub); err != nil {
		return Grant{}, err
	}
	a := &v1alpha1.ClusterAccess{ObjectMeta: metav1.ObjectMeta{GenerateName: spec.Cluster + "-"}, Spec: spec}
	if err := hub.Create(ctx, a); err != nil {
		return Grant{}, fmt.Errorf("cannot ask for the access: %w", err)
	}
	if err := retryUntilDone(ctx, func() error { return checkGranted(ctx, hub, a) }); err != nil {
		return Grant{}, err
	}

	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: a.Status.ServiceAccount.Namespace, Name: a.Status.ServiceAccount.Name}}
	seconds := int64(math.Ceil(max(spec.TTL.Duration, minTokenLifetime).Seconds()))
	token := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: &seconds}}
	if err := retryUntilDone(ctx, func() error { return hub.SubResource("token").Create(ctx, account, token) }); err != nil {
		return Grant{}, fmt.Errorf("cannot get a token for the ClusterAccess %s: %w", a.Name, err)
	}
	server.Server = strings.TrimSuffix(server.Server, "/") + Path(a)
	grant := Grant{Access: kubeconfig.Access{Cluster: server, User: api.AuthInfo{Token: token.Status.Token}}, Name: a.Name, End: a.Expiry()}
	if end := token.Status.ExpirationTimestamp.Time; end.Before(grant.End) {
		grant.End = end
	}
	if err := retryUntilDone(ctx, func() error { return grant.check(ctx, spec.Namespace) }); err != nil {
		return Grant{}, fmt.Errorf("the ClusterAccess %s is granted, but does not work: %w; see kubectl describe apiservice %s", a.Name, err, apiServiceName())
	}
	return grant, nil
}

func whoAmI(ctx context.Context, hub client.Client) (string, error) {
	var caller authenticationv1.SelfSubjectReview
	if err := hub.Create(ctx, &caller); err != nil {
		return "", fmt.Errorf("cannot ask the hub who you are: %w", err)
	}
	return caller.Status.UserInfo.Username, nil
}

func checkGranted(ctx context.Context, hub client.Reader, a *v1alpha1.ClusterAccess) error {
	switch err := hub.Get(ctx, client.ObjectKeyFromObject(a), a); {
	case apierrors.IsNotFound(err):
		return refuse("the ClusterAccess %s expired or was revoked before it could be used", a.Name)
	case apierrors.IsForbidden(err):
		return refuse("cannot read the ClusterAccess %s; ask for the verb get on clusteraccesses", a.Name)
	case err != nil:
		return err
	case a.Status.Phase == v1alpha1.AccessGranted:
		return nil
	case a.Status.Phase == v1alpha1.AccessRefused:
		return refuse("refused: %s", a.Status.Message)
	case a.Status.Phase == "":
		return fmt.Errorf("the ClusterAccess %s has no status yet; check the controller with flotilla doctor", a.Name)
	}
	return errors.New(a.Status.Message)
}

func (g Grant) check(ctx context.Context, namespace string) error {
	config, err := g.RESTConfig()
	if err != nil {
		return err
	}
	cluster, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	_, err = cluster.CoreV1().Namespaces().Get(ctx, namespace, metav1.GetOptions{})
	return err
}

// retryUntilDone repeats an attempt until it succeeds or is refused. If the context ends first, it returns the
// last error from before that.
func retryUntilDone(ctx context.Context, attempt func() error) error {
	var last error
	_ = wait.PollUntilContextCancel(ctx, pollInterval, true, func(context.Context) (bool, error) {
		if err := attempt(); err == nil || last == nil || ctx.Err() == nil {
			last = err
		}
		return last == nil || isRefusal(last), nil
	})
	return last
}
