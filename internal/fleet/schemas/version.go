package schemas

import (
	"context"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
)

// A Version is one version of a custom kind.
type Version struct {
	Schema *structuralschema.Structural

	values func() validation.SchemaValidator
	rules  func() *cel.Validator
}

// parseVersion returns nil for a schema that a server would refuse.
func parseVersion(text string) *Version {
	var external apiextensionsv1.JSONSchemaProps
	var internal apiextensions.JSONSchemaProps
	if kjson.Unmarshal([]byte(text), &external) != nil ||
		apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&external, &internal, nil) != nil {
		return nil
	}
	structural, err := structuralschema.NewStructural(&internal)
	if err != nil {
		return nil
	}
	return &Version{
		Schema: structural,
		values: sync.OnceValue(func() validation.SchemaValidator {
			return validation.NewSchemaValidatorFromOpenAPI(structural.ToKubeOpenAPI())
		}),
		rules: sync.OnceValue(func() *cel.Validator {
			return cel.NewValidator(withoutUpdateRules(structural), true, celconfig.PerCallLimit)
		}),
	}
}

// withoutUpdateRules removes the rules with optionalOldSelf. There is no old object here, so they would
// treat every object as new.
func withoutUpdateRules(schema *structuralschema.Structural) *structuralschema.Structural {
	schema = schema.DeepCopy()
	visitor := structuralschema.Visitor{Structural: func(s *structuralschema.Structural) bool {
		s.XValidations = slices.DeleteFunc(slices.Clone(s.XValidations), func(rule apiextensionsv1.ValidationRule) bool {
			return rule.OptionalOldSelf != nil && *rule.OptionalOldSelf
		})
		return true
	}}
	visitor.Visit(schema)
	return schema
}

// Validate validates a copy of an object as an API server would. It returns the paths of unknown fields,
// and all other errors.
func (v *Version) Validate(object map[string]any) (unknown []string, errs field.ErrorList) {
	object = runtime.DeepCopyJSON(object)
	unknown = pruning.PruneWithOptions(object, v.Schema, true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	defaulting.PruneNonNullableNullsWithoutDefaults(object, v.Schema)
	defaulting.Default(object, v.Schema)
	errs = append(validation.ValidateCustomResource(nil, object, v.values()), listtype.ValidateListSetsAndMaps(nil, v.Schema, object)...)
	if len(errs) > 0 {
		return unknown, errs // CEL rules assume that the object matches the schema.
	}
	errs, _ = v.rules().Validate(context.Background(), nil, v.Schema, object, nil, celconfig.RuntimeCELCostBudget) // The cost budget limits its duration.
	// Ignore rules that do not compile, because a newer server has CEL functions that this library is missing.
	return unknown, slices.DeleteFunc(errs, func(err *field.Error) bool { return strings.HasPrefix(err.Detail, "rule compile") })
}
