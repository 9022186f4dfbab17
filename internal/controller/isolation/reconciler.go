package isolation

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const (
	reasonInvalid, reasonRestricted, reasonFailed = "InvalidIsolation", "NetworkPoliciesRestricted", "IsolationFailed"

	// warnInterval is how often a warning is repeated, so that its Event does not expire.
	warnInterval = 30 * time.Minute
)

// A reconciler manages the NetworkPolicies of one namespace. It reads them from the API server and not from a
// cache, because a plan that is made from stale policies could interrupt traffic.
type reconciler struct {
	writer    client.Writer
	live      client.Reader
	events    record.EventRecorder
	hubRanges *rangeTracker
	// namespace is the one that the controller runs in.
	namespace string
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	namespace := &corev1.Namespace{}
	if err := r.live.Get(ctx, req.NamespacedName, namespace); err != nil || namespace.DeletionTimestamp != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	var existing networkingv1.NetworkPolicyList
	if err := r.live.List(ctx, &existing, client.InNamespace(namespace.Name)); err != nil {
		return ctrl.Result{}, err
	}
	if namespace.Labels[v1alpha1.LabelIsolated] != "true" {
		return ctrl.Result{}, r.remove(ctx, namespace, existing.Items)
	}
	return r.isolate(ctx, namespace, existing.Items)
}

func (r *reconciler) isolate(ctx context.Context, namespace *corev1.Namespace, existing []policy) (ctrl.Result, error) {
	h, err := r.readHubInfo(ctx)
	if err != nil {
		return ctrl.Result{}, err
	}
	requested := namespace.Annotations[v1alpha1.AnnotationNetwork]
	applied, wasIsolated := namespace.Annotations[v1alpha1.AnnotationNetworkApplied]
	isolation, parseErr := parseAnnotation(requested)
	if parseErr != nil {
		r.warn(namespace, reasonInvalid, fmt.Sprintf("the annotation %s is invalid, so the isolation keeps the openings that it had: %v", v1alpha1.AnnotationNetwork, parseErr))
		isolation, _ = parseAnnotation(applied) // If that is invalid too, nothing extra is allowed.
	}
	writes, problems := planIsolation(isolation, h, existing, wasIsolated)
	for _, problem := range problems {
		r.warn(namespace, reasonRestricted, problem)
	}
	if err := r.apply(ctx, namespace, writes); err != nil {
		return ctrl.Result{}, err
	}
	if parseErr == nil && (!wasIsolated || applied != requested) {
		before := namespace.DeepCopy()
		metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, v1alpha1.AnnotationNetworkApplied, requested)
		if err := r.writer.Patch(ctx, namespace, client.MergeFrom(before)); err != nil {
			return ctrl.Result{}, err
		}
	}
	if parseErr != nil || len(problems) > 0 {
		return ctrl.Result{RequeueAfter: warnInterval}, nil
	}
	return ctrl.Result{}, nil
}

func (r *reconciler) remove(ctx context.Context, namespace *corev1.Namespace, existing []policy) error {
	_, wasIsolated := namespace.Annotations[v1alpha1.AnnotationNetworkApplied]
	if !wasIsolated && !slices.ContainsFunc(existing, isOwn) {
		return nil
	}
	if err := r.apply(ctx, namespace, planRemoval(existing)); err != nil || !wasIsolated {
		return err
	}
	before := namespace.DeepCopy()
	delete(namespace.Annotations, v1alpha1.AnnotationNetworkApplied)
	return r.writer.Patch(ctx, namespace, client.MergeFrom(before))
}

func (r *reconciler) readHubInfo(ctx context.Context) (hubInfo, error) {
	var api corev1.Service
	if err := r.live.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: "kubernetes"}, &api); err != nil {
		return hubInfo{}, fmt.Errorf("cannot read the port of the hub's API server: %w", err)
	}
	publicRanges, err := r.hubRanges.current(ctx)
	if err != nil {
		return hubInfo{}, err
	}
	h := hubInfo{namespace: r.namespace, apiPort: 443, publicRanges: publicRanges}
	for _, p := range api.Spec.Ports {
		if p.Name == "https" && p.TargetPort.IntVal != 0 {
			h.apiPort = p.TargetPort.IntVal
		}
	}
	return h, nil
}

// apply stops at the first failure, because each write relies on those before it.
func (r *reconciler) apply(ctx context.Context, namespace *corev1.Namespace, writes []write) error {
	for _, w := range writes {
		// The policy is copied because the client decodes the response into it, and it shares selectors with other
		// policies.
		p := w.policy.DeepCopy()
		p.Namespace = namespace.Name
		var err error
		switch w.verb {
		case verbCreate:
			err = r.writer.Create(ctx, p)
		case verbUpdate:
			err = r.writer.Update(ctx, p)
		case verbDelete:
			err = client.IgnoreNotFound(r.writer.Delete(ctx, p))
		}
		if err != nil {
			err = fmt.Errorf("cannot %s NetworkPolicy %s/%s: %w", w.verb, p.Namespace, p.Name, err)
			if !isRace(err) {
				r.warn(namespace, reasonFailed, err.Error())
			}
			return err
		}
	}
	return nil
}

// isRace reports whether a write failed only because another client changed or deleted something first.
func isRace(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}

// warn records an Event about a namespace. The reference has the namespace set, or the Event would go to default.
func (r *reconciler) warn(namespace *corev1.Namespace, reason, message string) {
	reference := &corev1.ObjectReference{APIVersion: "v1", Kind: "Namespace", Namespace: namespace.Name, Name: namespace.Name, UID: namespace.UID}
	r.events.Event(reference, corev1.EventTypeWarning, reason, message)
}
