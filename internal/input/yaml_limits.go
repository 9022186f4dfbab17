package input

import (
	"cmp"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// The limits on a file. They apply after its aliases are expanded.
const (
	// maxSize is the maximum size in bytes, both before and after expansion.
	maxSize = 16 << 20
	// maxDepth is the maximum nesting of maps and lists.
	maxDepth = 200
	// maxValues is the maximum number of keys and values.
	maxValues = 1_000_000
)

// expandedSize is the size of a file's documents with their aliases expanded.
type expandedSize struct{ values, bytes int }

// add counts a node, following every alias, and fails at the first limit that is exceeded. An anchor that
// contains its own alias exceeds the depth limit. Errors refer to the outermost alias.
func (b *expandedSize) add(node *yaml.Node, depth int, via *yaml.Node) error {
	if node.Kind == yaml.AliasNode {
		return b.add(node.Alias, depth, cmp.Or(via, node))
	}
	b.values, b.bytes = b.values+1, b.bytes+len(node.Value)
	limit := ""
	switch {
	case depth > maxDepth:
		limit = fmt.Sprintf("%d levels of nesting", maxDepth)
	case b.values > maxValues:
		limit = fmt.Sprintf("%d keys and values", maxValues)
	case b.bytes > maxSize:
		limit = fmt.Sprintf("%d MiB", maxSize>>20)
	}
	if limit != "" && via != nil {
		return lineErrorf(via.Line, "the alias *%s expands past the limit of %s; use fewer aliases inside anchors", via.Value, limit)
	} else if limit != "" {
		return lineErrorf(node.Line, "past the limit of %s; flatten the file, or split it", limit)
	}
	for _, child := range node.Content {
		if err := b.add(child, depth+1, via); err != nil {
			return err
		}
	}
	return nil
}
