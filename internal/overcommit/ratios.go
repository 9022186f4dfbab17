package overcommit

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// A Ratio is the name of a percentage. The component's parameter and the ConfigMap's key have the same name.
type Ratio string

// There is one ratio for each rule.
const (
	MemoryRequestToLimit Ratio = "memoryRequestToLimitPercent"
	LimitCPUToMemory     Ratio = "limitCPUToMemoryPercent"
	CPURequestToLimit    Ratio = "cpuRequestToLimitPercent"
)

var maxPercent = map[Ratio]int64{MemoryRequestToLimit: 100, LimitCPUToMemory: 10000, CPURequestToLimit: 100}

// Parse parses a percentage, and checks that it is in the ratio's range.
func (r Ratio) Parse(text string) (int64, error) {
	percent, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil || percent < 1 || percent > maxPercent[r] {
		return 0, fmt.Errorf("%.20q is not a whole number from 1 to %d; give one, or leave the ratio out", text, maxPercent[r])
	}
	return percent, nil
}

// Ratios are percentages by name. A rule is off if its ratio is missing.
type Ratios map[Ratio]int64

// ParseRatios parses a ConfigMap's data. An empty value counts as missing, because KubeVela never removes a key
// from a ConfigMap.
func ParseRatios(data map[string]string) (Ratios, []input.FieldError) {
	ratios := Ratios{}
	var problems []input.FieldError
	for _, key := range slices.Sorted(maps.Keys(data)) {
		path, ratio := input.FieldPath{"data", key}, Ratio(key)
		if maxPercent[ratio] == 0 {
			known := []string{string(MemoryRequestToLimit), string(LimitCPUToMemory), string(CPURequestToLimit)}
			problems = append(problems, input.NewFieldError(path, "no ratio has this name%s", input.Suggest(key, known))...)
		} else if percent, err := ratio.Parse(data[key]); err == nil {
			ratios[ratio] = percent
		} else if data[key] != "" {
			problems = append(problems, input.NewFieldError(path, "%v", err)...)
		}
	}
	return ratios, problems
}
