package validate

import (
	"slices"
	"strings"

	"knative.dev/pkg/apis"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// A knativeError is one of Knative's field errors, at one path.
type knativeError struct{ path, message, details string }

// splitByPath returns one error for each path. Knative merges the errors that have the same message.
func splitByPath(err *apis.FieldError) []knativeError {
	var all []knativeError
	for _, merged := range err.WrappedErrors() {
		if len(merged.Paths) == 0 {
			all = append(all, knativeError{"", merged.Message, merged.Details})
		}
		for _, at := range merged.Paths {
			all = append(all, knativeError{at, merged.Message, merged.Details})
		}
	}
	return all
}

// moveToInitContainers corrects the paths of errors in init containers, which Knative reports under containers.
// They are the errors that go away when the Service is validated without its init containers.
func moveToInitContainers(all, withoutInitContainers []knativeError) {
	for i, err := range all {
		if rest, found := strings.CutPrefix(err.path, "spec.template.spec.containers["); found && !slices.Contains(withoutInitContainers, err) {
			all[i].path = "spec.template.spec.initContainers[" + rest
		}
	}
}

// knativeProblems turns Knative's errors into problems with the fields of a Service, in the order of their paths.
func knativeProblems(all []knativeError, service map[string]any) []input.FieldError {
	var problems []input.FieldError
	for _, err := range all {
		at, subject := locateKnativePath(err.path, service)
		problems = append(problems, input.FieldError{Path: at, Message: subject + err.describe()})
	}
	slices.SortStableFunc(problems, func(a, b input.FieldError) int { return strings.Compare(a.Path.String(), b.Path.String()) })
	return problems
}

func (e knativeError) describe() string {
	switch e.message {
	case apis.ErrMissingField().Message:
		return "is required by Knative; set it"
	case apis.ErrDisallowedFields().Message:
		return "Knative does not allow this field; remove it"
	case apis.ErrMissingOneOf().Message:
		return "Knative needs this field or one of its alternatives; set one"
	}
	message := "Knative refuses it: " + e.message
	if e.details != "" {
		message += " (" + e.details + ")"
	}
	return message + "; correct it"
}

// locateKnativePath returns the field of a Service that one of Knative's paths refers to. Some of those paths leave
// out a level or an index, as in ports.containerPort. The result is then the deepest field that exists, and subject
// has the rest of the path, to put before the message.
func locateKnativePath(text string, service map[string]any) (at input.FieldPath, subject string) {
	// Knative puts a dot before a key that has dots, as in annotations.[example.com/key].
	at = parsePath(strings.ReplaceAll(text, ".[", "["), service)
	for i, step := range at {
		if _, exists := at[:i+1].In(service); exists {
			continue
		}
		parent, _ := at[:i].In(service)
		key, _ := step.(string)
		if _, isMap := parent.(map[string]any); isMap && i == len(at)-1 && !strings.ContainsAny(key, ".[") {
			break // The field is missing, and the path is where it belongs.
		}
		return at[:i], strings.TrimPrefix(at[i:].String(), "*.") + ": "
	}
	return at, ""
}
