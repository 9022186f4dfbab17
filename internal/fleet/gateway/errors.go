package gateway

import (
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// A ForbiddenError describes a right that the caller is missing on a cluster. It does not wrap the API
// error, so that callers cannot confuse it with a missing right to read the Application.
type ForbiddenError struct {
	Message string
	// Right names only the right, which Message also does.
	Right string
}

func (r ForbiddenError) Error() string { return r.Message }

// IsForbiddenByHub reports whether the hub refused to forward a request, as opposed to the cluster refusing it.
func IsForbiddenByHub(err error) bool {
	var status *apierrors.StatusError
	return apierrors.IsForbidden(err) && errors.As(err, &status) && status.ErrStatus.Details != nil && status.ErrStatus.Details.Kind == "clustergateways"
}

// ExplainError adds the cluster's name and a suggested fix to the error of a request to that cluster.
func ExplainError(cluster string, err error) error {
	switch {
	case err == nil:
		return nil
	case IsForbiddenByHub(err):
		return ForbiddenError{
			Right:   fmt.Sprintf("get on clustergateways/proxy named %q, in the API group cluster.core.oam.dev", cluster),
			Message: fmt.Sprintf("you may not reach cluster %q through the hub; for one namespace of it, first run flotilla cluster kubeconfig %[1]s --role; for all of it, ask for the verb get on clustergateways/proxy of that name, in the API group cluster.core.oam.dev", cluster),
		}
	case apierrors.IsForbidden(err):
		return ForbiddenError{Message: fmt.Sprintf("cluster %q: %v; ask for that right there", cluster, err), Right: fmt.Sprintf("the right that cluster %q names: %v", cluster, err)}
	case apierrors.IsBadRequest(err) || apierrors.IsNotFound(err): // The cluster is reachable.
		return fmt.Errorf("cluster %q: %w", cluster, err)
	}
	return fmt.Errorf("cluster %q: %w; check its status with flotilla cluster list", cluster, err)
}
