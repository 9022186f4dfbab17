package render

import (
	"encoding/json"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// KnativeService is the type of Flotilla's component for Knative Services. Webservice is KubeVela's type, which the
// addon can turn into an alias of it.
const (
	KnativeService = "knative-service"
	Webservice     = "webservice"
)

// CheckKnativeTraits refuses the traits that the built-in knative-service definition refuses.
func CheckKnativeTraits(spec common.ApplicationComponent) input.Problems {
	return checkTraits(builtInTemplate(KnativeService), spec)
}

// checkTraits refuses the traits that a template lists in #refusedTraits. The template also refuses them itself, but it
// cannot see the traits that an override policy adds.
func checkTraits(template string, spec common.ApplicationComponent) input.Problems {
	if len(spec.Traits) == 0 {
		return nil
	}
	var problems input.Problems
	fixes := refusedTraits(template)
	for i, trait := range spec.Traits {
		if fix, refused := fixes[baseName(trait.Type)]; refused && !namesExistingService(trait) {
			problems = append(problems, input.ProblemAt(field.NewPath("traits").Index(i).Child("type"),
				"trait %s does not work on a Knative Service; %s", baseName(trait.Type), fix))
		}
	}
	return problems
}

// namesExistingService reports whether a trait is a gateway to an existing Service, which does not touch Knative's.
func namesExistingService(trait common.ApplicationTrait) bool {
	var properties struct{ ExistingServiceName string }
	return trait.Properties != nil && json.Unmarshal(trait.Properties.Raw, &properties) == nil && properties.ExistingServiceName != ""
}

func refusedTraits(template string) map[string]string {
	file, err := syntaxOf(template)
	if err != nil {
		return nil // Rendering reports the error.
	}
	fixes := map[string]string{}
	if table, ok := fieldsOf(file.Decls)["#refusedTraits"].(*ast.StructLit); ok {
		for trait, value := range fieldsOf(table.Elts) {
			if text, ok := value.(*ast.BasicLit); ok {
				fixes[trait], _ = literal.Unquote(text.Value)
			}
		}
	}
	return fixes
}

func fieldsOf(declarations []ast.Decl) map[string]ast.Expr {
	fields := map[string]ast.Expr{}
	for _, declaration := range declarations {
		if f, ok := declaration.(*ast.Field); ok {
			name, _, _ := ast.LabelName(f.Label)
			fields[name] = f.Value
		}
	}
	return fields
}
