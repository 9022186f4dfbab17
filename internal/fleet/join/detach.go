package join

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/fleet/kubeconfig"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// A Detach removes a cluster from the hub. The controller cleans up in the cluster, so the caller needs no access to it.
type Detach struct {
	Hub  client.Client
	Name string
	// KeepSecrets leaves the copied Secrets in the cluster.
	KeepSecrets bool
	// Force detaches the cluster even if it is unreachable. It also leaves the copied Secrets.
	Force bool

	// Progress receives messages about what the detach is waiting for, and what may be left in the cluster.
	Progress func(message string)
}

// Run detaches the cluster, and waits until that has finished.
func (d Detach) Run(ctx context.Context) error {
	r := &v1alpha1.ClusterRegistration{}
	if err := d.Hub.Get(ctx, client.ObjectKey{Name: d.Name}, r); apierrors.IsNotFound(err) {
		return d.explainMissing(ctx)
	} else if err != nil {
		return fmt.Errorf("cannot read the ClusterRegistration: %w", err)
	}
	if err := checkOwner(ctx, r); err != nil {
		return err
	}
	usage, err := fleet.ReadUsage(ctx, d.Hub)
	if err != nil {
		return fmt.Errorf("cannot tell which Applications use the cluster: %w", err)
	}
	if users := usage.Users(d.Name, !d.Force); len(users) > 0 {
		return fmt.Errorf("%s has workloads of Application %s; delete each Application, or stop selecting the cluster in it and run flotilla prune APP --cluster %[1]s", d.Name, input.AbbreviateList(users))
	}

	before := r.DeepCopy()
	d.annotate(r)
	if err := d.Hub.Patch(ctx, r, client.MergeFrom(before)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("cannot detach the cluster: %w", err)
	}
	if err := remove(ctx, d.Hub, r, d.Progress); err != nil {
		return fmt.Errorf("%w; the detach continues in the background, and --force lets go of a cluster that no longer exists", err)
	}
	// Without working credentials, the controller could not remove the account.
	if account := r.Annotations[v1alpha1.AnnotationAccount]; account != "" && (d.Force || before.Status.ClusterUID == "") {
		d.Progress("if the cluster still has the hub's service account, run there: kubectl delete clusterrolebinding " + account)
	}
	return nil
}

// annotate records the kind of detach for the controller. Without the annotation, the controller does not
// wait for an unreachable cluster and removes no Secrets.
func (d Detach) annotate(r *v1alpha1.ClusterRegistration) {
	keeping := r.DeletionTimestamp != nil && r.Annotations[v1alpha1.AnnotationDetach] == v1alpha1.DetachKeepSecrets
	switch {
	case d.Force:
		delete(r.Annotations, v1alpha1.AnnotationDetach)
	case d.KeepSecrets || keeping:
		metav1.SetMetaDataAnnotation(&r.ObjectMeta, v1alpha1.AnnotationDetach, v1alpha1.DetachKeepSecrets)
	default:
		metav1.SetMetaDataAnnotation(&r.ObjectMeta, v1alpha1.AnnotationDetach, v1alpha1.DetachRemoveSecrets)
	}
}

// explainMissing returns the error for a name that has no ClusterRegistration.
func (d Detach) explainMissing(ctx context.Context) error {
	var secret corev1.Secret
	if d.Hub.Get(ctx, client.ObjectKey{Namespace: fleet.SecretNamespace, Name: d.Name}, &secret) == nil && secret.Labels[fleet.LabelCredentialType] != "" {
		return fmt.Errorf("%s was joined by KubeVela; run vela cluster detach %[1]s", d.Name)
	}
	return fmt.Errorf("%w %q", kubeconfig.ErrNoCluster, d.Name)
}

// checkOwner returns an error if the registration has an owner that would create it again.
func checkOwner(ctx context.Context, r *v1alpha1.ClusterRegistration) error {
	if r.IsVCluster() {
		return fmt.Errorf("%s is a vCluster, which is joined for as long as it exists; to delete it, delete its Application or VClusterEnvironment, with deletionPolicy: Orphan to keep it running", r.Name)
	}
	if apps := kubevela.AppliedBy(ctx, r); len(apps) > 0 && r.DeletionTimestamp == nil {
		return fmt.Errorf("%s was joined by the Application %s, which would join it again; remove the step that joins it, or delete that Application", r.Name, apps[0])
	}
	return nil
}

// remove deletes a registration, and waits until it no longer exists.
func remove(ctx context.Context, hub client.Client, r *v1alpha1.ClusterRegistration, progress func(string)) error {
	if err := hub.Delete(ctx, r, client.Preconditions{UID: &r.UID}); err != nil {
		return client.IgnoreNotFound(err)
	}
	var waitingFor string
	err := wait.PollUntilContextCancel(ctx, pollInterval, false, func(ctx context.Context) (bool, error) {
		var now v1alpha1.ClusterRegistration
		if err := hub.Get(ctx, client.ObjectKeyFromObject(r), &now); err != nil || now.UID != r.UID {
			return true, client.IgnoreNotFound(err)
		}
		if waitingFor = now.Status.AtProvider.Message; waitingFor != "" {
			progress(waitingFor)
		}
		return false, nil
	})
	if err != nil && ctx.Err() != nil {
		err = errors.New(cmp.Or(waitingFor, "the controller has not responded"))
	}
	if err != nil {
		return fmt.Errorf("the ClusterRegistration %s is still being deleted: %w", r.Name, err)
	}
	return nil
}
