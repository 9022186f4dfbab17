package helm

import (
	"slices"
	"strings"
)

// AnnotationRegenerate is the annotation of an Application that lists the charts whose generated values may be
// replaced.
const AnnotationRegenerate = "flotilla.oam.dev/regenerate"

// MayRegenerate reports whether AnnotationRegenerate lists a component.
func MayRegenerate(annotations map[string]string, component string) bool {
	return slices.Contains(strings.Split(strings.ReplaceAll(annotations[AnnotationRegenerate], " ", ""), ","), component)
}

// IsChart reports whether a component's type, which may have a version, is helmchart.
func IsChart(componentType string) bool {
	name, _, _ := strings.Cut(componentType, "@")
	return name == ComponentType
}
