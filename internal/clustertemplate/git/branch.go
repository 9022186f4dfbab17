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
	// A push can lose the lock on a branch to one that has yet to move it.
	attemptsOnOneTip = 3
	pushPause        = 100 * time.Millisecond
)

// A Branch is one that commits are pushed to.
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

// Version identifies what is at a path. It is empty if nothing is.
func (b *Branch) Version(ctx context.Context, path string) string {
	if b.Tip == "" {
		return ""
	}
	return b.lookup(ctx, b.Tip+":"+path)
}

// Removed reports whether a path that has nothing now once had something.
func (b *Branch) Removed(ctx context.Context, path string) bool {
	if b.Tip == "" || b.Version(ctx, path) != "" {
		return false
	}
	last, _ := b.git(ctx, "rev-list", "--max-count=1", b.Tip, "--", path)
	return last != ""
}

// An Edit writes files into a folder or, if it has none, removes the folder.
type Edit struct {
	Folder string
	// Of is the Version of the folder that the edit was decided from.
	Of    string
	Files map[string][]byte
}

// Publish pushes edits as one commit, and never forces. When someone else has
// pushed first, it makes the commit again on top of theirs.
func (b *Branch) Publish(ctx context.Context, message string, edits []Edit) error {
	for attempt, onThisTip := 1, 1; ; attempt, onThisTip = attempt+1, onThisTip+1 {
		commit, err := b.commit(ctx, message, edits)
		if err != nil {
			return err
		}
		_, refusal := b.git(ctx, "push", "--quiet", "--", b.Remote.forGit(), commit+":refs/heads/"+b.Name)
		if refusal == nil {
			b.Tip = commit
			return nil
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(wait.Jitter(pushPause, float64(attempt))):
		}
		switch tip := b.fetch(ctx); {
		case tip == commit: // Only the answer was lost.
			b.Tip = commit
			return nil
		case tip != b.Tip && attempt < pushAttempts:
			b.Tip, onThisTip = tip, 0
		case onThisTip == attemptsOnOneTip || attempt >= pushAttempts:
			return fmt.Errorf("cannot push to branch %s of %s: %w", b.Name, b.Remote, refusal)
		}
	}
}

// fetch returns the remote's tip, or the one that was known if it does not tell.
func (b *Branch) fetch(ctx context.Context) string {
	if _, err := b.git(ctx, "fetch", "--quiet", "--", b.Remote.forGit(), "refs/heads/"+b.Name); err != nil {
		return b.Tip
	}
	return cmp.Or(b.lookup(ctx, "FETCH_HEAD"), b.Tip)
}

// commit works on the index alone, so no link in the repository can lead a write astray.
func (b *Branch) commit(ctx context.Context, message string, edits []Edit) (string, error) {
	if _, err := b.git(ctx, "read-tree", cmp.Or(b.Tip, "--empty")); err != nil {
		return "", err
	}
	for _, edit := range edits {
		if b.Version(ctx, edit.Folder) != edit.Of {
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
	if _, err := b.git(ctx, "var", "GIT_COMMITTER_IDENT"); err != nil { // A pipeline's user often has no name.
		args = slices.Concat([]string{"-c", "user.name=Flotilla", "-c", "user.email=flotilla@localhost"}, args)
	}
	return b.gitReading(ctx, []byte(message+"\n"), args...)
}

func (b *Branch) stage(ctx context.Context, edit Edit) error {
	if len(edit.Files) == 0 {
		_, err := b.git(ctx, "rm", "-r", "--cached", "--force", "--quiet", "--", edit.Folder)
		return err
	}
	for name, content := range edit.Files {
		blob, err := b.gitReading(ctx, content, "hash-object", "-w", "--stdin")
		if err == nil {
			_, err = b.git(ctx, "update-index", "--add", "--cacheinfo", "100644,"+blob+","+path.Join(edit.Folder, name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
