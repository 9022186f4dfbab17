package input

import (
	"cmp"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// The limits on a file. The last two count what its aliases expand to.
const (
	// MaxSize is the most bytes that it may have, before and after expansion.
	MaxSize = 16 << 20
	// MaxDepth is how deep maps and lists may nest.
	MaxDepth = 200
	// MaxValues is how many keys and values it may have.
	MaxValues = 1_000_000
)

// A budget counts what a file's documents expand to.
type budget struct{ values, bytes int }

// spend follows every alias, and stops at the first limit. An anchor that holds
// its own alias ends at the limit on depth. Errors name the outermost alias.
func (b *budget) spend(node *yaml.Node, depth int, via *yaml.Node) error {
	if node.Kind == yaml.AliasNode {
		return b.spend(node.Alias, depth, cmp.Or(via, node))
	}
	b.values, b.bytes = b.values+1, b.bytes+len(node.Value)
	limit := ""
	switch {
	case depth > MaxDepth:
		limit = fmt.Sprintf("%d levels of nesting", MaxDepth)
	case b.values > MaxValues:
		limit = fmt.Sprintf("%d keys and values", MaxValues)
	case b.bytes > MaxSize:
		limit = fmt.Sprintf("%d MiB", MaxSize>>20)
	}
	if limit != "" && via != nil {
		return fmt.Errorf("line %d: the alias *%s expands past the limit of %s; use fewer aliases inside anchors", via.Line, via.Value, limit)
	} else if limit != "" {
		return fmt.Errorf("line %d: past the limit of %s; flatten the file, or split it", node.Line, limit)
	}
	for _, child := range node.Content {
		if err := b.spend(child, depth+1, via); err != nil {
			return err
		}
	}
	return nil
}
