package render

import (
	"encoding/json"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// The type of Flotilla's component for Knative Services, and the one of
// KubeVela's that the addon can make mean the same.
const (
	KnativeService = "knative-service"
	Webservice     = "webservice"
)

// CheckKnativeTraits refuses the traits that the built-in knative-service does.
func CheckKnativeTraits(spec common.ApplicationComponent) input.Problems {
	return checkTraits(builtInTemplate(KnativeService), spec)
}

// checkTraits refuses the traits in a template's #refusedTraits. The template
// refuses them itself, but cannot see those that an override policy adds.
func checkTraits(template string, spec common.ApplicationComponent) input.Problems {
	if len(spec.Traits) == 0 {
		return nil
	}
	var problems input.Problems
	cures := refusedTraits(template)
	for i, trait := range spec.Traits {
		if cure, refused := cures[baseName(trait.Type)]; refused && !namesExistingService(trait) {
			problems = append(problems, input.ProblemAt(field.NewPath("traits").Index(i).Child("type"),
				"trait %s does not work on a Knative Service; %s", baseName(trait.Type), cure))
		}
	}
	return problems
}

// namesExistingService is true of a gateway that leaves Knative's Service alone.
func namesExistingService(trait common.ApplicationTrait) bool {
	var properties struct{ ExistingServiceName string }
	return trait.Properties != nil && json.Unmarshal(trait.Properties.Raw, &properties) == nil && properties.ExistingServiceName != ""
}

func refusedTraits(template string) map[string]string {
	file, err := syntaxOf(template)
	if err != nil {
		return nil // Rendering says so.
	}
	cures := map[string]string{}
	if table, ok := fieldsOf(file.Decls)["#refusedTraits"].(*ast.StructLit); ok {
		for trait, value := range fieldsOf(table.Elts) {
			if text, ok := value.(*ast.BasicLit); ok {
				cures[trait], _ = literal.Unquote(text.Value)
			}
		}
	}
	return cures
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
