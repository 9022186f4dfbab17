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

// A Detach takes a cluster out of the hub. The controller cleans up in the cluster, so it needs no access there.
type Detach struct {
	Hub  client.Client
	Name string
	// KeepSecrets leaves the copied Secrets in the cluster.
	KeepSecrets bool
	// Force lets go of a cluster that does not answer. It leaves the copied Secrets too.
	Force bool

	// Progress is told what is awaited, and what may be left.
	Progress func(message string)
}

// Run returns once the cluster has left.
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
		return fmt.Errorf("%s has workloads of Application %s; delete each Application, or have it select the cluster no longer and run flotilla prune APP --cluster %[1]s", d.Name, input.SomeNames(users))
	}

	before := r.DeepCopy()
	d.annotate(r)
	if err := d.Hub.Patch(ctx, r, client.MergeFrom(before)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("cannot detach the cluster: %w", err)
	}
	if err := remove(ctx, d.Hub, r, d.Progress); err != nil {
		return fmt.Errorf("%w; the detach goes on, and --force lets go of a cluster that is gone for good", err)
	}
	// With no credentials that work, the controller could remove nothing.
	if account := r.Annotations[v1alpha1.AnnotationAccount]; account != "" && (d.Force || before.Status.ClusterUID == "") {
		d.Progress("if the cluster still has the hub's service account, run there: kubectl delete clusterrolebinding " + account)
	}
	return nil
}

// annotate tells the controller what is asked for. With no annotation it waits for no cluster, and removes no Secret.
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

// explainMissing explains a name that no registration has.
func (d Detach) explainMissing(ctx context.Context) error {
	var secret corev1.Secret
	if d.Hub.Get(ctx, client.ObjectKey{Namespace: fleet.SecretNamespace, Name: d.Name}, &secret) == nil && secret.Labels[fleet.LabelCredentialType] != "" {
		return fmt.Errorf("%s was joined by KubeVela; run vela cluster detach %[1]s", d.Name)
	}
	return fmt.Errorf("%w %q", kubeconfig.ErrNoCluster, d.Name)
}

// checkOwner refuses a registration that its owner would make again.
func checkOwner(ctx context.Context, r *v1alpha1.ClusterRegistration) error {
	if r.OfVCluster() {
		return fmt.Errorf("%s is a vCluster, which is joined for as long as it exists; to delete it, delete its Application or VClusterEnvironment, with deletionPolicy: Orphan to keep it running", r.Name)
	}
	if apps := kubevela.AppliedBy(ctx, r); len(apps) > 0 && r.DeletionTimestamp == nil {
		return fmt.Errorf("%s was joined by the Application %s, which would join it again; remove the step that joins it, or delete that Application", r.Name, apps[0])
	}
	return nil
}

// remove deletes a registration, and waits until it has gone.
func remove(ctx context.Context, hub client.Client, r *v1alpha1.ClusterRegistration, progress func(string)) error {
	if err := hub.Delete(ctx, r, client.Preconditions{UID: &r.UID}); err != nil {
		return client.IgnoreNotFound(err)
	}
	var awaited string
	err := wait.PollUntilContextCancel(ctx, pollInterval, false, func(ctx context.Context) (bool, error) {
		var now v1alpha1.ClusterRegistration
		if err := hub.Get(ctx, client.ObjectKeyFromObject(r), &now); err != nil || now.UID != r.UID {
			return true, client.IgnoreNotFound(err)
		}
		if awaited = now.Status.AtProvider.Message; awaited != "" {
			progress(awaited)
		}
		return false, nil
	})
	if err != nil && ctx.Err() != nil {
		err = errors.New(cmp.Or(awaited, "the controller has not answered"))
	}
	if err != nil {
		return fmt.Errorf("the ClusterRegistration %s has not gone yet: %w", r.Name, err)
	}
	return nil
}
