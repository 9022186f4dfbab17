package cli

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/spf13/cobra"

	"github.com/flotilla-oam/flotilla/internal/delivery/preflight"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan"
)

type validateCommand struct {
	inputFlags
	output outputFlag
	server bool
}

func newValidate() *cobra.Command {
	var v validateCommand
	cmd := &cobra.Command{
		Use:   "validate -f APP [--server]",
		Short: "Report every problem in an Application, on every cluster",
		Long: `Render and check an Application for every cluster that it selects, as the controller
does before it changes anything. Also check its vcluster components, and whether the
hub would refuse the edit because of them.

With --server, also send the objects that would change to each cluster as a server-side
dry run. That finds missing kinds, immutable fields, exceeded quotas, admission policies
and missing rights. An unreachable cluster is only a warning. Nothing is changed.

Each problem is reported once, with its file and line, however many clusters have it.
The exit status is 1 if there are any problems.`,
		Example: `  # Offline, as in a pull request
  flotilla validate -f examples/shop.yaml --inventory examples/fleet.yaml

  # On the clusters too, before a release
  flotilla validate -f examples/shop.yaml --server

  # Against the hub, from standard input, as JSON
  flotilla validate -f - -o json < examples/shop.yaml`,
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error { return cmp.Or(v.output.check(), v.check(), v.checkServer()) },
		RunE:    action(v.run),
	}
	// Declare this flag first, so that kubectl's --server is renamed to --hub-server.
	cmd.Flags().BoolVar(&v.server, "server", false, "also check the objects on every cluster, with a server-side dry run")
	v.addTo(cmd)
	v.output.addTo(cmd, "text")
	return cmd
}

func (v *validateCommand) checkServer() error {
	if v.server && v.inventory != "" {
		return errors.New("--server asks the clusters through the hub; leave out --inventory")
	}
	return nil
}

type validation struct {
	Valid    bool               `json:"valid"`
	Problems input.FileProblems `json:"problems"`
	// Unchecked has the clusters where the dry run could not be done.
	Unchecked []preflight.Unchecked `json:"unchecked,omitempty"`
}

func (v *validateCommand) run(cmd *cobra.Command) error {
	found, errs := v.validate(cmd)
	outcomes, tried := found.outcomes, found.dryRun
	failed := errors.Join(errs...)
	result := validation{Valid: failed == nil, Problems: input.FileProblems{}, Unchecked: tried.Unchecked}
	for _, err := range errs {
		problems, isInput := asProblems(err)
		if !isInput {
			return failed // The error is not about the user's files, so we cannot say whether they are valid.
		}
		result.Problems = append(result.Problems, problems...)
	}
	if result.Valid {
		warnOfOpaque(cmd, outcomes, "checked")
	}
	for _, warning := range tried.Warnings {
		warn(cmd, "%s", warning)
	}
	for _, u := range tried.Unchecked {
		warn(cmd, "cluster %s is not checked, because %s", u.Cluster, u.Reason)
	}
	return errors.Join(failed, v.output.print(cmd.OutOrStdout(), result, func(p *page) {
		if result.Valid {
			p.line(green, "%s is valid: %s", displayName(v.file), found.summary())
		}
		if result.Valid && v.server && !plan.OnlyCreatesClusters(found.app) {
			p.line(plain, "The dry run passed on %d of %s.", tried.Checked, plural(len(outcomes), "cluster"))
		}
	}))
}

// findings are the results of validation, other than the problems.
type findings struct {
	app      *v1beta1.Application
	outcomes []plan.Outcome
	dryRun   preflight.Result
}

func (f findings) summary() string {
	if plan.OnlyCreatesClusters(f.app) {
		return plural(len(f.app.Spec.Components), "vCluster") + ", and nothing to deploy"
	}
	return plural(countObjects(f.outcomes), "object") + " on " + plural(len(f.outcomes), "cluster")
}

// validate continues after a problem for as long as there is something left to check. Some of the errors that it
// returns may be nil.
func (v *validateCommand) validate(cmd *cobra.Command) (found findings, errs []error) {
	app, appErr := v.loadApplication(cmd, v.file)
	if !app.Checkable && v.inventory == "" {
		return found, []error{appErr}
	}
	var namespace string
	if app.Checkable {
		namespace = app.Namespace
	}
	loaded, err := v.loadFleet(cmd, namespace)
	if !app.Checkable || err != nil {
		return found, []error{appErr, err}
	}
	in, err := v.combine(cmd, app, loaded)
	if err != nil {
		return found, []error{appErr, err}
	}
	clusters, outcomes, problems := in.planAll(cmd.Context())
	found = findings{app: in.App.Application, outcomes: outcomes}

	var decodeProblems input.FileProblems
	errors.As(appErr, &decodeProblems)
	problems = slices.DeleteFunc(problems, func(p input.Problem) bool {
		return slices.ContainsFunc(decodeProblems, func(cause input.FileProblem) bool { return mayBeCausedBy(p, cause.Problem) })
	})
	for _, p := range decodeProblems {
		problems = append(problems, p.Problem)
	}
	if len(problems) == 0 {
		in.warnOfUnapplied()
		problems = in.checkEdit(cmd.Context())
	}
	if v.server && len(problems) == 0 && !plan.OnlyCreatesClusters(found.app) {
		if len(plan.Steps(found.app)) == 0 {
			in.Warn("no cluster is asked, because --server tries only what clusterset-deploy steps would apply")
		}
		found.dryRun, err = preflight.Check{
			Hub: in.Gateway(), Client: in.Hub, Revision: in.Revision, Options: in.planOptions(cmd.Context()), Registered: in.Inventory, Fleet: clusters,
		}.Run(cmd.Context())
		problems = found.dryRun.Problems
	}
	return found, []error{err, in.App.Document.Locate(problems).OrNil()}
}

// mayBeCausedBy reports whether a problem may be the result of a misspelled field next to it. For example,
// "propertis" causes a missing image.
func mayBeCausedBy(p, cause input.Problem) bool {
	end := strings.LastIndex(cause.Path, ".")
	if end < 0 {
		return cause.Path != "apiVersion" && strings.HasPrefix(p.Path, "spec") && input.Nearest(cause.Path, []string{"spec"}) != ""
	}
	return strings.HasPrefix(p.Path+".", cause.Path[:end+1])
}

// asProblems returns the problems in the user's files that an error reports. isInput is false for any other
// error, such as an unreachable hub.
func asProblems(err error) (problems input.FileProblems, isInput bool) {
	if err == nil || errors.As(err, &problems) {
		return problems, true
	}
	if located, ok := errors.AsType[input.FileError](err); ok {
		return input.FileProblems{located.AsProblem()}, true
	}
	if unreadable, ok := errors.AsType[fileError](err); ok {
		return input.FileProblems{{Position: input.Position{File: unreadable.file}, Problem: input.Problem{Message: err.Error()}}}, true
	}
	return nil, false
}

func countObjects(outcomes []plan.Outcome) int {
	n := 0
	for _, o := range outcomes {
		n += len(o.Objects())
	}
	return n
}
