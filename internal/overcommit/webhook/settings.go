package webhook

import (
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-oam/flotilla/internal/overcommit"
)

// The servers report in these annotations of the registration, which the component's health policy reads.
const (
	// annotationRatios has those in force. A server that starts beside bad ones takes them from there.
	annotationRatios = "flotilla.oam.dev/ratios"
	// annotationObserved is the resource version of the ConfigMap that the report is about.
	annotationObserved = "flotilla.oam.dev/observed"
	annotationTrouble  = "flotilla.oam.dev/trouble"
)

// settings are the ratios in force, and what the server makes of its ConfigMap.
type settings struct {
	// ratios is nil until there have been good ones.
	ratios   overcommit.Ratios
	observed string
	// complaint says why the ConfigMap's ratios are not in force, if they are not.
	complaint string
}

// updated takes a ConfigMap's ratios, unless it is missing or they are bad.
func (s settings) updated(config *corev1.ConfigMap, name string, reported map[string]string) settings {
	next, mistakes := settings{ratios: s.ratios}, []string{"it does not exist"}
	if config != nil {
		ratios, flaws := overcommit.ParseRatios(config.Data)
		if next.observed = config.ResourceVersion; len(flaws) == 0 {
			next.ratios = ratios
			return next
		}
		mistakes = nil
		for _, flaw := range flaws[:min(len(flaws), 3)] {
			mistakes = append(mistakes, fmt.Sprintf("%s: %s", flaw.Steps, flaw.Message))
		}
	}
	next.complaint = fmt.Sprintf("ConfigMap %s: %s", name, strings.Join(mistakes, "; "))
	if next.ratios == nil && json.Unmarshal([]byte(reported[annotationRatios]), &next.ratios) != nil {
		next.ratios = nil
	}
	if next.ratios != nil {
		next.complaint = "keeping the last good ratios; " + next.complaint
	}
	return next
}

// report returns the annotations that tell of the settings, and of any other trouble.
func (s settings) report(trouble string) (map[string]string, error) {
	ratios, err := json.Marshal(s.ratios)
	if s.complaint != "" {
		trouble = s.complaint
	}
	return map[string]string{annotationRatios: string(ratios), annotationObserved: s.observed, annotationTrouble: trouble}, err
}
