package render

import (
	"maps"
	"slices"
	"strings"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// checkSpec finds what KubeVela's parser would refuse, and reports it with clearer messages.
func checkSpec(revision *v1beta1.ApplicationRevision, spec common.ApplicationComponent) input.Problems {
	problems := checkIsMap(spec.Properties, field.NewPath("properties"))
	if _, legacy := revision.Spec.WorkloadDefinitions[spec.Type]; !legacy {
		problems = append(problems, checkType("component", spec.Type, revision.Spec.ComponentDefinitions, field.NewPath("type"))...)
	}
	for i, trait := range spec.Traits {
		at := field.NewPath("traits").Index(i)
		problems = append(problems, checkType("trait", trait.Type, revision.Spec.TraitDefinitions, at.Child("type"))...)
		problems = append(problems, checkIsMap(trait.Properties, at.Child("properties"))...)
	}
	return problems
}

func checkType[T any](kind, name string, definitions map[string]*T, at *field.Path) input.Problems {
	unversioned, _, _ := strings.Cut(name, "@")
	if definitions[name] != nil || definitions[unversioned] != nil {
		return nil
	}
	return input.Problems{input.ProblemAt(at, "no definition of %s type %q%s", kind, name, input.Suggest(name, slices.Collect(maps.Keys(definitions))))}
}

func checkIsMap(properties *runtime.RawExtension, at *field.Path) input.Problems {
	if properties == nil {
		return nil
	}
	return input.Decode(properties.Raw, &map[string]any{}, at)
}
