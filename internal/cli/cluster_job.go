package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/scheme"
	"github.com/flotilla-oam/flotilla/internal/clustertemplate"
	"github.com/flotilla-oam/flotilla/internal/clustertemplate/git"
	"github.com/flotilla-oam/flotilla/internal/view/follow"
)

// templateFlags are the flags of all commands that work on clusters from templates.
type templateFlags struct {
	hubFlags
	patchURL, patchPath, patchBranch string
	noApply                          bool

	// patches is nil unless --patch-repo-url is given.
	patches *clustertemplate.PatchLocation
}

func (f *templateFlags) addPatchFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.patchURL, "patch-repo-url", "", "repository that has a folder for each cluster with patches")
	cmd.Flags().StringVar(&f.patchPath, "patch-repo-path", "", "folder in the patch repository that contains the clusters' folders (default: its root)")
	cmd.Flags().StringVar(&f.patchBranch, "patch-repo-revision", "", "branch of the patch repository (default: its default branch)")
}

func (f *templateFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.noApply, "no-apply", false, "change only git, without using the hub")
	f.addHubFlags(cmd)
}

func (f *templateFlags) addHubFlags(cmd *cobra.Command) {
	f.hubFlags.addTo(cmd, "namespace of a new cluster's Application, and of its objects that have no namespace")
}

func (f *templateFlags) check() error {
	switch {
	case f.patchURL == "" && f.noApply:
		return errors.New("--no-apply changes only git; add --patch-repo-url")
	case f.patchURL == "" && f.patchPath+f.patchBranch != "":
		return errors.New("--patch-repo-path and --patch-repo-revision need --patch-repo-url")
	case f.patchURL == "":
		return nil
	}
	repository, urlErr := git.ParseRemote(f.patchURL)
	path, pathErr := git.CleanPath(f.patchPath)
	f.patches = &clustertemplate.PatchLocation{Repository: repository, Path: path, Branch: f.patchBranch}
	return cmp.Or(flagError("patch-repo-url", urlErr), flagError("patch-repo-path", pathErr), flagError("patch-repo-revision", git.CheckRevision(f.patchBranch)))
}

func flagError(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("--%s: %w", name, err)
}

func checkClusterNames(names []string) (err error) {
	for _, name := range names {
		err = cmp.Or(err, clustertemplate.CheckName(name))
	}
	return err
}

// A job is one run of a command that works on clusters from templates.
type job struct {
	*cobra.Command
	repositories *clustertemplate.Repositories
	// hub is nil if the command does not use the hub.
	hub *clustertemplate.Hub
	// mayHaveWritten is set just before the first write to git or the hub.
	mayHaveWritten bool
}

// runE returns a cobra RunE function that prepares a job and calls run. After a failure, the error says whether
// anything may have changed.
func (f *templateFlags) runE(needsHub func() bool, run func(context.Context, *job) error) func(*cobra.Command, []string) error {
	return action(func(cmd *cobra.Command) error {
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		repositories, err := clustertemplate.NewRepositories()
		if err != nil {
			return err
		}
		defer func() { _ = repositories.Close() }()
		j := &job{Command: cmd, repositories: repositories}
		if needsHub() {
			j.hub, err = f.openForTemplates()
		}
		if err == nil {
			err = run(ctx, j)
		}
		if err != nil && ctx.Err() != nil {
			err = errors.New("interrupted")
		}
		switch {
		case err == nil || errors.As(err, &clusterFailedError{}):
			return err
		case j.mayHaveWritten:
			return fmt.Errorf("%w\nNothing is lost. Run the same command again to finish", err)
		}
		return fmt.Errorf("%w\nNothing has been changed", err)
	})
}

// openForTemplates returns a client that can write any kind. Such a client needs discovery, which takes no
// context, so it always has a request timeout.
func (f *templateFlags) openForTemplates() (*clustertemplate.Hub, error) {
	c, err := f.open()
	if err != nil {
		return nil, err
	}
	config := rest.CopyConfig(c.config)
	config.Timeout, config.QPS, config.WarningHandler = cmp.Or(config.Timeout, follow.CheckTimeout), -1, rest.NoWarnings{}
	hub, err := client.New(config, client.Options{Scheme: scheme.New()})
	return &clustertemplate.Hub{Client: hub, Namespace: c.contextNamespace}, err
}

func (j *job) printf(format string, args ...any) {
	_, _ = fmt.Fprintf(j.OutOrStdout(), format+"\n", args...)
}

func (j *job) check(ctx context.Context, changes []*clustertemplate.Change) error {
	var errs []error
	for _, c := range changes {
		if c.BuildErr != nil {
			j.PrintErrf("%s: %v\nThese checks are therefore skipped: that the commit exists and builds, that each patch matches, that references hold, "+
				"and that the hub accepts the objects from you. If it is a Cluster API cluster, it will not be joined.\n", c.Name, c.BuildErr)
		}
		for _, warning := range c.Warnings {
			warn(j.Command, "%s: %s", c.Name, warning)
		}
		if j.hub != nil {
			errs = append(errs, j.hub.Check(ctx, c))
		}
	}
	return errors.Join(errs...)
}

func (j *job) publish(ctx context.Context, changes []*clustertemplate.Change, subject func([]*clustertemplate.Change) string) error {
	j.mayHaveWritten = true
	return clustertemplate.Publish(ctx, changes, subject, func(line string) { j.printf("%s", line) })
}

// apply pushes the changes to git, and then applies them to the hub.
func (j *job) apply(ctx context.Context, changes []*clustertemplate.Change, subject func([]*clustertemplate.Change) string) error {
	if err := j.publish(ctx, changes, subject); err != nil || j.hub == nil {
		return err
	}
	var errs []error
	for _, c := range changes {
		if err := j.hub.Apply(ctx, c); err != nil {
			errs = append(errs, err)
		} else {
			j.printf("Applied %s at %s.", c.Name, git.Short(c.Pin.Commit))
		}
	}
	return errors.Join(errs...)
}

// A clusterFailedError means that a cluster has failed in a way that running the command again will not fix.
type clusterFailedError struct{ error }

// await prints a cluster's progress until it is done. It retries if the hub is unavailable.
func (j *job) await(ctx context.Context, name string, limit timeoutFlag, progress func(context.Context) (clustertemplate.Progress, error)) error {
	ctx, cancel := limit.apply(ctx)
	defer cancel()
	var last string
	err := wait.PollUntilContextCancel(ctx, 500*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		p, err := progress(ctx)
		line := strings.TrimSuffix(p.Stage+": "+p.Message, ": ")
		switch {
		case apierrors.IsForbidden(err) || ctx.Err() != nil:
			return false, cmp.Or(err, ctx.Err())
		case p.Failed:
			return false, clusterFailedError{fmt.Errorf("%s has failed at %s", name, line)}
		case err != nil:
			line = err.Error()
		}
		if line != last && line != "" {
			last = line
			j.printf("  %s", line)
		}
		return p.Done, nil
	})
	if errors.Is(ctx.Err(), context.DeadlineExceeded) && err != nil {
		return fmt.Errorf("after %s, %s is still at %s", limit.limit, name, last)
	}
	return err
}
