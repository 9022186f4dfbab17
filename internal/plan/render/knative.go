package render

import (
	"slices"
	"strings"

	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// MentionsKnativeService reports whether the component's templates or properties have Knative Serving's API version.
// It is for opaque components, whose objects are not known.
func (c *Component) MentionsKnativeService() bool {
	mentions := func(text string) bool { return strings.Contains(text, servingv1.SchemeGroupVersion.String()) }
	return slices.ContainsFunc(c.templates, mentions) || mentions(string(kubevela.RawProperties(c.Spec.Properties)))
}
