package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Clone is a bare copy of a repository, in a temporary folder.
type Clone struct {
	Remote Remote
	// parent holds the clone and its checkouts.
	parent, dir string
	env         []string
	checkouts   map[string]string
}

// NewClone copies a repository into a new folder below parent, which the caller
// removes. Unless it may prompt, git fails where it would ask for a password.
func NewClone(ctx context.Context, remote Remote, parent string, mayPrompt bool) (*Clone, error) {
	dir, err := os.MkdirTemp(parent, "clone")
	if err != nil {
		return nil, err
	}
	// A hook that runs us has these set for its own repository.
	inherited := []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_QUARANTINE_PATH"}
	c := &Clone{Remote: remote, parent: parent, dir: dir, checkouts: map[string]string{}}
	c.env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(inherited, name)
	})
	c.env = append(c.env, "GIT_LITERAL_PATHSPECS=1")
	if !mayPrompt {
		c.env = append(c.env, "GIT_TERMINAL_PROMPT=0")
	}
	if _, err := c.git(ctx, "clone", "--bare", "--quiet", "--", remote.forGit(), dir); err != nil {
		return nil, fmt.Errorf("cannot read %s; check the URL, and that git ls-remote can read it: %w", remote, err)
	}
	c.env = append(c.env, "GIT_DIR="+dir)
	return c, nil
}

func (c *Clone) git(ctx context.Context, args ...string) (string, error) {
	return c.gitReading(ctx, nil, args...)
}

func (c *Clone) gitReading(ctx context.Context, input []byte, args ...string) (string, error) {
	var complaint strings.Builder
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Env, cmd.Stdin, cmd.Stderr = c.env, bytes.NewReader(input), &complaint
	cmd.WaitDelay = time.Second // Its transport helpers keep the pipes open when it is killed.
	out, err := cmd.Output()
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case errors.Is(err, exec.ErrWaitDelay): // An SSH master connection stays behind.
	case err != nil && complaint.Len() > 0:
		return "", errors.New(c.Remote.scrubbed(strings.TrimSpace(complaint.String())))
	case err != nil:
		return "", err
	}
	return strings.TrimSpace(string(out)), nil
}

// lookup returns the id of an object, or nothing if there is none of that name.
func (c *Clone) lookup(ctx context.Context, name string) string {
	id, _ := c.git(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", name)
	return id
}

// HasBranch reports whether a revision is the name of a branch.
func (c *Clone) HasBranch(ctx context.Context, revision string) bool {
	_, err := c.git(ctx, "show-ref", "--verify", "--quiet", "refs/heads/"+revision)
	return err == nil
}

// defaultBranch may have no commit yet, if the repository has none.
func (c *Clone) defaultBranch(ctx context.Context) (string, error) {
	head, err := c.git(ctx, "symbolic-ref", "HEAD")
	if head = strings.TrimPrefix(head, "refs/heads/"); err != nil || c.HasBranch(ctx, head) {
		return head, err
	}
	// git init --bare names a branch that nobody need ever push.
	listed, err := c.git(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
	switch branches := strings.Fields(listed); len(branches) {
	case 0:
		return head, err
	case 1:
		return branches[0], nil
	default:
		return "", fmt.Errorf("%s has no default branch; name one of %s", c.Remote, strings.Join(branches, ", "))
	}
}

// Resolve returns the commit of a revision or, if that is empty, of the default branch.
func (c *Clone) Resolve(ctx context.Context, revision string) (string, error) {
	err := CheckRevision(revision)
	if revision == "" {
		revision, err = c.defaultBranch(ctx)
	}
	if err != nil {
		return "", err
	}
	if IsCommit(revision) && c.lookup(ctx, revision+"^{commit}") == "" {
		// No branch or tag leads to it, but the server may still have it.
		_, _ = c.git(ctx, "fetch", "--quiet", "--", c.Remote.forGit(), revision)
	}
	if commit := c.lookup(ctx, revision+"^{commit}"); commit != "" {
		return commit, nil
	}
	return "", errors.Join(context.Cause(ctx), fmt.Errorf("%s has no revision %q; give a branch, a tag or a commit that has been pushed", c.Remote, revision))
}

// Checkout returns a folder with the files of a commit. Its name cannot be guessed from another's.
func (c *Clone) Checkout(ctx context.Context, commit string) (string, error) {
	if dir, done := c.checkouts[commit]; done {
		return dir, nil
	}
	dir, err := os.MkdirTemp(c.parent, "checkout")
	if err == nil {
		_, err = c.git(ctx, "read-tree", commit)
	}
	if err == nil {
		_, err = c.git(ctx, "-c", "core.autocrlf=false", "--work-tree="+dir, "checkout-index", "--all")
	}
	if err != nil {
		return "", fmt.Errorf("cannot check %s of %s out: %w", Short(commit), c.Remote, err)
	}
	c.checkouts[commit], err = filepath.EvalSymlinks(dir)
	return c.checkouts[commit], err
}

// Count returns how many commits lead from one to another and change any of some paths.
func (c *Clone) Count(ctx context.Context, from, to string, paths []string) (int, error) {
	count, err := c.git(ctx, append([]string{"rev-list", "--count", "--end-of-options", from + ".." + to, "--"}, paths...)...)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(count)
}
