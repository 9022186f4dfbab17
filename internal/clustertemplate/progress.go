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

// Progress is how far a cluster has come, on its way in or out.
type Progress struct {
	Stage, Message string
	Done, Failed   bool
}

// Progress looks at a cluster that has been applied. It is done once it can be used.
func (h Hub) Progress(ctx context.Context, c *Change) (Progress, error) {
	if standing, err := h.standing(ctx, c.Name); err != nil {
		return Progress{}, err
	} else if standing != nil {
		return *standing, nil
	}
	if c.argoNamespace != "" {
		return Progress{Stage: "Applying", Message: "waiting for Argo CD"}, nil
	}
	var app v1beta1.Application
	if err := h.Get(ctx, client.ObjectKey{Namespace: h.namespaceOf(c.Cluster), Name: holderName(c.Name)}, &app); err != nil {
		return Progress{}, err
	}
	for _, step := range kubevela.CurrentStepStatuses(&app) {
		if step.Phase == workflowv1alpha1.WorkflowStepPhaseFailed {
			return Progress{Stage: "Applying", Message: step.Message, Failed: app.Status.Workflow.Finished}, nil
		}
	}
	return Progress{Stage: "Applying", Done: c.Manifest.Cluster() == nil && kubevela.WorkflowSucceeded(&app)}, nil
}

// standing returns what a cluster's environment says, or else its registration, if it has either.
func (h Hub) standing(ctx context.Context, name string) (*Progress, error) {
	var env v1alpha1.VClusterEnvironment
	var r v1alpha1.ClusterRegistration
	envErr, err := h.Get(ctx, client.ObjectKey{Name: name}, &env), h.Get(ctx, client.ObjectKey{Name: name}, &r)
	if meta.IsNoMatchError(envErr) {
		envErr = nil
	}
	at := r.Status.AtProvider
	switch mistake, refused := env.Refusal(); {
	case env.DeletionTimestamp != nil:
		return &Progress{Stage: stageDeleting, Message: env.Status.Message}, nil
	case refused:
		return &Progress{Stage: "Refused", Message: mistake, Failed: true}, nil
	case env.Status.Stage != "":
		return &Progress{env.Status.Stage, env.Status.Message, env.Status.Stage == v1alpha1.StageReady, env.Status.Failed}, nil
	case r.DeletionTimestamp != nil:
		return &Progress{Stage: stageDeleting, Message: at.Message}, nil
	case env.Name == "" && at.Stage != "":
		return &Progress{string(at.Stage), at.Message, r.GetCondition(xpv1.TypeReady).Status == corev1.ConditionTrue, at.Failed}, nil
	}
	return nil, errors.Join(client.IgnoreNotFound(envErr), client.IgnoreNotFound(err))
}
