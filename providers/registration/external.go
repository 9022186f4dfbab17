package registration

import (
	"context"
	"fmt"
	"time"

	"github.com/crossplane/crossplane-runtime/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/pkg/resource"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// external is crossplane-runtime's external client for one reconcile of one registration.
type external struct {
	hub client.Client
	// secrets is uncached, so that the controller keeps only the credentials that it is using in memory.
	secrets client.Reader
	config  *rest.Config
	proxies *gateway.Proxies
	now     time.Time

	// secret is the desired cluster Secret, as computed by Observe.
	secret *corev1.Secret
	// statusBefore is the status from before Observe changed it.
	statusBefore v1alpha1.ClusterRegistrationStatus
}

// Observe advances the join as far as it can without writing the cluster Secret.
//
// It reports that the Secret exists unless the registration is being deleted, so that Update does all the
// writing. If the process died during Create, crossplane-runtime would wait for a person to confirm
// whether anything had been created.
func (e *external) Observe(ctx context.Context, mg resource.Managed) (managed.ExternalObservation, error) {
	r := mg.(*v1alpha1.ClusterRegistration)
	existing := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: fleet.SecretNamespace, Name: r.Name}}
	if err := e.secrets.Get(ctx, client.ObjectKeyFromObject(existing), existing); client.IgnoreNotFound(err) != nil {
		return managed.ExternalObservation{}, fmt.Errorf("cannot read the cluster's Secret: %w", err)
	}
	if r.DeletionTimestamp != nil {
		e.secret = existing
		return managed.ExternalObservation{ResourceExists: isManaged(existing)}, nil
	}

	ref, source := r.Spec.ForProvider.KubeconfigSecretRef, &corev1.Secret{}
	if err := e.secrets.Get(ctx, types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}, source); client.IgnoreNotFound(err) != nil {
		return managed.ExternalObservation{}, fmt.Errorf("cannot read the kubeconfig: %w", err)
	}
	r.Status.DeepCopyInto(&e.statusBefore)
	if labels, err := clusterLabels(r.Spec.ForProvider); err == nil && isAsleep(r) {
		return e.observeAsleep(r, existing, labels), nil
	}
	at := &r.Status.AtProvider
	taken := existing.ResourceVersion != "" && !isManaged(existing)
	*at = startTry(*at, r.TryDigest(source.ResourceVersion, taken), e.now)
	if isManaged(existing) && r.Status.ClusterUID == "" && !r.IsVCluster() {
		e.refreshClusterUID(ctx, r, existing)
	}

	e.secret = existing
	if labels, err := clusterLabels(r.Spec.ForProvider); err == nil && isManaged(existing) {
		e.secret = withLabels(existing, labels) // Labels need not wait for new credentials.
	}
	if mayProbe(*at, e.now) {
		if problem := e.join(ctx, r, source); problem != nil {
			if isWaking(r) && problem.retry != failAtOnce {
				problem.retry = waitForever // Its API server may still be starting, and waking has its own limit.
			}
			*at = recordProblem(*at, problem, r.Spec.ForProvider, e.now)
			at.Message = withAdvice(*at, r.Name, isManaged(existing))
		}
	} else if at.Failed && isManaged(existing) {
		// Keep retrying a failed renewal, because nobody may be watching it and the old credentials will expire.
		e.join(ctx, r, source)
	}
	upToDate := equality.Semantic.DeepEqual(existing, e.secret)
	if upToDate {
		e.updateStatus(ctx, r)
	}
	return managed.ExternalObservation{ResourceExists: true, ResourceUpToDate: upToDate}, nil
}

