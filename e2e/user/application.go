package user

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	workflowv1alpha1 "github.com/kubevela/workflow/api/v1alpha1"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// Namespace is where the user's Applications are.
const Namespace = "default"

// Application returns an Application of the user's.
func (u *User) Application(ctx context.Context, name string) (*v1beta1.Application, error) {
	app := &v1beta1.Application{}
	return app, u.Hub.Get(ctx, types.NamespacedName{Namespace: Namespace, Name: name}, app)
}

// AwaitRunning waits until an Application's current spec is deployed and healthy.
func (u *User) AwaitRunning(ctx context.Context, name string, limit time.Duration) error {
	return Await(ctx, limit, func() error {
		app, err := u.Application(ctx, name)
		if err != nil {
			return err
		}
		return running(app)
	})
}

// WatchRunning is like AwaitRunning, for an Application that was just written. It watches, because polling a large
// Application would add load.
func (u *User) WatchRunning(ctx context.Context, app *v1beta1.Application, limit time.Duration) error {
	ctx, stop := context.WithTimeout(ctx, limit)
	defer stop()
	w, err := u.Hub.Watch(ctx, &v1beta1.ApplicationList{}, &client.ListOptions{
		Namespace: app.Namespace, FieldSelector: fields.OneTermEqualSelector("metadata.name", app.Name),
		Raw: &metav1.ListOptions{ResourceVersion: app.ResourceVersion},
	})
	if err != nil {
		return err
	}
	defer w.Stop()
	for event := range w.ResultChan() {
		if seen, ok := event.Object.(*v1beta1.Application); ok {
			if err = running(seen); err == nil || errors.As(err, &PermanentError{}) {
				return err
			}
		}
	}
	return errors.Join(errors.New("the watch has ended"), err)
}

func running(app *v1beta1.Application) error {
	switch {
	case ended(app) && !kubevela.WorkflowSucceeded(app):
		return PermanentError{fmt.Errorf("the workflow has failed: %s", Describe(app))}
	case !ended(app) || app.Status.Phase != common.ApplicationRunning:
		return fmt.Errorf("not running: %s", Describe(app))
	}
	return nil
}

// AwaitFailure waits until the workflow of an Application's current spec has failed.
func (u *User) AwaitFailure(ctx context.Context, name string, limit time.Duration) error {
	return Await(ctx, limit, func() error {
		app, err := u.Application(ctx, name)
		switch {
		case err != nil:
			return err
		case !ended(app):
			return fmt.Errorf("not failed: %s", Describe(app))
		case app.Status.Workflow.Phase == workflowv1alpha1.WorkflowStateSucceeded:
			return PermanentError{fmt.Errorf("the workflow has succeeded: %s", Describe(app))}
		}
		return nil
	})
}

func ended(app *v1beta1.Application) bool {
	return app.Status.ObservedGeneration == app.Generation && app.Status.Phase != common.ApplicationRendering &&
		kubevela.WorkflowIsCurrent(app) && app.Status.Workflow.Finished
}

// Describe puts an Application's status on one line.
func Describe(app *v1beta1.Application) string {
	parts := []string{fmt.Sprintf("%s is %s", app.Name, app.Status.Phase)}
	statuses := kubevela.CurrentStepStatuses(app)
	for _, step := range kubevela.Steps(app) {
		parts = append(parts, fmt.Sprintf("step %s: %s %s", step.Name, statuses[step.Name].Phase, statuses[step.Name].Message))
	}
	for _, c := range app.Status.Conditions {
		if c.Status == "False" {
			parts = append(parts, c.Message)
		}
	}
	return strings.Join(parts, "; ")
}
