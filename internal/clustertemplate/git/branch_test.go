package git

import (
	"strings"
	"testing"

	"github.com/flotilla-oam/flotilla/internal/clustertemplate/git/gittest"
)

func branchOf(t *testing.T, repository gittest.Repository) *Branch {
	t.Helper()
	clone, err := NewClone(t.Context(), Remote{public: "file://" + repository.Dir}, t.TempDir(), false)
	if err != nil {
		t.Fatal(err)
	}
	branch, err := clone.Branch(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	return branch
}

func TestTheLoserOfARaceForAFolderOverwritesNothing(t *testing.T) {
	repository := gittest.New(t, "trunk")
	first, second := branchOf(t, repository), branchOf(t, repository)
	write := func(b *Branch, folder, text string) error {
		return b.Publish(t.Context(), "Write "+text, []Edit{{Folder: folder, Files: map[string][]byte{"file": []byte(text)}}})
	}
	if err := write(first, "eu", "one"); err != nil {
		t.Fatal(err)
	}
	if err := write(second, "eu", "two"); err == nil || !strings.Contains(err.Error(), "someone else has just changed eu") {
		t.Errorf("got %v", err)
	}
	if err := write(second, "us", "three"); err != nil {
		t.Error(err)
	}
	if got := repository.Git("show", "trunk:eu/file", "trunk:us/file"); got != "onethree" {
		t.Errorf("the files hold %q", got)
	}
}

func TestTheOnlyBranchIsUsedIfTheDefaultWasNeverPushed(t *testing.T) {
	repository := gittest.New(t, "trunk")
	repository.Copy("gittest")
	repository.Git("symbolic-ref", "HEAD", "refs/heads/master")
	if got := branchOf(t, repository).Name; got != "trunk" {
		t.Errorf("the branch is %s", got)
	}
}
