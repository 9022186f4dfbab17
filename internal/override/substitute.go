package override

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/clusterset"
	"github.com/flotilla-oam/flotilla/internal/problem"
)

const (
	opening = "${cluster."
	escape  = "$" + opening
)

var placeholder = regexp.MustCompile(regexp.QuoteMeta(escape) + `|` + regexp.QuoteMeta(opening) + `[^}]*}?`)

// A substitution copies overrides, with ${cluster...} replaced in every string value.
type substitution struct {
	cluster clusterset.Cluster
	// anyLabel accepts labels that the cluster lacks, for checking syntax alone.
	anyLabel bool
	problems problem.List
}

func (s *substitution) manifestOverride(m ManifestOverride, path *field.Path) ManifestOverride {
	id, at := &m.ResourceIdentifier, path.Child("resourceIdentifier")
	id.Name, id.Namespace = s.text(id.Name, at.Child("name")), s.text(id.Namespace, at.Child("namespace"))

	c, at := &m.Override, path.Child("override")
	c.ReplaceManifest = s.object(c.ReplaceManifest, at.Child("replaceManifest"))
	c.MergePatch = s.object(c.MergePatch, at.Child("mergePatch"))
	c.SpecOverride = slices.Clone(c.SpecOverride)
	for i, operation := range c.SpecOverride {
		c.SpecOverride[i] = s.object(operation, at.Child("specOverride").Index(i))
	}
	if meta := c.MetadataOverride; meta != nil {
		at = at.Child("metadataOverride")
		c.MetadataOverride = &Metadata{
			Name:        s.text(meta.Name, at.Child("name")),
			Namespace:   s.text(meta.Namespace, at.Child("namespace")),
			Labels:      s.texts(meta.Labels, at.Child("labels")),
			Annotations: s.texts(meta.Annotations, at.Child("annotations")),
		}
	}
	slices.SortStableFunc(s.problems, func(a, b problem.Problem) int { return strings.Compare(a.Path, b.Path) })
	return m
}

func (s *substitution) object(in map[string]any, path *field.Path) map[string]any {
	out := maps.Clone(in)
	for key, value := range in {
		out[key] = s.value(value, path.Child(key))
	}
	return out
}

func (s *substitution) value(in any, path *field.Path) any {
	switch v := in.(type) {
	case string:
		return s.text(v, path)
	case map[string]any:
		return s.object(v, path)
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = s.value(item, path.Index(i))
		}
		return out
	}
	return in
}

func (s *substitution) texts(in map[string]*string, path *field.Path) map[string]*string {
	out := maps.Clone(in)
	for key, value := range in {
		if value != nil {
			out[key] = new(s.text(*value, path.Child(key)))
		}
	}
	return out
}

func (s *substitution) text(in string, path *field.Path) string {
	if !strings.Contains(in, opening) {
		return in
	}
	return placeholder.ReplaceAllStringFunc(in, func(match string) string {
		switch match {
		case escape:
			return opening
		case opening + "name}":
			return s.cluster.Name
		}
		key, isLabel := strings.CutPrefix(match, opening+"labels.")
		key, closed := strings.CutSuffix(key, "}")
		if !isLabel || !closed || key == "" {
			s.problems = append(s.problems, problem.At(path,
				"%s is not a placeholder; write ${cluster.name} or ${cluster.labels.KEY}, or %s for the text itself", match, escape))
			return match
		}
		value, found := s.cluster.Labels[key]
		if !found && !s.anyLabel {
			s.problems = append(s.problems, problem.At(path, "%s: the cluster has no label %q%s",
				match, key, s.labelCure(key)))
		}
		return value
	})
}

// labelCure names only a near miss. Listing all of a cluster's labels would
// make one mistake read differently on every cluster.
func (s *substitution) labelCure(key string) string {
	if near := problem.Nearest(key, slices.Collect(maps.Keys(s.cluster.Labels))); near != "" {
		return problem.Suggest(key, []string{near})
	}
	return "; label it, or narrow the entry with clusterSelector"
}
