package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/cli/terminal"
	"github.com/flotilla-oam/flotilla/internal/view/follow"
	"github.com/flotilla-oam/flotilla/internal/view/steer"
)

var notificationTargetKind = v1alpha1.GroupVersion.WithKind(v1alpha1.KindNotificationTarget)

func newNotify() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "notify",
		Short: "Test where notifications go",
		// Without Args and RunE, cobra would print help for an unknown subcommand, and exit with status 0.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newNotifyTest())
	return cmd
}

type notifyTestCommand struct {
	hubFlags
	timeout timeoutFlag
}

func newNotifyTest() *cobra.Command {
	var n notifyTestCommand
	cmd := &cobra.Command{
		Use:   "test NAME",
		Short: "Send a test message to a NotificationTarget",
		Long: fmt.Sprintf(`Ask the controller to send one test message to a NotificationTarget, and show what
happened. The message leaves from the hub as real ones do, whatever the target selects,
and is not retried.

The exit status is 1 unless the receiver accepts it. You need the ClusterRole
%s, but no right to read the target's Secret.`, steer.FleetAdministratorRole),
		Example: "  flotilla notify test releases",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return errors.New("give the name of one NotificationTarget")
			}
			return nil
		},
		ValidArgsFunction: n.completeTarget,
		PreRunE:           func(*cobra.Command, []string) error { return n.timeout.check() },
		RunE:              action(n.run),
	}
	cmd.Flags().DurationVar(&n.timeout.limit, "timeout", time.Minute, "how long to wait for the result; 0 means no limit")
	n.addTo(cmd, "")
	cobra.CheckErr(cmd.Flags().MarkHidden("namespace"))
	return cmd
}

func (n *notifyTestCommand) run(cmd *cobra.Command) error {
	c, err := n.open()
	if err != nil {
		return err
	}
	ctx, cancel := n.timeout.apply(cmd.Context())
	defer cancel()
	name, request := cmd.Flags().Arg(0), rand.Text()
	if err := requestTest(ctx, c.hub, name, request); err != nil {
		return err
	}
	target, err := n.awaitResult(ctx, c, name, request)
	if err != nil {
		return err
	}
	if test := target.Status.LastTest; !test.Delivered {
		return fmt.Errorf("the test message to %s was not delivered: %s", name, terminal.Printable(test.Message))
	}
	report := fmt.Sprintf("%s accepted the test message", name)
	if target.Spec.Type == v1alpha1.TargetTeams {
		report += "; Teams posts it afterwards, so if it is not in the channel, see the workflow's run history"
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), report)
	return err
}

// requestTest sets the annotation that asks the controller for a test.
func requestTest(ctx context.Context, hub client.Client, name, request string) error {
	target := &v1alpha1.NotificationTarget{ObjectMeta: metav1.ObjectMeta{Name: name}}
	patch := client.MergeFrom(target.DeepCopy())
	metav1.SetMetaDataAnnotation(&target.ObjectMeta, v1alpha1.AnnotationTestRequest, request)
	switch err := hub.Patch(ctx, target, patch); {
	case follow.IsObjectNotFound(err):
		return fmt.Errorf("there is no NotificationTarget %q; list them with kubectl get notificationtargets", name)
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w; ask for a ClusterRoleBinding to the ClusterRole %s", err, steer.FleetAdministratorRole)
	case err != nil:
		return fmt.Errorf("cannot ask for the test: %w", follow.WithAddonHint(err))
	}
	return nil
}

// awaitResult returns the target once its status has the result of the request.
func (n *notifyTestCommand) awaitResult(ctx context.Context, c connection, name, request string) (*v1alpha1.NotificationTarget, error) {
	var target *v1alpha1.NotificationTarget
	var readErr error
	err := follow.Follower{
		Hub:     c.hub,
		Targets: []follow.Target{follow.ByName(notificationTargetKind, name)},
		Check: func(ctx context.Context) (bool, error) {
			target = &v1alpha1.NotificationTarget{}
			err := c.hub.Get(ctx, client.ObjectKey{Name: name}, target)
			if ctx.Err() == nil {
				readErr = err
			}
			switch {
			case follow.IsObjectNotFound(err):
				return true, errors.New("the NotificationTarget was deleted")
			case err != nil:
				return false, err
			case target.Status.LastTest != nil && target.Status.LastTest.Request == request:
				return true, nil
			case target.Annotations[v1alpha1.AnnotationTestRequest] != request:
				return true, errors.New("another test or an edit replaced the request; try again")
			}
			return false, nil
		},
	}.Run(ctx)
	switch timedOut := errors.Is(err, context.DeadlineExceeded); {
	case err == nil:
		return target, nil
	case timedOut && readErr == nil:
		return nil, fmt.Errorf("the controller did not answer within %s; check it with flotilla doctor. "+
			"It will send the test message when it runs, and kubectl describe notificationtarget %s will show the result", n.timeout.limit, name)
	case timedOut:
		err = readErr
	}
	return nil, fmt.Errorf("the result of the test is not known: %w", err)
}

func (n *notifyTestCommand) completeTarget(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	c, err := n.open()
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	var targets v1alpha1.NotificationTargetList
	_ = c.hub.List(ctx, &targets) // Completion cannot show an error.
	var names []string
	for _, target := range targets.Items {
		names = append(names, target.Name)
	}
	return startingWith(typed, names)
}
