package git

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	commitID = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	// Unlike a ref, a revision may select an ancestor, as in main~2.
	revision = regexp.MustCompile(`^[\pL\pN_][\pL\pN_./+@~^-]*$`)
)

// IsCommit reports whether a revision is the full ID of a commit.
func IsCommit(revision string) bool { return commitID.MatchString(revision) }

// Short abbreviates the id of a commit.
func Short(commit string) string { return commit[:min(len(commit), 7)] }

// CheckRevision rejects text that git could read as an option or a range. An empty revision means the default branch.
func CheckRevision(text string) error {
	if text != "" && (!revision.MatchString(text) || strings.Contains(text, "..")) {
		return fmt.Errorf("%q is not a revision; give a branch, a tag or a commit", text)
	}
	return nil
}

// CleanPath validates and normalises the path of a folder in a repository. The root is ".".
func CleanPath(text string) (string, error) {
	escapes := slices.ContainsFunc(strings.Split(text, "/"), func(part string) bool { return part == ".." || strings.EqualFold(part, ".git") })
	if escapes || strings.ContainsAny(text, `\?#`) || strings.ContainsFunc(text, unicode.IsControl) {
		return "", fmt.Errorf(`%q is not a folder of the repository; write it from the root, with / between folders and no "..", ".git", "?" or "#"`, text)
	}
	return path.Clean(strings.TrimLeft(text, "/")), nil
}
