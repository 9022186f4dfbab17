package helmchart

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xeipuuv/gojsonschema"
	"helm.sh/helm/v3/pkg/chart"
)

// checkSchemas checks the values of a chart and of its subcharts, which are written at path.
func checkSchemas(c *chart.Chart, values map[string]any, schemas map[*chart.Chart][]byte, path string) []error {
	var errs []error
	if schema := schemas[c]; len(schema) > 0 {
		file := c.ChartFullPath() + "/values.schema.json"
		switch problems, err := checkSchema(schema, values, path); {
		case err != nil:
			errs = append(errs, fmt.Errorf("%s: %w; correct the chart", file, err))
		case len(problems) > 0:
			errs = append(errs, fmt.Errorf("%s: %s; correct the values", file, strings.Join(problems, "; ")))
		}
	}
	for _, subchart := range c.Dependencies() {
		own, _ := values[subchart.Name()].(map[string]any)
		errs = append(errs, checkSchemas(subchart, own, schemas, path+"."+subchart.Name())...)
	}
	return errs
}

func checkSchema(text []byte, values map[string]any, path string) (problems []string, err error) {
	var schema any
	if err := json.Unmarshal(text, &schema); err != nil {
		return nil, err
	}
	dropOutsideReferences(schema)
	if values == nil {
		values = map[string]any{}
	}
	result, err := gojsonschema.Validate(selfContained{gojsonschema.NewGoLoader(schema)}, gojsonschema.NewGoLoader(values))
	if err != nil {
		return nil, err
	}
	for _, problem := range result.Errors() {
		problems = append(problems, path+strings.TrimPrefix(problem.Context().String(), gojsonschema.STRING_CONTEXT_ROOT)+": "+problem.Description())
	}
	slices.Sort(problems)
	return problems, nil
}

// dropOutsideReferences removes a schema's references to other documents, so that it accepts any value there.
func dropOutsideReferences(schema any) {
	switch node := schema.(type) {
	case map[string]any:
		if target, is := node["$ref"].(string); is && !strings.HasPrefix(target, "#") {
			delete(node, "$ref")
		}
		for _, child := range node {
			dropOutsideReferences(child)
		}
	case []any:
		for _, child := range node {
			dropOutsideReferences(child)
		}
	}
}

// selfContained is a schema loader that cannot load another document, even if $id turns a local reference into a remote
// one.
type selfContained struct{ gojsonschema.JSONLoader }

func (s selfContained) LoaderFactory() gojsonschema.JSONLoaderFactory { return s }

func (s selfContained) New(string) gojsonschema.JSONLoader { return outsideSchema{s} }

type outsideSchema struct{ gojsonschema.JSONLoader }

func (outsideSchema) LoadJSON() (any, error) {
	return nil, errors.New("it refers to another document, which rendering cannot reach")
}
