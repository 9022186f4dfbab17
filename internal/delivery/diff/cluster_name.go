package diff

import (
	"slices"
	"strings"
)

// ClusterName is the placeholder for each cluster's name in a Group that has ByName set.
const ClusterName = "${cluster.name}"

// withNamePlaceholder replaces the cluster's name with ClusterName in a group of one
// cluster, so that its change can equal another cluster's.
func withNamePlaceholder(g Group) Group {
	// If the change already contains the placeholder as text, the result would be ambiguous.
	if len(g.Clusters) > 1 || strings.Contains(Text(g.Objects), ClusterName) {
		return g
	}
	name := g.Clusters[0]
	g.ByName, g.Objects = true, slices.Clone(g.Objects)
	for i := range g.Objects {
		o := &g.Objects[i]
		o.Name, o.Namespace, o.Manifest = replaceNameInText(o.Name, name), replaceNameInText(o.Namespace, name), replaceName(o.Manifest, name)
		o.Fields = slices.Clone(o.Fields)
		for j, f := range o.Fields {
			o.Fields[j].Old, o.Fields[j].New = replaceName(f.Old, name), replaceName(f.New, name)
		}
	}
	return g
}

func replaceName(value any, name string) any {
	switch v := value.(type) {
	case string:
		return replaceNameInText(v, name)
	case map[string]any:
		fields := make(map[string]any, len(v))
		for key, field := range v {
			fields[key] = replaceName(field, name)
		}
		return fields
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = replaceName(item, name)
		}
		return items
	}
	return value
}

// replaceNameInText replaces the name only where it is a whole word, so that prod does not match production.
func replaceNameInText(text, name string) string {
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
