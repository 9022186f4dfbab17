package view

import (
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// CheckRank orders checks so that those that need attention come first.
func CheckRank(c v1alpha1.CheckStatus) int {
	return slices.Index([]v1alpha1.CheckState{v1alpha1.CheckFailed, v1alpha1.CheckWaiting, v1alpha1.CheckRunning, v1alpha1.CheckPassed}, c.State)
}

// NewlyPassed returns the checks that have passed on a cluster since an earlier status of it.
func NewlyPassed(now, before v1alpha1.ClusterStatus) []v1alpha1.CheckStatus {
	return slices.DeleteFunc(slices.Clone(now.Checks), func(c v1alpha1.CheckStatus) bool {
		return c.State != v1alpha1.CheckPassed ||
			slices.ContainsFunc(before.Checks, func(old v1alpha1.CheckStatus) bool { return old.Name == c.Name && old.State == c.State })
	})
}
