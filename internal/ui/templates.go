package ui

import (
	"cmp"
	"embed"
	"fmt"
	"html/template"
	"path"
	"regexp"
	"strings"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/view"
)

//go:embed templates
var templateFiles embed.FS

// parseTemplates returns the templates, whose links are derived from root. No function here returns template.HTML
// or the like, so html/template escapes everything.
func parseTemplates(root link) *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"to":       root.To,
		"isWebURL": isWebURL,

		"health":     healthBadge,
		"checkState": checkBadge,
		"outcome":    outcomeBadge,
		"bar":        progressBar,
		"plot":       drawPlot,

		"abbreviate":    input.AbbreviateList,
		"base":          path.Base,
		"path":          path.Join,
		"join":          strings.Join,
		"shortImage":    shortImage,
		"count":         count,
		"shortRevision": shortRevision,
		"words":         strings.Fields,
		"reason":        reasonText,
		"component":     componentText,
		"logText":       logText,
		"value":         valueText,
		"rest":          func(percent int32) int32 { return 100 - percent },
		"isSet":         func(value any) bool { return value != nil },
		"subject":       func(a view.Attention) link { return attentionLink(root, a) },
	}).ParseFS(templateFiles, "templates/*.html"))
}

// count returns a number with its noun, such as "2 clusters".
func count(n any, noun string) string {
	if fmt.Sprint(n) != "1" {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// shortRevision turns shop-v2 into v2, for places that already name the Application.
func shortRevision(application, revision string) string {
	return strings.TrimPrefix(revision, application+"-")
}

// shortImage leaves out an image's registry, and also its name if that is the Application's, so that the tag fits.
func shortImage(application, image string) string {
	return strings.TrimPrefix(path.Base(image), application+":")
}

var innerCapital = regexp.MustCompile(`\B[A-Z]`)

// reasonText turns ShiftingTraffic into "Shifting traffic".
func reasonText(reason string) string {
	return innerCapital.ReplaceAllStringFunc(reason, func(capital string) string { return " " + strings.ToLower(capital) })
}

var componentWords = map[v1alpha1.ComponentState]string{
	v1alpha1.ComponentNotApplied:   "Not applied yet",
	v1alpha1.ComponentNonCompliant: "Not ready",
	v1alpha1.ComponentCompliant:    "Ready",
	v1alpha1.ComponentAsleep:       "Asleep",
	v1alpha1.ComponentTimeout:      "Not ready in time",
}

// componentText describes the state of a component on a cluster with the given health.
func componentText(state v1alpha1.ComponentState, cluster view.Health) string {
	if cluster == view.HealthUnreachable && state != v1alpha1.ComponentNotApplied {
		return "Not known"
	}
	return cmp.Or(componentWords[state], string(state))
}

// terminalCodes matches the escape sequences with which programs colour their logs.
var terminalCodes = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`)

func logText(lines []string) string {
	return terminalCodes.ReplaceAllString(strings.Join(lines, "\n"), "")
}
