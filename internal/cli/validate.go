package cli

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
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
		Short: "Report every mistake in an Application, on every cluster",
		Long: `Render, override and check an Application for every cluster that it selects,
as the controller would before it changes anything. Its vcluster components are
checked too, and an edit that the hub would refuse for their sake is a mistake.

With --server, every selected cluster also tries the objects that would change as a
server-side dry run. That finds a missing kind, an immutable field, a quota, an
admission policy or a missing right. A cluster that does not answer is named, and
is no mistake. Nothing is changed.

Each mistake is reported once, with its file and line, however many clusters it
shows on. The exit status is 1 if there are any.`,
		Example: `  # Offline, as in a pull request
  flotilla validate -f examples/shop.yaml --inventory examples/fleet.yaml

  # On the clusters too, before a release
  flotilla validate -f examples/shop.yaml --server

  # Against the hub, from standard input, as JSON
  flotilla validate -f - -o json < examples/shop.yaml`,
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error { return cmp.Or(v.output.check(), v.check(), v.checkServer()) },
		RunE:    failing(v.run),
	}
	// This is declared first, so that kubectl's flag of that name makes way.
	cmd.Flags().BoolVar(&v.server, "server", false, "also have every cluster try its objects, as a server-side dry run")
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
	// Unchecked has the clusters that gave no verdict on a dry run.
	Unchecked []preflight.Unchecked `json:"unchecked,omitempty"`
}

func (v *validateCommand) run(cmd *cobra.Command) error {
	found, errs := v.validate(cmd)
	outcomes, tried := found.outcomes, found.tried
	failed := errors.Join(errs...)
	result := validation{Valid: failed == nil, Problems: input.FileProblems{}, Unchecked: tried.Unchecked}
	for _, err := range errs {
		problems, isInput := asProblems(err)
		if !isInput {
			return failed // Without the hub there is no verdict.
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
		if result.Valid && v.server && !plan.OnlyMakesClusters(found.app) {
			p.line(plain, "The dry run passed on %d of %s.", tried.Checked, counted(len(outcomes), "cluster"))
		}
	}))
}

// findings are what there is to say of an Application beside its mistakes.
type findings struct {
	app      *v1beta1.Application
	outcomes []plan.Outcome
	tried    preflight.Result
}

func (f findings) summary() string {
	if plan.OnlyMakesClusters(f.app) {
		return counted(len(f.app.Spec.Components), "vCluster") + ", and nothing to deploy"
	}
	return counted(countObjects(f.outcomes), "object") + " on " + counted(len(f.outcomes), "cluster")
}

// validate goes on for as long as there is something left to check. Some of its errors may be nil.
func (v *validateCommand) validate(cmd *cobra.Command) (found findings, errs []error) {
	app, appErr := v.loadApplication(cmd, v.file)
	if !app.Legible && v.inventory == "" {
		return found, []error{appErr}
	}
	var namespace string
	if app.Legible {
		namespace = app.Namespace
	}
	loaded, err := v.loadFleet(cmd, namespace)
	if !app.Legible || err != nil {
		return found, []error{appErr, err}
	}
	in, err := v.combine(cmd, app, loaded)
	if err != nil {
		return found, []error{appErr, err}
	}
	clusters, outcomes, problems := in.planAll(cmd.Context())
	found = findings{app: in.app.Application, outcomes: outcomes}

	var misread input.FileProblems
	errors.As(appErr, &misread)
	problems = slices.DeleteFunc(problems, func(p input.Problem) bool {
		return slices.ContainsFunc(misread, func(cause input.FileProblem) bool { return echoes(p, cause.Problem) })
	})
	for _, p := range misread {
		problems = append(problems, p.Problem)
	}
	if len(problems) == 0 {
		in.warnOfUnapplied()
		problems = in.checkEdit(cmd.Context())
	}
	if v.server && len(problems) == 0 && !plan.OnlyMakesClusters(found.app) {
		if len(plan.Steps(found.app)) == 0 {
			in.warn("no cluster is asked, because --server tries only what clusterset-deploy steps would apply")
		}
		found.tried, err = preflight.Check{
			Hub: in.gateway(), Client: in.hub, Revision: in.revision, Options: in.planOptions(cmd.Context()), Registered: in.inventory, Fleet: clusters,
		}.Run(cmd.Context())
		problems = found.tried.Problems
	}
	return found, []error{err, in.app.Document.Locate(problems).OrNil()}
}

// echoes reports whether a problem may come of a misspelt field beside it, as
// a missing image does of "propertis".
func echoes(p, cause input.Problem) bool {
	end := strings.LastIndex(cause.Path, ".")
	if end < 0 {
		return cause.Path != "apiVersion" && strings.HasPrefix(p.Path, "spec") && input.Nearest(cause.Path, []string{"spec"}) != ""
	}
	return strings.HasPrefix(p.Path+".", cause.Path[:end+1])
}

// lineInText finds the line in an error that has it only as text, as the YAML parser's do.
var lineInText = regexp.MustCompile(`^(?::|: yaml: line |: line )(\d+):`)

// asProblems returns the mistakes in users' files that an error is about, if it is about any.
func asProblems(err error) (problems input.FileProblems, isInput bool) {
	var unreadable fileError
	if err == nil || errors.As(err, &problems) {
		return problems, true
	}
	if !errors.As(err, &unreadable) {
		return nil, false
	}
	at, text := input.Position{File: unreadable.file}, strings.TrimPrefix(err.Error(), unreadable.file)
	if match := lineInText.FindStringSubmatch(text); match != nil {
		at.Line, _ = strconv.Atoi(match[1])
		text = text[len(match[0]):]
	}
	return input.FileProblems{{Position: at, Problem: input.Problem{Message: strings.TrimLeft(text, ": ")}}}, true
}

func countObjects(outcomes []plan.Outcome) int {
	n := 0
	for _, o := range outcomes {
		n += len(o.Objects())
	}
	return n
}
