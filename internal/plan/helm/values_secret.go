package helm

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/flotilla-oam/flotilla/internal/input/masking"
)

// Masker returns a masker for all the values that the sources read from Secrets.
func (s *Sources) Masker() masking.Masker {
	var secrets []any
	if s != nil {
		for _, text := range s.Texts {
			if text.Kind != kindSecret {
				continue
			}
			values, _ := text.parse() // Values that do not parse never reach a chart.
			for _, value := range appendTexts(nil, values) {
				secrets = append(secrets, value)
				if strings.Contains(value, "\n") { // A template may indent it.
					for line := range strings.Lines(value) {
						secrets = append(secrets, strings.TrimSpace(line))
					}
				}
			}
		}
	}
	return masking.MaskerOf(map[string]any{"kind": kindSecret, "stringData": secrets})
}

func appendTexts(texts []string, value any) []string {
	switch v := value.(type) {
	case string:
		return append(texts, v)
	case float64:
		// A template prints a large number with an exponent, unless it converts it to an int.
		return append(texts, strconv.FormatFloat(v, 'f', -1, 64), fmt.Sprint(v))
	case map[string]any:
		for _, field := range v {
			texts = appendTexts(texts, field)
		}
	case []any:
		for _, item := range v {
			texts = appendTexts(texts, item)
		}
	}
	return texts
}
