package diff

import (
	"slices"
	"strings"
)

// ClusterName stands for each cluster's own name in a Group that is ByName.
const ClusterName = "${cluster.name}"

// withNameAbstracted returns a lone cluster's change with ClusterName in the
// place of its name, so that it can equal another cluster's.
func withNameAbstracted(g Group) Group {
	// Where the placeholder is already there as text, it would be ambiguous.
	if len(g.Clusters) > 1 || strings.Contains(Text(g.Objects), ClusterName) {
		return g
	}
	name := g.Clusters[0]
	g.ByName, g.Objects = true, slices.Clone(g.Objects)
	for i := range g.Objects {
		o := &g.Objects[i]
		o.Name, o.Namespace, o.Manifest = abstractText(o.Name, name), abstractText(o.Namespace, name), abstract(o.Manifest, name)
		o.Fields = slices.Clone(o.Fields)
		for j, f := range o.Fields {
			o.Fields[j].Old, o.Fields[j].New = abstract(f.Old, name), abstract(f.New, name)
		}
	}
	return g
}

func abstract(value any, name string) any {
	switch v := value.(type) {
	case string:
		return abstractText(v, name)
	case map[string]any:
		fields := make(map[string]any, len(v))
		for key, field := range v {
			fields[key] = abstract(field, name)
		}
		return fields
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = abstract(item, name)
		}
		return items
	}
	return value
}

// abstractText replaces the name where it is a whole word, so that prod is not found in production.
func abstractText(text, name string) string {
	if !strings.Contains(text, name) {
		return text
	}
	inWord := func(i int) bool {
		return i >= 0 && i < len(text) && strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789", rune(text[i]))
	}
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if strings.HasPrefix(text[i:], name) && !inWord(i-1) && !inWord(i+len(name)) {
			out.WriteString(ClusterName)
			i += len(name) - 1
		} else {
			out.WriteByte(text[i])
		}
	}
	return out.String()
}
