package clustertemplate

import (
	"context"
	"errors"

	xpv1 "github.com/crossplane/crossplane-runtime/apis/common/v1"
	workflowv1alpha1 "github.com/kubevela/workflow/api/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

const stageDeleting = "Deleting"

// Progress is the state of a cluster's creation or deletion.
type Progress struct {
	Stage, Message string
	Done, Failed   bool
}

// Progress returns the state of a cluster that has been applied. It is done once the cluster can be used.
func (h Hub) Progress(ctx context.Context, c *Change) (Progress, error) {
	if status, err := h.clusterStatus(ctx, c.Name); err != nil {
		return Progress{}, err
	} else if status != nil {
		return *status, nil
	}
	if c.argoNamespace != "" {
		return Progress{Stage: "Applying", Message: "waiting for Argo CD"}, nil
	}
	var app v1beta1.Application
	if err := h.Get(ctx, client.ObjectKey{Namespace: h.namespaceOf(c.Cluster), Name: applicationName(c.Name)}, &app); err != nil {
		return Progress{}, err
	}
	for _, step := range kubevela.CurrentStepStatuses(&app) {
		if step.Phase == workflowv1alpha1.WorkflowStepPhaseFailed {
			return Progress{Stage: "Applying", Message: step.Message, Failed: app.Status.Workflow.Finished}, nil
		}
	}
	return Progress{Stage: "Applying", Done: c.Manifest.cluster() == nil && kubevela.WorkflowSucceeded(&app)}, nil
}

// clusterStatus returns the status of a cluster's environment or, if it has none, of its registration. It
// returns nil if neither has a status.
func (h Hub) clusterStatus(ctx context.Context, name string) (*Progress, error) {
	var env v1alpha1.VClusterEnvironment
	var r v1alpha1.ClusterRegistration
	envErr, err := h.Get(ctx, client.ObjectKey{Name: name}, &env), h.Get(ctx, client.ObjectKey{Name: name}, &r)
	if meta.IsNoMatchError(envErr) {
		envErr = nil
	}
	at := r.Status.AtProvider
	switch problem, refused := env.Refusal(); {
	case env.DeletionTimestamp != nil:
		return &Progress{Stage: stageDeleting, Message: env.Status.Message}, nil
	case refused:
		return &Progress{Stage: "Refused", Message: problem, Failed: true}, nil
	case env.Status.Stage != "":
		return &Progress{env.Status.Stage, env.Status.Message, env.Settled(), env.Status.Failed}, nil
	case r.DeletionTimestamp != nil:
		return &Progress{Stage: stageDeleting, Message: at.Message}, nil
	case env.Name == "" && at.Stage != "":
		return &Progress{string(at.Stage), at.Message, r.GetCondition(xpv1.TypeReady).Status == corev1.ConditionTrue, at.Failed}, nil
	}
	return nil, errors.Join(client.IgnoreNotFound(envErr), client.IgnoreNotFound(err))
}
