package helmchart

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/crossplane/crossplane-runtime/pkg/fieldpath"
	"k8s.io/apimachinery/pkg/runtime"
)

// A replacement preserves a live text that the chart derived from a value which cannot be read back, such as a hash or
// a date. The call gets a new value, which is stored like any other, and the text that the chart derives from it is
// replaced with the live one. The replacement stops applying when the chart derives a different text. It is stored as
// JSON, so its field names must not change.
type replacement struct {
	Rendered, Live string
	// Field is the id of the only field that it applies to. It is empty if Rendered is too long to appear anywhere by
	// chance.
	Field string
}

const (
	// replacementPrefix is the prefix of the keys under which replacements are stored among the generated values.
	replacementPrefix = "replace-"
	// minUniqueLength is the length from which a generated text is replaced everywhere, even in a copy that a later
	// version of the chart adds.
	minUniqueLength = 16
)

// keepTexts adds replacements for some calls of a job. objects is the job's output with real values.
func (in *install) keepTexts(job Job, objects []map[string]any, a adoption, calls []string) error {
	if len(calls) == 0 {
		return nil
	}
	keys := maps.Clone(job.Generation.Keys)
	for _, id := range calls {
		keys[id] = []string{"unknown"}
	}
	// Two runs with other values show which part of a field depends on the calls. One is not enough, because it might
	// start or end with the same characters by chance.
	others := map[string][]field{}
	for _, vary := range [][]string{nil, calls} {
		job.Generation = Generation{Keys: keys, Known: in.known, Vary: vary}
		varied, err := in.run(job)
		if err != nil {
			return err
		}
		for _, c := range changes(objects, varied.Objects) {
			others[c.id()] = append(others[c.id()], c.other)
		}
	}
	for _, object := range objects {
		for _, f := range fieldsOf(object) {
			if live, exists := a.live[f.id()]; exists && len(others[f.id()]) > 0 {
				for _, r := range replacementsIn(f, live, others[f.id()]) {
					if key := replacementPrefix + digest(r.Field, r.Rendered); in.known[key] == nil {
						in.known[key], _ = json.Marshal(r) // Strings always encode.
					}
				}
			}
		}
	}
	return nil
}

// replacementsIn compares a rendered field with the live one, line by line. The rest of a line must equal the live
// text, so that no edit is lost.
func replacementsIn(rendered, live field, others []field) (found []replacement) {
	depth := min(len(rendered.layers()), len(live.layers()))
	for _, other := range others {
		depth = min(depth, len(other.layers()))
	}
	linesOf := func(f field) []string {
		return strings.Split(strings.TrimSuffix(f.layers()[depth-1], "\n"), "\n")
	}
	lines, liveLines := linesOf(rendered), linesOf(live)
	for i, line := range lines {
		from, to := len(line), 0
		for _, other := range others {
			if otherLines := linesOf(other); len(otherLines) == len(lines) && otherLines[i] != line {
				start, end := differingWords(line, otherLines[i])
				from, to = min(from, start), max(to, end)
			}
		}
		if from >= to {
			continue
		}
		label, text := line[:from], line[from:to]
		switch kept := between(liveLines, label, line[to:]); {
		case kept == "" || kept == text:
		case len(text) >= minUniqueLength:
			found = append(found, replacement{Rendered: text, Live: kept})
		default:
			found = append(found, replacement{label + text, label + kept, rendered.id()})
		}
	}
	return found
}

// differingWords returns the extent of the whole words in which a line differs from another.
func differingWords(line, other string) (from, to int) {
	inWord := func(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }
	for from < min(len(line), len(other)) && line[from] == other[from] {
		from++
	}
	to = len(line)
	for end := len(other); to > from && end > from && line[to-1] == other[end-1]; end-- {
		to--
	}
	for from > 0 && inWord(line[from-1]) {
		from--
	}
	for to < len(line) && inWord(line[to]) {
		to++
	}
	return from, to
}

// withKeptTexts returns the objects with the cluster's replacements applied. It does not change its argument.
func (in *install) withKeptTexts(objects []map[string]any) []map[string]any {
	var replacements []replacement
	for _, key := range slices.Sorted(maps.Keys(in.known)) {
		var r replacement
		if strings.HasPrefix(key, replacementPrefix) && json.Unmarshal(in.known[key], &r) == nil {
			replacements = append(replacements, r)
		}
	}
	if len(replacements) == 0 {
		return objects
	}
	objects = slices.Clone(objects)
	for i, object := range objects {
		for _, f := range fieldsOf(object) {
			replaced := f
			for _, r := range replacements {
				replaced.text = r.apply(replaced)
			}
			if replaced.text != f.text {
				objects[i] = runtime.DeepCopyJSON(AsServed(objects[i]))
				withText(objects[i], f.path, replaced.text)
			}
		}
	}
	return objects
}

// apply returns the text of a field with the replacement applied, in whichever base64 layer contains it.
func (r replacement) apply(f field) string {
	for depth, text := range f.layers() {
		if !strings.Contains(text, r.Rendered) || r.Field != "" && r.Field != f.id() {
			continue
		}
		if r.Field == "" {
			text = strings.ReplaceAll(text, r.Rendered, r.Live)
		} else {
			text = strings.Replace(text, r.Rendered, r.Live, 1)
		}
		for range depth {
			text = base64.StdEncoding.EncodeToString([]byte(text))
		}
		return text
	}
	return f.text
}

// withText sets the field at a path below a value. A number stays a number.
func withText(value any, path fieldpath.Segments, text string) any {
	switch v := value.(type) {
	case map[string]any:
		v[path[0].Field] = withText(v[path[0].Field], path[1:], text)
		return v
	case []any:
		v[path[0].Index] = withText(v[path[0].Index], path[1:], text)
		return v
	case int64:
		if number, err := strconv.ParseInt(text, 10, 64); err == nil {
			return number
		}
	}
	return text
}
