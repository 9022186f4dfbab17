package input

import (
	"cmp"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// The limits on a file. The last two count what its aliases expand to.
const (
	// maxSize is the most bytes that it may have, before and after expansion.
	maxSize = 16 << 20
	// maxDepth is how deep maps and lists may nest.
	maxDepth = 200
	// maxValues is how many keys and values it may have.
	maxValues = 1_000_000
)

// A expandedSize counts what a file's documents expand to.
type expandedSize struct{ values, bytes int }

// add follows every alias, and stops at the first limit. An anchor that holds
// its own alias ends at the limit on depth. Errors name the outermost alias.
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
		return fmt.Errorf("line %d: the alias *%s expands past the limit of %s; use fewer aliases inside anchors", via.Line, via.Value, limit)
	} else if limit != "" {
		return fmt.Errorf("line %d: past the limit of %s; flatten the file, or split it", node.Line, limit)
	}
	for _, child := range node.Content {
		if err := b.add(child, depth+1, via); err != nil {
			return err
		}
	}
	return nil
}
