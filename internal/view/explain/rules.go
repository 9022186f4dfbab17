package explain

import (
	"slices"
	"strconv"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/delivery/diff"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
)

// A ruleReader finds out which fields a rule mentions. Comparing objects is not enough: a rule that writes the value
// that is already there changes nothing, but can still be the winner.
type ruleReader struct {
	doc input.Document
	app any
	// cluster provides the values of placeholders, which may appear in an item's name.
	cluster fleet.Cluster
}

func newRuleReader(doc input.Document, cluster fleet.Cluster) (ruleReader, error) {
	b := ruleReader{doc: doc, cluster: cluster}
	err := kjson.Unmarshal(doc.JSON, &b.app)
	return b, err
}

// valueAt returns the value at a path in the Application. The path's keys must not contain dots.
func (b ruleReader) valueAt(path *field.Path) any {
	value := b.app
	for _, key := range strings.FieldsFunc(path.String(), func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		switch v := value.(type) {
		case map[string]any:
			value = v[key]
		case []any:
			i, _ := strconv.Atoi(key)
			value = v[i]
		}
	}
	return value
}

// findField returns where a write mentions a field, or nil if it does not. present says
// whether the object has the field after the write.
func (b ruleReader) findField(w override.Write, path diff.Path, present bool) *field.Path {
	text, at := b.valueAt(w.Path), w.Path.String()
	switch {
	case strings.HasSuffix(at, ".replaceManifest") && !present:
		return w.Path
	case strings.HasSuffix(at, ".replaceManifest"), strings.HasSuffix(at, ".mergePatch"):
		return b.inPatch(text, w.Path, path, present)
	case strings.HasSuffix(at, ".metadataOverride"):
		if path[0].Key != "metadata" {
			return nil
		}
		return b.inPatch(text, w.Path, path[1:], present)
	}
	if operation, _ := text.(map[string]any); b.inOperation(operation, path, present) {
		return w.Path
	}
	return nil
}

// inOperation reports whether a JSON Patch operation sets a field. It ignores
// removals, which always show as a difference.
func (b ruleReader) inOperation(operation map[string]any, path diff.Path, present bool) bool {
	if !present || operation["op"] == "test" || operation["op"] == "remove" {
		return false
	}
	pointer, _ := override.Resolve(operation["path"], b.cluster).(string)
	tokens := strings.Split(pointer, "/")[1:]
	for i := range min(len(tokens), len(path)) {
		step, key := path[i], unescapeToken.Replace(tokens[i])
		if appended := key == "-" && step.List != nil && step.Index == len(step.List)-1; key != step.Key && !appended {
			return false
		}
	}
	return true
}

var unescapeToken = strings.NewReplacer("~1", "/", "~0", "~")

// inPatch follows a field's path through a patch, and returns where the patch mentions the
// field, or nil. at is where the patch is written.
func (b ruleReader) inPatch(patch any, at *field.Path, path diff.Path, present bool) *field.Path {
	fields, isMap := patch.(map[string]any)
	if removes := patch == nil || fields["$patch"] == "delete"; removes || len(path) == 0 {
		if removes && present && len(path) > 0 {
			return nil
		}
		return at
	}
	step := path[0]
	if value, named := fields[step.Key]; isMap && named && step.List == nil {
		return b.inPatch(value, at.Child(step.Key), path[1:], present)
	}
	if items, isList := patch.([]any); isList && step.List != nil {
		for i, item := range items {
			if !b.meansItem(item, i, step) {
				continue
			}
			if found := b.inPatch(item, at.Index(i), path[1:], present); found != nil {
				return found
			}
		}
	}
	return nil
}

// meansItem reports whether an item of a patch's list refers to the list entry that a path step leads to. It does not
// need the list's merge key, because a merged entry has all plain values of the patch's item.
func (b ruleReader) meansItem(item any, index int, step diff.Step) bool {
	patch, _ := item.(map[string]any)
	if name, named := patch["name"].(string); named && step.Name != "" {
		return override.Resolve(name, b.cluster) == step.Name
	}
	merged, _ := step.List[step.Index].(map[string]any)
	var agreements []bool
	for key, value := range patch {
		switch v := value.(type) {
		case map[string]any, []any, nil:
			continue
		case string:
			value = override.Resolve(v, b.cluster)
		}
		if !strings.HasPrefix(key, "$") {
			agreements = append(agreements, diff.Equal(value, merged[key]))
		}
	}
	if len(agreements) == 0 {
		return index == step.Index
	}
	return !slices.Contains(agreements, false)
}
