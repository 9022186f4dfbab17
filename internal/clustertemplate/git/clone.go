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

// NewClone clones a repository into a new folder below parent, which the caller must remove. If mayPrompt
// is false, git fails instead of asking for a password.
func NewClone(ctx context.Context, remote Remote, parent string, mayPrompt bool) (*Clone, error) {
	dir, err := os.MkdirTemp(parent, "clone")
	if err != nil {
		return nil, err
	}
	// If a git hook runs this program, these variables refer to the hook's own repository.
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
	return c.gitWithInput(ctx, nil, args...)
}

func (c *Clone) gitWithInput(ctx context.Context, input []byte, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Env, cmd.Stdin, cmd.Stderr = c.env, bytes.NewReader(input), &stderr
	cmd.WaitDelay = time.Second // Git's transport helpers keep the pipes open after git is killed.
	out, err := cmd.Output()
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case errors.Is(err, exec.ErrWaitDelay): // Git succeeded, but an SSH master connection still has the pipes open.
	case err != nil && stderr.Len() > 0:
		return "", errors.New(c.Remote.masked(strings.TrimSpace(stderr.String())))
	case err != nil:
		return "", err
	}
	return strings.TrimSpace(string(out)), nil
}

// lookup returns the ID of a git object, or "" if there is none with that name.
func (c *Clone) lookup(ctx context.Context, name string) string {
	id, _ := c.git(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", name)
	return id
}

// HasBranch reports whether a revision is the name of a branch.
func (c *Clone) HasBranch(ctx context.Context, revision string) bool {
	_, err := c.git(ctx, "show-ref", "--verify", "--quiet", "refs/heads/"+revision)
	return err == nil
}

// defaultBranch returns the name of the default branch. In an empty repository, that branch has no commit yet.
func (c *Clone) defaultBranch(ctx context.Context) (string, error) {
	head, err := c.git(ctx, "symbolic-ref", "HEAD")
	if head = strings.TrimPrefix(head, "refs/heads/"); err != nil || c.HasBranch(ctx, head) {
		return head, err
	}
	// git init --bare sets HEAD to a branch that may never be pushed.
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
		// No branch or tag contains the commit, but the server may still have it.
		_, _ = c.git(ctx, "fetch", "--quiet", "--", c.Remote.forGit(), revision)
	}
	if commit := c.lookup(ctx, revision+"^{commit}"); commit != "" {
		return commit, nil
	}
	return "", errors.Join(context.Cause(ctx), fmt.Errorf("%s has no revision %q; give a branch, a tag or a commit that has been pushed", c.Remote, revision))
}

// Checkout returns a folder with the files of a commit. The folder has a random name, so files in one
// checkout cannot refer to another.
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
		return "", fmt.Errorf("cannot check out %s of %s: %w", Short(commit), c.Remote, err)
	}
	c.checkouts[commit], err = filepath.EvalSymlinks(dir)
	return c.checkouts[commit], err
}

// Count returns the number of commits after from, up to to, that change any of the paths.
func (c *Clone) Count(ctx context.Context, from, to string, paths []string) (int, error) {
	count, err := c.git(ctx, append([]string{"rev-list", "--count", "--end-of-options", from + ".." + to, "--"}, paths...)...)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(count)
}
