// Package overcommit decides the requests and limits that a new pod gets, by the
// rules of OpenShift's ClusterResourceOverride.
package overcommit

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// A Ratio is named as the component's parameter, and as its ConfigMap's key.
type Ratio string

// There is one ratio for each rule.
const (
	MemoryRequestToLimit Ratio = "memoryRequestToLimitPercent"
	LimitCPUToMemory     Ratio = "limitCPUToMemoryPercent"
	CPURequestToLimit    Ratio = "cpuRequestToLimitPercent"
)

var highest = map[Ratio]int64{MemoryRequestToLimit: 100, LimitCPUToMemory: 10000, CPURequestToLimit: 100}

// Parse reads a percentage that is in the ratio's range.
func (r Ratio) Parse(text string) (int64, error) {
	percent, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil || percent < 1 || percent > highest[r] {
		return 0, fmt.Errorf("%.20q is not a whole number from 1 to %d; give one, or leave the ratio out", text, highest[r])
	}
	return percent, nil
}

// Ratios are percentages. A rule whose ratio is missing is off.
type Ratios map[Ratio]int64

// ParseRatios reads a ConfigMap's data. An empty value counts as none, because
// KubeVela never takes a key out of a ConfigMap.
func ParseRatios(data map[string]string) (Ratios, []input.FieldError) {
	ratios := Ratios{}
	var flaws []input.FieldError
	for _, key := range slices.Sorted(maps.Keys(data)) {
		at, ratio := input.FieldPath{"data", key}, Ratio(key)
		if highest[ratio] == 0 {
			known := []string{string(MemoryRequestToLimit), string(LimitCPUToMemory), string(CPURequestToLimit)}
			flaws = append(flaws, input.NewFieldError(at, "no ratio has this name%s", input.Suggest(key, known))...)
		} else if percent, err := ratio.Parse(data[key]); err == nil {
			ratios[ratio] = percent
		} else if data[key] != "" {
			flaws = append(flaws, input.NewFieldError(at, "%v", err)...)
		}
	}
	return ratios, flaws
}
