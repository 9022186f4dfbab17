package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/spf13/cobra"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/view"
)

// A requestCommand creates a RolloutRequest and waits for its answer.
type requestCommand struct {
	appFlags
	timeout timeoutFlag
	spec    v1alpha1.RolloutRequestSpec
	// check, if set, refuses flags that do not go together.
	check func() error
}

func (r *requestCommand) run(cmd *cobra.Command, app application) error {
	ctx, cancel := r.timeout.apply(cmd.Context())
	defer cancel()
	parent, err := r.awaitRevision(ctx, app)
	if err != nil {
		return err
	}
	return r.request(ctx, cmd, app, parent, r.spec)
}

var errRefused = errors.New("refused")

// request asks for something of the revision that parent is at, and prints the answer.
func (r *requestCommand) request(ctx context.Context, cmd *cobra.Command, app application, parent *v1beta1.Application, spec v1alpha1.RolloutRequestSpec) error {
	request, err := r.ask(ctx, app, parent, spec)
	if err != nil {
		return err
	}
	return printAnswer(cmd, request)
}

func printAnswer(cmd *cobra.Command, request *v1alpha1.RolloutRequest) error {
	_, err := fmt.Fprintln(cmd.OutOrStdout(), asCalled(request.Status.Message))
	return err
}

// ask creates a request, and returns it once it has been accepted.
func (r *requestCommand) ask(ctx context.Context, app application, parent *v1beta1.Application, spec v1alpha1.RolloutRequestSpec) (*v1alpha1.RolloutRequest, error) {
	var caller authenticationv1.SelfSubjectReview
	if err := app.hub.Create(ctx, &caller); err != nil {
		return nil, fmt.Errorf("cannot ask the hub who you are: %w", err)
	}
	request := newRequest(parent, spec, caller.Status.UserInfo.Username)
	// A hub that dropped a field which it does not know would take a dry run for the real thing.
	if err := app.hub.Create(ctx, request, client.FieldValidation(metav1.FieldValidationStrict)); err != nil {
		return nil, fmt.Errorf("cannot create the request: %w", ifNoAddon(err))
	}
	var err error
	if request.Status, err = r.awaitAnswer(ctx, app, request); err == nil && request.Status.Answer != v1alpha1.AnswerAccepted {
		err = fmt.Errorf("%w: %s", errRefused, request.Status.Message)
	}
	return request, err
}

func addWaitFlag(cmd *cobra.Command, wait *bool) {
	cmd.Flags().BoolVar(wait, "wait", false, "follow it until it succeeds or fails, for at most --timeout if that is given")
}

// await follows what was asked for to its end. The default of --timeout is for an answer, and too short for that.
func (r *requestCommand) await(cmd *cobra.Command, app application, subject string, judge func(view.Status) view.Status) error {
	w := watch{subject: subject, judge: judge, view: newDisplay(cmd.OutOrStdout(), cmd.ErrOrStderr(), false, false)}
	if cmd.Flag("timeout").Changed {
		w.timeout = r.timeout
	}
	return w.run(cmd.Context(), app)
}

// awaitRevision keeps a request that follows an edit from being meant for the revision before it.
func (r *requestCommand) awaitRevision(ctx context.Context, app application) (*v1beta1.Application, error) {
	var parent *v1beta1.Application
	err := follower{
		app:      app,
		subjects: []subject{named(applicationKind, app.Name)},
		look: func(ctx context.Context) (bool, error) {
			read, err := app.parent(ctx)
			if err != nil {
				return parent == nil || errors.Is(err, errNoApplication), err
			}
			parent = read
			return parent.Status.ObservedGeneration == parent.Generation && kubevela.LatestRevision(parent) != "", nil
		},
	}.run(ctx)
	if parent != nil && errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("KubeVela has not taken up the latest change to %s within %s, so no request was made; see vela status %s -n %s",
			app.Name, r.timeout.limit, app.Name, app.Namespace)
	}
	return parent, err
}

func newRequest(parent *v1beta1.Application, spec v1alpha1.RolloutRequestSpec, user string) *v1alpha1.RolloutRequest {
	spec.Application, spec.Revision, spec.User = parent.Name, kubevela.LatestRevision(parent), user
	return &v1alpha1.RolloutRequest{
		ObjectMeta: metav1.ObjectMeta{
			GenerateName: fmt.Sprintf("%s-%s-", parent.Name, spec.Action),
			Namespace:    parent.Namespace,
			// Blocking the owner's deletion would need a right to the Application that approvers lack.
			OwnerReferences: []metav1.OwnerReference{{
				APIVersion: applicationKind.GroupVersion().String(), Kind: applicationKind.Kind, Name: parent.Name, UID: parent.UID,
			}},
		},
		Spec: spec,
	}
}

func (r *requestCommand) awaitAnswer(ctx context.Context, app application, request *v1alpha1.RolloutRequest) (v1alpha1.RolloutRequestStatus, error) {
	var read v1alpha1.RolloutRequest
	err := follower{
		app:      app,
		subjects: []subject{named(requestKind, request.Name)},
		look: func(ctx context.Context) (bool, error) {
			err := app.hub.Get(ctx, client.ObjectKeyFromObject(request), &read)
			return isGone(err) || read.Status.Answer != "", err
		},
	}.run(ctx)
	switch {
	case isGone(err):
		err = fmt.Errorf("the request %s was deleted before its answer was read; flotilla history shows whether it took effect", request.Name)
	case errors.Is(err, context.DeadlineExceeded) && request.Spec.DryRun:
		err = fmt.Errorf("no answer to the dry run within %s, so nothing was asked for; check the controller with flotilla doctor", r.timeout.limit)
	case errors.Is(err, context.DeadlineExceeded):
		err = fmt.Errorf("no answer within %s; the request stays, and will be answered when the controller runs: see kubectl get rolloutrequest %s -n %s",
			r.timeout.limit, request.Name, request.Namespace)
	case err != nil:
		err = fmt.Errorf("the request %s stays, but its answer cannot be read: %w", request.Name, err)
	}
	return read.Status, err
}
