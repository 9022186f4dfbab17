package kubeconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// ErrNoCluster is returned if no cluster has the given name.
var ErrNoCluster = errors.New("there is no cluster")

// Found is a cluster's own credentials.
type Found struct {
	Access
	// Caveat is a warning that is set if the credentials are not known to work.
	Caveat string
}

// Find returns the credentials that KubeVela uses for a cluster. If there are none yet, or the caller may
// not read them, it returns those in the kubeconfig that the cluster's registration refers to.
func Find(ctx context.Context, hub client.Reader, name string) (Found, error) {
	var secret corev1.Secret
	var rights []string
	key := client.ObjectKey{Namespace: fleet.SecretNamespace, Name: name}
	switch err := hub.Get(ctx, key, &secret); {
	case apierrors.IsForbidden(err):
		rights = append(rights, describe(key))
	case client.IgnoreNotFound(err) != nil:
		return Found{}, fmt.Errorf("cannot read %s: %w", describe(key), err)
	case secret.Labels[fleet.LabelCredentialType] != "":
		access, err := FromClusterSecret(secret.Data)
		if err != nil {
			return Found{}, fmt.Errorf("cannot use %s: %w; use --via-hub", describe(key), err)
		}
		return Found{Access: access}, nil
	}

	from, err := findOrigin(ctx, hub, name)
	if errors.Is(err, ErrNoCluster) && len(rights) > 0 {
		return Found{}, forbiddenError(name, rights)
	} else if err != nil {
		return Found{}, err
	}
	switch err := hub.Get(ctx, from.secret, &secret); {
	case apierrors.IsForbidden(err) && from.guessed:
		return Found{}, forbiddenError(name, append(rights, describe(from.secret)+" (if it is a vCluster)"))
	case apierrors.IsForbidden(err):
		return Found{}, forbiddenError(name, append(rights, describe(from.secret)))
	case apierrors.IsNotFound(err) && !from.guessed && (from.caveat != "" || len(rights) == 0):
		return Found{}, fmt.Errorf("cluster %q has no kubeconfig yet, because %s does not exist; follow it with flotilla cluster list", name, describe(from.secret))
	case apierrors.IsNotFound(err) && len(rights) > 0:
		return Found{}, forbiddenError(name, rights)
	case apierrors.IsNotFound(err):
		return Found{}, fmt.Errorf("%w %q", ErrNoCluster, name)
	case err != nil:
		return Found{}, fmt.Errorf("cannot read %s: %w", describe(from.secret), err)
	}
	access, err := fromStored(secret.Data[from.key])
	if err != nil {
		return Found{}, fmt.Errorf("cannot use the key %s of %s: %w", from.key, describe(from.secret), err)
	}
	return Found{access, from.caveat}, nil
}

// An origin is the location of the kubeconfig that a cluster is joined with.
type origin struct {
	secret  client.ObjectKey
	key     string
	guessed bool
	caveat  string
}

func findOrigin(ctx context.Context, hub client.Reader, name string) (origin, error) {
	var r v1alpha1.ClusterRegistration
	switch err := hub.Get(ctx, client.ObjectKey{Name: name}, &r); {
	case apierrors.IsForbidden(err):
		// A vCluster's Secret has a fixed name, so the right to read that one Secret is enough.
		return origin{secret: client.ObjectKey{Namespace: v1alpha1.HostNamespace(name), Name: "vc-" + name}, key: "config", guessed: true}, nil
	case apierrors.IsNotFound(err):
		return origin{}, fmt.Errorf("%w %q", ErrNoCluster, name)
	case err != nil:
		return origin{}, fmt.Errorf("cannot read the ClusterRegistration: %w", err)
	}
	ref := r.Spec.ForProvider.KubeconfigSecretRef
	from := origin{secret: client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, key: ref.Key}
	if at := r.Status.AtProvider; at.Stage != v1alpha1.StageJoined {
		from.caveat = fmt.Sprintf("This kubeconfig has not joined %s: %s.", name, cmp.Or(at.Message, "the join has yet to start"))
	}
	return from, nil
}

func describe(secret client.ObjectKey) string {
	return fmt.Sprintf("the Secret %q in namespace %q", secret.Name, secret.Namespace)
}

func forbiddenError(name string, secrets []string) error {
	return fmt.Errorf("you may not read the kubeconfig of cluster %q; ask for the verb get on %s", name, strings.Join(secrets, ", or on "))
}
