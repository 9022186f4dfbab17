package suite

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/flotilla-oam/flotilla/internal/view/previewenv"
)

// AsPreviewer makes a command act as the user of examples/previews.yaml, who has only the role flotilla-previewer.
const AsPreviewer = "--as=dana"

// TryPreviewUp runs flotilla preview up as the previewer, and returns its result.
func (t Test) TryPreviewUp(name, application string, args ...string) (previewenv.Preview, error) {
	var preview previewenv.Preview
	out, err := t.User.RunOn(t.Context(), application, "flotilla", append([]string{"preview", "up", name, AsPreviewer, "--output=json"}, args...)...)
	if err != nil {
		return preview, err
	}
	progress, result, _ := strings.Cut("\n"+out, "\n{")
	t.Log(progress)
	return preview, json.Unmarshal([]byte("{"+result), &preview)
}

// PreviewUp expects flotilla preview up to succeed.
func (t Test) PreviewUp(name, application string, args ...string) previewenv.Preview {
	t.Helper()
	preview, err := t.TryPreviewUp(name, application, args...)
	t.Must(err)
	return preview
}

// PreviewRefused expects flotilla preview up to fail with a message that has the fragments.
func (t Test) PreviewRefused(name, application string, args []string, fragments ...string) {
	t.Helper()
	_, err := t.TryPreviewUp(name, application, args...)
	if err == nil {
		t.Fatalf("preview %s came up, want a refusal with %q", name, fragments)
	}
	t.Must(Contains(err.Error(), fragments...))
}

// NothingLeftOfPreview returns an error while the hub has any object that is named after a preview.
func (t Test) NothingLeftOfPreview(name string) error {
	kinds := "flotilla,policymarkers,applications,applicationrevisions,resourcetrackers,releases,providerconfigs.helm.crossplane.io," +
		"namespaces,secrets,configmaps,ingresses,roles,rolebindings,clusterroles,clusterrolebindings"
	var errs []error
	for line := range strings.Lines(t.Do("kubectl", "get", kinds, "--all-namespaces", "--output=name")) {
		if strings.Contains(line, name) {
			errs = append(errs, fmt.Errorf("the hub still has %s", strings.TrimSpace(line)))
		}
	}
	return errors.Join(errs...)
}
