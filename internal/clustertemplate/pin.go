package clustertemplate

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/flotilla-oam/flotilla/internal/clustertemplate/git"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// A Pin is a template at one commit.
type Pin struct {
	Repository git.Remote `json:"repository"`
	Path       string     `json:"path"`
	Commit     string     `json:"commit"`
	// Branch is the branch that promotions follow. If it is empty, they follow the default branch.
	Branch string `json:"branch,omitempty"`
}

// Template returns the URL of the template's folder without a commit, as kustomize writes it.
func (p Pin) Template() string {
	if p.Path == "." {
		return p.Repository.String()
	}
	return p.Repository.String() + "//" + p.Path
}

// resource returns the pin as an entry of a kustomization's resources. It has the two slashes even for the
// root folder, because without them kustomize guesses where the repository's URL ends.
func (p Pin) resource() string {
	path := p.Path
	if path == "." {
		path = ""
	}
	return p.Repository.String() + "//" + path + "?ref=" + p.Commit
}

// Check rejects a pin whose commit, path or branch is not valid. A stored pin may have been edited.
func (p Pin) Check() error {
	if !git.IsCommit(p.Commit) {
		return fmt.Errorf("the template is at %q; pin it to the whole id of a commit", p.Commit)
	}
	_, err := git.CleanPath(p.Path)
	return errors.Join(err, git.CheckRevision(p.Branch))
}

var resourceForm = regexp.MustCompile(`^((?:\w+://)?.+?)(?://(.*))?\?ref=(.*)$`)

func parsePin(resource, branch string) (pin Pin, err error) {
	parts := resourceForm.FindStringSubmatch(strings.TrimPrefix(resource, "git::"))
	if parts == nil {
		return pin, errors.New("the template's URL must end in ?ref=COMMIT")
	}
	pin.Commit, pin.Branch = parts[3], branch
	if pin.Repository, err = git.ParseRemote(parts[1]); err != nil {
		return pin, fmt.Errorf("the template's URL cannot be used; %w", err)
	}
	if pin.Path, err = git.CleanPath(parts[2]); err != nil {
		return pin, err
	}
	return pin, pin.Check()
}

var clusterName = regexp.MustCompile(`^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$`)

// CheckName rejects a name that is not valid for a cluster and its folder.
func CheckName(name string) error {
	if !clusterName.MatchString(name) || name == fleet.Hub {
		return fmt.Errorf("%q cannot name a cluster; use at most 40 lower-case letters, digits and hyphens, starting with a letter, and not %s", name, fleet.Hub)
	}
	if name == "true" || name == "false" || name == "null" {
		return fmt.Errorf("%q cannot name a cluster, as kustomize prints it with no quotes; choose another name", name)
	}
	return nil
}
