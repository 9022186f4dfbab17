// Package plan works out which objects each cluster gets from an Application. The controller deploys a plan, and the
// CLI prints the same one.
//
// Each clusterset-deploy step goes through these stages:
//
//	read      parse the step and its policies       step.go
//	select    choose the clusters                   select.go
//	render    render each component                 planner.go, variants.go, package render
//	override  patch the rendered objects            package override
//	check     refuse what is invalid                checks.go, package validate
//	schedule  divide the clusters into waves        schedule.go, traffic.go
//	gate      plan the checks of each turn          rollout_checks.go, package checkpolicy
//
// To add a check, start in checks.go. The files named builtin*.go read KubeVela's built-in steps, which are only
// previewed.
//
// The package itself reads no file and calls no API. Charts, CRDs and a chart's view of a cluster come from sources that
// the caller passes in.
package plan
