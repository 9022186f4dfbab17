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
)

// templateFlags are those of every command for clusters from templates.
type templateFlags struct {
	hubFlags
	patchURL, patchPath, patchBranch string
	noApply                          bool

	// patches is nil unless a repository is named.
	patches *clustertemplate.Patches
}

func (f *templateFlags) addPatchFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.patchURL, "patch-repo-url", "", "repository that has a folder for each cluster with patches")
	cmd.Flags().StringVar(&f.patchPath, "patch-repo-path", "", "folder of that repository that holds those folders (default: its root)")
	cmd.Flags().StringVar(&f.patchBranch, "patch-repo-revision", "", "branch of that repository (default: its default branch)")
}

func (f *templateFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.noApply, "no-apply", false, "do the git part only, which needs no hub")
	f.addHubFlags(cmd)
}

func (f *templateFlags) addHubFlags(cmd *cobra.Command) {
	f.hubFlags.addTo(cmd, "namespace of a new cluster's Application, and of its objects that name none")
}

func (f *templateFlags) check() error {
	switch {
	case f.patchURL == "" && f.noApply:
		return errors.New("--no-apply works on git alone; add --patch-repo-url")
	case f.patchURL == "" && f.patchPath+f.patchBranch != "":
		return errors.New("--patch-repo-path and --patch-repo-revision need --patch-repo-url")
	case f.patchURL == "":
		return nil
	}
	repository, urlErr := git.ParseRemote(f.patchURL)
	path, pathErr := git.CleanPath(f.patchPath)
	f.patches = &clustertemplate.Patches{Repository: repository, Path: path, Branch: f.patchBranch}
	return cmp.Or(ofFlag("patch-repo-url", urlErr), ofFlag("patch-repo-path", pathErr), ofFlag("patch-repo-revision", git.CheckRevision(f.patchBranch)))
}

func ofFlag(name string, err error) error {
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

// A job is one run of such a command.
type job struct {
	*cobra.Command
	repositories *clustertemplate.Repositories
	// hub is nil for a job that needs none.
	hub *clustertemplate.Hub
	// begun is true from the first write.
	begun bool
}

// running gives a command its job, and says after a failure what has become of it.
func (f *templateFlags) running(needsHub func() bool, run func(context.Context, *job) error) func(*cobra.Command, []string) error {
	return failing(func(cmd *cobra.Command) error {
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
		case err == nil || errors.As(err, &stopped{}):
			return err
		case j.begun:
			return fmt.Errorf("%w\nNothing is lost. Run the same command again to finish", err)
		}
		return fmt.Errorf("%w\nNothing has been changed", err)
	})
}

// openForTemplates can write any kind, and so needs discovery, which only a timeout can end.
func (f *templateFlags) openForTemplates() (*clustertemplate.Hub, error) {
	c, err := f.open()
	if err != nil {
		return nil, err
	}
	config := rest.CopyConfig(c.config)
	config.Timeout, config.QPS, config.WarningHandler = cmp.Or(config.Timeout, lookTimeout), -1, rest.NoWarnings{}
	hub, err := client.New(config, client.Options{Scheme: scheme.New()})
	return &clustertemplate.Hub{Client: hub, Namespace: c.contextNamespace}, err
}

func (j *job) say(format string, args ...any) {
	_, _ = fmt.Fprintf(j.OutOrStdout(), format+"\n", args...)
}

func (j *job) check(ctx context.Context, changes []*clustertemplate.Change) error {
	var errs []error
	for _, c := range changes {
		if c.Unbuilt != nil {
			j.PrintErrf("%s: %v\nSkipped, for that reason: checking that the commit exists and builds, that each patch matches, that references hold, "+
				"and that the hub accepts the objects from you. If it is a Cluster API cluster, it will not be joined.\n", c.Name, c.Unbuilt)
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
	j.begun = true
	return clustertemplate.Publish(ctx, changes, subject, func(line string) { j.say("%s", line) })
}

// carryOut writes git, and then the hub.
func (j *job) carryOut(ctx context.Context, changes []*clustertemplate.Change, subject func([]*clustertemplate.Change) string) error {
	if err := j.publish(ctx, changes, subject); err != nil || j.hub == nil {
		return err
	}
	var errs []error
	for _, c := range changes {
		if err := j.hub.Apply(ctx, c); err != nil {
			errs = append(errs, err)
		} else {
			j.say("Applied %s at %s.", c.Name, git.Short(c.Pin.Commit))
		}
	}
	return errors.Join(errs...)
}

// A stopped cluster needs more than the same command again.
type stopped struct{ error }

// await prints each change of a cluster's progress, and outlasts a hub that is briefly away.
func (j *job) await(ctx context.Context, name string, limit timeoutFlag, look func(context.Context) (clustertemplate.Progress, error)) error {
	ctx, cancel := limit.apply(ctx)
	defer cancel()
	var last string
	err := wait.PollUntilContextCancel(ctx, 500*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		p, err := look(ctx)
		line := strings.TrimSuffix(p.Stage+": "+p.Message, ": ")
		switch {
		case apierrors.IsForbidden(err) || ctx.Err() != nil:
			return false, cmp.Or(err, ctx.Err())
		case p.Failed:
			return false, stopped{fmt.Errorf("%s has failed at %s", name, line)}
		case err != nil:
			line = err.Error()
		}
		if line != last && line != "" {
			last = line
			j.say("  %s", line)
		}
		return p.Done, nil
	})
	if errors.Is(ctx.Err(), context.DeadlineExceeded) && err != nil {
		return fmt.Errorf("after %s, %s is still at %s", limit.limit, name, last)
	}
	return err
}
