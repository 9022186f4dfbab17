package git

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	pushAttempts = 40
	// A push can fail because another push holds the branch's lock and has not moved the branch yet. So an
	// unchanged tip is tried several times.
	attemptsOnOneTip = 3
	pushPause        = 100 * time.Millisecond
)

// A Branch is a branch of a clone, to which commits can be pushed.
type Branch struct {
	*Clone
	Name string
	// Tip is empty while the repository has no commit.
	Tip string
}

// Branch returns a branch by its name or, if that is empty, the default one.
func (c *Clone) Branch(ctx context.Context, name string) (*Branch, error) {
	err := CheckRevision(name)
	if name == "" {
		name, err = c.defaultBranch(ctx)
	}
	if err != nil {
		return nil, err
	}
	if c.HasBranch(ctx, name) {
		return &Branch{c, name, c.lookup(ctx, "refs/heads/"+name)}, context.Cause(ctx)
	}
	if others, err := c.git(ctx, "for-each-ref", "--count=1", "refs/heads"); err != nil || others != "" {
		return nil, cmp.Or(err, fmt.Errorf("%s has no branch %q; push one, or name another", c.Remote, name))
	}
	return &Branch{Clone: c, Name: name}, nil
}

// Version returns the ID of the git object at a path, or "" if there is nothing at that path.
func (b *Branch) Version(ctx context.Context, path string) string {
	if b.Tip == "" {
		return ""
	}
	return b.lookup(ctx, b.Tip+":"+path)
}

// Removed reports whether a path does not exist now, but did in an earlier commit.
func (b *Branch) Removed(ctx context.Context, path string) bool {
	if b.Tip == "" || b.Version(ctx, path) != "" {
		return false
	}
	last, _ := b.git(ctx, "rev-list", "--max-count=1", b.Tip, "--", path)
	return last != ""
}

// An Edit writes files into a folder. An Edit without files removes the folder.
type Edit struct {
	Folder string
	// BaseVersion is the Version of the folder on which the edit is based.
	BaseVersion string
	Files       map[string][]byte
}

// Publish pushes edits as one commit, and never forces the push. If someone else has pushed first, it
// creates the commit again on top of theirs.
func (b *Branch) Publish(ctx context.Context, message string, edits []Edit) error {
	for attempt, onThisTip := 1, 1; ; attempt, onThisTip = attempt+1, onThisTip+1 {
		commit, err := b.commit(ctx, message, edits)
		if err != nil {
			return err
		}
		_, pushErr := b.git(ctx, "push", "--quiet", "--", b.Remote.forGit(), commit+":refs/heads/"+b.Name)
		if pushErr == nil {
			b.Tip = commit
			return nil
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(wait.Jitter(pushPause, float64(attempt))):
		}
		switch tip := b.fetch(ctx); {
		case tip == commit: // The push succeeded, and only its response was lost.
			b.Tip = commit
			return nil
		case tip != b.Tip && attempt < pushAttempts:
			b.Tip, onThisTip = tip, 0
		case onThisTip == attemptsOnOneTip || attempt >= pushAttempts:
			return fmt.Errorf("cannot push to branch %s of %s: %w", b.Name, b.Remote, pushErr)
		}
	}
}

// fetch returns the remote's tip, or the last known tip if the fetch fails.
func (b *Branch) fetch(ctx context.Context) string {
	if _, err := b.git(ctx, "fetch", "--quiet", "--", b.Remote.forGit(), "refs/heads/"+b.Name); err != nil {
		return b.Tip
	}
	return cmp.Or(b.lookup(ctx, "FETCH_HEAD"), b.Tip)
}

// commit uses only the index and no work tree, so a symbolic link in the repository cannot redirect a write.
func (b *Branch) commit(ctx context.Context, message string, edits []Edit) (string, error) {
	if _, err := b.git(ctx, "read-tree", cmp.Or(b.Tip, "--empty")); err != nil {
		return "", err
	}
	for _, edit := range edits {
		if b.Version(ctx, edit.Folder) != edit.BaseVersion {
			return "", cmp.Or(context.Cause(ctx), fmt.Errorf("someone else has just changed %s in %s", edit.Folder, b.Remote))
		}
		if err := b.stage(ctx, edit); err != nil {
			return "", fmt.Errorf("cannot write %s in %s: %w", edit.Folder, b.Remote, err)
		}
	}
	tree, err := b.git(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	args := []string{"commit-tree", tree}
	if b.Tip != "" {
		args = append(args, "-p", b.Tip)
	}
	if signs, _ := b.git(ctx, "config", "--type=bool", "commit.gpgSign"); signs == "true" {
		args = append(args, "-S")
	}
	if _, err := b.git(ctx, "var", "GIT_COMMITTER_IDENT"); err != nil { // The user of a CI pipeline often has no git identity.
		args = slices.Concat([]string{"-c", "user.name=Flotilla", "-c", "user.email=flotilla@localhost"}, args)
	}
	return b.gitWithInput(ctx, []byte(message+"\n"), args...)
}

func (b *Branch) stage(ctx context.Context, edit Edit) error {
	if len(edit.Files) == 0 {
		_, err := b.git(ctx, "rm", "-r", "--cached", "--force", "--quiet", "--", edit.Folder)
		return err
	}
	for name, content := range edit.Files {
		blob, err := b.gitWithInput(ctx, content, "hash-object", "-w", "--stdin")
		if err == nil {
			_, err = b.git(ctx, "update-index", "--add", "--cacheinfo", "100644,"+blob+","+path.Join(edit.Folder, name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
