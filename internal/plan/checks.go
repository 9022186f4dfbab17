package plan

import "github.com/flotilla-oam/flotilla/internal/input"

// To add a check, write a function in a file named check_NAME.go and add it to one of the two lists below.
// A check returns problems and changes nothing. Each message says what is wrong and how to fix it.

// stepChecks check an Application as it is written, without definitions or clusters. They run once for each
// clusterset-deploy step, after its policies are read. Previews, the admission webhook and the controller all run them.
//
// s.app is the Application, and s.components holds the components that the step deploys. A step may already have other
// problems, so a check must not assume that the rest of it is valid.
var stepChecks = []func(s *Step) input.Problems{
	checkComponentOverrides,
	checkTrafficProperty,
	checkPreviewOwner,
}

// objectChecks check each rendered object on each cluster, after overrides. Previews and the controller run them.
// The admission webhook does not, because it renders nothing.
//
// o.Final is the object. Clusters share it, so it must not be changed. s.objectProblem returns a problem that points at
// the line to fix.
var objectChecks = []func(s *Step, part Part, o Object) input.Problems{
	checkValidity,
	checkRatios,
}
