package diff

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestPlaceholdersForGeneratedValuesAreNotAChange(t *testing.T) {
	secret := func(fields map[string]any, generated ...string) State {
		item := objectItem(map[string]any{"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"name": "login"}, "stringData": fields}, false)
		item.generated = generated
		return State{"a": {item}}
	}
	deployed := secret(map[string]any{"tls.key": "real", "user": "old"})
	planned := secret(map[string]any{"tls.key": "standin", "token": "standin", "user": "new"}, "data[tls.key]", "data.token")

	var changed []string
	for _, f := range Compare(deployed, planned.WithGeneratedOf(deployed)).Groups[0].Objects[0].Fields {
		changed = append(changed, f.Path)
	}
	if d := cmp.Diff([]string{"stringData.token", "stringData.user"}, changed); d != "" {
		t.Errorf("-want +got:\n%s", d)
	}
}