// join puts working credentials in e.secret, or returns the problem that prevents it. Existing credentials
// stay until the new ones are known to work.
func (e *external) join(ctx context.Context, r *v1alpha1.ClusterRegistration, source *corev1.Secret) *joinProblem {
	ref, at := r.Spec.ForProvider.KubeconfigSecretRef, &r.Status.AtProvider
	if e.secret.ResourceVersion != "" && !isManaged(e.secret) {
		return problemAt(v1alpha1.StageCredentials, failAtOnce,
			"the name is taken by Secret %s/%s, which Flotilla did not create; choose another, or detach that cluster", e.secret.Namespace, r.Name)
	}
	labels, err := clusterLabels(r.Spec.ForProvider)
	if err != nil {
		return problemAt(v1alpha1.StageCredentials, failAtOnce, "%v", err)
	}
	if len(source.Data[ref.Key]) == 0 {
		return problemAt(v1alpha1.StageCredentials, waitForever, "waiting for the key %s of Secret %s/%s", ref.Key, ref.Namespace, ref.Name)
	}
	c, err := parseKubeconfig(source.Data[ref.Key])
	if err != nil {
		return problemAt(v1alpha1.StageCredentials, failAtOnce, "cannot use the kubeconfig in Secret %s/%s: %v", ref.Namespace, ref.Name, err)
	}
	at.Endpoint = c.endpoint.String()
	if c, err = e.withGatewayProxies(ctx, c); err != nil {
		return problemAt(v1alpha1.StageCredentials, waitForever, "%v", err)
	}
	if _, data := secretData(c); !equality.Semantic.DeepEqual(data, e.secret.Data) {
		info, problem := probe(ctx, c, r.Spec.ForProvider.Proxied)
		if problem != nil {
			return problem
		}
		if problem := e.checkCredentials(ctx, r, c); problem != nil {
			return problem
		}
		e.secret = withCredentials(withLabels(e.secret, labels), c, *info)
	}
	at.Stage, at.Failed, at.NextAttemptAt = v1alpha1.StageJoined, false, nil
	return nil
}

// Create is never called; see Observe.
func (e *external) Create(ctx context.Context, mg resource.Managed) (managed.ExternalCreation, error) {
	_, err := e.Update(ctx, mg)
	return managed.ExternalCreation{}, err
}

// Update writes the cluster Secret. It fails if the Secret has changed since Observe read it.
func (e *external) Update(ctx context.Context, mg resource.Managed) (managed.ExternalUpdate, error) {
	r := mg.(*v1alpha1.ClusterRegistration)
	var err error
	if e.secret.ResourceVersion == "" {
		err = e.hub.Create(ctx, e.secret)
	} else {
		err = e.hub.Update(ctx, e.secret)
	}
	if err != nil {
		r.Status = e.statusBefore // The status from Observe assumed that this write would succeed.
		return managed.ExternalUpdate{}, fmt.Errorf("cannot write the cluster's Secret: %w", err)
	}
	e.updateStatus(ctx, r)
	return managed.ExternalUpdate{}, nil
}

// Delete detaches the cluster once no Application uses it.
func (e *external) Delete(ctx context.Context, mg resource.Managed) error {
	r := mg.(*v1alpha1.ClusterRegistration)
	usage, err := fleet.ReadUsage(ctx, e.hub)
	if err != nil {
		return err
	}
	names := usage.Users(r.Name, true)
	if len(names) > 0 && gateway.Ping(ctx, e.config, r.Name) != nil {
		names = usage.Users(r.Name, false)
	}
	if len(names) > 0 && waitsForWorkloads(r, time.Now()) {
		r.Status.AtProvider.Message = "in use by Application " + input.AbbreviateList(names)
		return nil
	}
	if err := e.cleanUp(ctx, r); err != nil && waitsForCleanup(r) {
		r.Status.AtProvider.Message = "cannot clean up in the cluster: " + stableMessage(err)
		return nil
	} else if err != nil {
		log.FromContext(ctx).Info("Detaching a cluster without having cleaned up in it",
			"cluster", r.Name, "account", r.Annotations[v1alpha1.AnnotationAccount], "error", err.Error())
	}
	r.Status.AtProvider.Message = ""
	if err := e.hub.Delete(ctx, e.secret, client.Preconditions{UID: &e.secret.UID}); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("cannot delete the cluster's Secret: %w", err)
	}
	return nil
}
