package webhook

import (
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-oam/flotilla/internal/overcommit"
)

// The servers report their state in these annotations of the registration. The component's health policy reads
// them.
const (
	// annotationRatios has the ratios in effect. A server that starts while the ConfigMap is invalid uses these.
	annotationRatios = "flotilla.oam.dev/ratios"
	// annotationObserved is the resource version of the ConfigMap that the report is about.
	annotationObserved = "flotilla.oam.dev/observed"
	annotationProblem  = "flotilla.oam.dev/trouble"
)

// settings are the ratios in effect, and the result of reading the ConfigMap.
type settings struct {
	// ratios is nil until the server has seen valid ones.
	ratios   overcommit.Ratios
	observed string
	// configProblem says why the ConfigMap's ratios are not in effect. It is empty if they are.
	configProblem string
}

// updated returns the settings with a ConfigMap's ratios. If the ConfigMap is missing or invalid, it keeps the
// last good ratios: its own, or else those in the reported annotations.
func (s settings) updated(config *corev1.ConfigMap, name string, reported map[string]string) settings {
	next, problems := settings{ratios: s.ratios}, []string{"it does not exist"}
	if config != nil {
		ratios, fieldErrors := overcommit.ParseRatios(config.Data)
		if next.observed = config.ResourceVersion; len(fieldErrors) == 0 {
			next.ratios = ratios
			return next
		}
		problems = nil
		for _, fieldError := range fieldErrors[:min(len(fieldErrors), 3)] {
			problems = append(problems, fmt.Sprintf("%s: %s", fieldError.Path, fieldError.Message))
		}
	}
	next.configProblem = fmt.Sprintf("ConfigMap %s: %s", name, strings.Join(problems, "; "))
	if next.ratios == nil && json.Unmarshal([]byte(reported[annotationRatios]), &next.ratios) != nil {
		next.ratios = nil
	}
	if next.ratios != nil {
		next.configProblem = "keeping the last good ratios; " + next.configProblem
	}
	return next
}

// report returns the annotations that describe the settings. A problem with the ConfigMap replaces the given one.
func (s settings) report(problem string) (map[string]string, error) {
	ratios, err := json.Marshal(s.ratios)
	if s.configProblem != "" {
		problem = s.configProblem
	}
	return map[string]string{annotationRatios: string(ratios), annotationObserved: s.observed, annotationProblem: problem}, err
}
