package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/follow"
	"github.com/flotilla-oam/flotilla/internal/view/steer"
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

// request sends a request, and prints the answer.
func (r *requestCommand) request(ctx context.Context, cmd *cobra.Command, app application, parent *v1beta1.Application, spec v1alpha1.RolloutRequestSpec) error {
	request, err := r.send(ctx, app, parent, spec)
	if err != nil {
		return err
	}
	return printAnswer(cmd, request)
}

func printAnswer(cmd *cobra.Command, request *v1alpha1.RolloutRequest) error {
	_, err := fmt.Fprintln(cmd.OutOrStdout(), withPluginPrefix(request.Status.Message))
	return err
}

// send creates a request, and waits for its answer. It returns an error unless the request is accepted.
func (r *requestCommand) send(ctx context.Context, app application, parent *v1beta1.Application, spec v1alpha1.RolloutRequestSpec) (*v1alpha1.RolloutRequest, error) {
	request, err := steer.NewClient(app.hub).Send(ctx, parent, spec)
	if unanswered, is := errors.AsType[*steer.UnansweredError](err); is {
		unanswered.Limit = r.timeout.limit
	}
	return request, err
}

func (r *requestCommand) addRevisionFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&r.spec.Revision, "revision", "", "refuse unless this is still the latest revision")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("revision", r.completeFromStatus(func(s view.Status) []string { return []string{s.Revision} })))
}

func addWaitFlag(cmd *cobra.Command, wait *bool) {
	cmd.Flags().BoolVar(wait, "wait", false, "wait until it succeeds or fails; there is no time limit unless you give --timeout")
}

// await follows the requested action until it ends. It ignores the default of --timeout, which is meant for the
// answer and is too short for a rollout.
func (r *requestCommand) await(cmd *cobra.Command, app application, subject string, evaluate func(view.Status) view.Status) error {
	w := watch{subject: subject, evaluate: evaluate, display: newDisplay(cmd.OutOrStdout(), cmd.ErrOrStderr(), false)}
	if cmd.Flag("timeout").Changed {
		w.timeout = r.timeout
	}
	return w.run(cmd.Context(), app)
}

// awaitRevision waits until KubeVela has observed the latest edit. Otherwise a request right after an edit would
// apply to the previous revision.
func (r *requestCommand) awaitRevision(ctx context.Context, app application) (*v1beta1.Application, error) {
	var parent *v1beta1.Application
	err := follow.Follower{
		Hub:       app.hub,
		Namespace: app.Namespace,
		Targets:   []follow.Target{follow.ByName(applicationKind, app.Name)},
		Check: func(ctx context.Context) (bool, error) {
			read, err := app.get(ctx)
			if err != nil {
				return parent == nil || errors.Is(err, follow.ErrNoApplication), err
			}
			parent = read
			return parent.Status.ObservedGeneration == parent.Generation && kubevela.LatestRevision(parent) != "", nil
		},
	}.Run(ctx)
	if parent != nil && errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("KubeVela has not taken up the latest change to %s within %s, so no request was made; see vela status %s -n %s",
			app.Name, r.timeout.limit, app.Name, app.Namespace)
	}
	return parent, err
}

// configure makes cmd send a request for an action. It adds the flags, checks and help that all such commands
// share.
func (r *requestCommand) configure(cmd *cobra.Command, kind v1alpha1.Action) *cobra.Command {
	roles := steer.RolesFor(kind)
	r.spec.Action = kind
	cmd.Long += fmt.Sprintf(`

This creates a RolloutRequest in your name, and waits for the controller's answer. The
exit status is 1 if it refuses. You need the ClusterRole %s.`, roles)
	cmd.Flags().DurationVar(&r.timeout.limit, "timeout", time.Minute, "how long to wait for the answer; 0 means no limit")
	r.addTo(cmd)
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		// Refuse an empty value, such as from an unset shell variable. It would turn a request for one cluster,
		// component or revision into a different request.
		for _, name := range []string{"set", "cluster", "component", "to", "revision"} {
			if flag := cmd.Flag(name); flag != nil && flag.Changed && flag.Value.String() == "" {
				return fmt.Errorf("--%s needs a name", name)
			}
		}
		if r.check != nil {
			return cmp.Or(r.check(), r.timeout.check())
		}
		return r.timeout.check()
	}
	cmd.RunE = r.runE(roles, r.run)
	return cmd
}
