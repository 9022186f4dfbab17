package render

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// exactProperties decodes properties that have been checked, and keeps every digit of their integers. KubeVela's parser
// rounds them to float64.
func exactProperties(properties *runtime.RawExtension) map[string]any {
	var values map[string]any
	if properties != nil {
		_ = kjson.Unmarshal(properties.Raw, &values) // checkSpec has refused properties that are not a map.
	}
	return values
}

// walkProperties visits, in order, every value in the properties of a component and its traits.
func walkProperties(spec common.ApplicationComponent, visit func(input.FieldPath, any)) {
	walk(input.FieldPath{"properties"}, exactProperties(spec.Properties), visit)
	for i, trait := range spec.Traits {
		walk(input.FieldPath{"traits", i, "properties"}, exactProperties(trait.Properties), visit)
	}
}

func walk(at input.FieldPath, value any, visit func(input.FieldPath, any)) {
	visit(at, value)
	switch v := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			walk(append(at, key), v[key], visit)
		}
	case []any:
		for i, item := range v {
			walk(append(at, i), item, visit)
		}
	}
}

// rounded returns a number as KubeVela writes it after converting it to float64.
func rounded(n int64) string { return strconv.FormatFloat(float64(n), 'f', -1, 64) }

// checkDigits refuses large integers where Flotilla cannot stop KubeVela from rounding them: in an opaque component,
// and where KubeVela merges its own override policy.
func (c *Component) checkDigits() input.Problems {
	written := map[string]int64{}
	note := func(_ input.FieldPath, value any) {
		if n, ok := value.(int64); ok && rounded(n) != strconv.FormatInt(n, 10) {
			written[rounded(n)] = n
		}
	}
	app := c.revision.Spec.Application.Spec
	for _, spec := range app.Components {
		if spec.Name == c.Spec.Name {
			walkProperties(spec, note)
		}
	}
	for _, policy := range app.Policies {
		if policy.Type == v1alpha1.OverridePolicyType {
			walk(nil, exactProperties(policy.Properties), note)
		}
	}
	if len(written) == 0 {
		return nil
	}
	var problems input.Problems
	walkProperties(c.Spec, func(at input.FieldPath, value any) {
		if n, ok := value.(int64); ok && c.Opaque != "" && rounded(n) != strconv.FormatInt(n, 10) {
			problems = append(problems, input.ProblemAt(at.From(nil), "KubeVela would round %d to %s; put it in quotes", n, rounded(n)))
		}
		switch value.(type) {
		case int64, float64:
			if text, _ := json.Marshal(value); written[string(text)] != 0 {
				problems = append(problems, input.ProblemAt(at.From(nil),
					"KubeVela's override policy rounds %d to %s; put it in quotes, or set it with a clusterset-override policy", written[string(text)], text))
			}
		}
	})
	return problems
}
