package helm

import (
	"errors"
	"fmt"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// chooseVersion returns the published version that equals wanted, or else the highest one in the range wanted. As in
// Helm, a range excludes pre-releases unless it mentions one.
func chooseVersion(published []string, wanted string) (string, error) {
	if slices.Contains(published, wanted) {
		return wanted, nil
	}
	var versions []*semver.Version
	for _, text := range published {
		if version, err := semver.NewVersion(text); err == nil {
			versions = append(versions, version)
		}
	}
	slices.SortStableFunc(versions, func(a, b *semver.Version) int { return b.Compare(a) })
	if wanted == latest {
		wanted = "*"
	}
	allowed, err := semver.NewConstraint(wanted)
	var others []string
	for _, version := range versions {
		if err == nil && allowed.Check(version) {
			return version.Original(), nil
		}
		others = append(others, version.Original())
	}
	if len(others) == 0 {
		return "", errors.New("the chart has no such version, and no numbered one; publish it, or correct chart.version")
	}
	return "", fmt.Errorf("the chart has no such version; set chart.version to one of %s", input.AbbreviateList(others))
}
