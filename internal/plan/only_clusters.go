package plan

import (
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// OnlyCreatesClusters reports whether an Application creates or joins clusters, and deploys nothing.
func OnlyCreatesClusters(app *v1beta1.Application) bool {
	joins := slices.ContainsFunc(kubevela.Steps(app), func(step kubevela.Step) bool { return step.Type == kubevela.StepJoinCluster })
	onlyVClusters := !slices.ContainsFunc(app.Spec.Components, func(c common.ApplicationComponent) bool { return !kubevela.IsVCluster(c) })
	return (joins || len(app.Spec.Components) > 0) && onlyVClusters && len(Steps(app)) == 0
}
