package input

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// FlattenLists replaces each List, as kubectl get prints for several objects, with its items.
func FlattenLists(documents []Document) ([]Document, error) {
	var flat []Document
	for _, doc := range documents {
		var items *yaml.Node
		for pair := range slices.Chunk(doc.root.Content, 2) {
			if pair[0].Value == "items" && pair[1].Kind == yaml.SequenceNode && strings.HasSuffix(doc.Kind, "List") {
				items = pair[1]
			}
		}
		if items == nil {
			flat = append(flat, doc)
			continue
		}
		var list struct {
			Items []json.RawMessage `json:"items"`
		}
		if err := kjson.Unmarshal(doc.JSON, &list); err != nil || len(list.Items) != len(items.Content) {
			return nil, fmt.Errorf("%s: items must be a list of objects", doc.Position("items"))
		}
		for i, node := range items.Content {
			item := Document{JSON: list.Items[i], file: doc.file, root: node}
			if err := kjson.Unmarshal(item.JSON, &item.TypeMeta); err != nil {
				return nil, fmt.Errorf("%s: an item must be an object, whose apiVersion and kind are strings", item.Position(""))
			}
			flat = append(flat, item)
		}
	}
	return flat, nil
}
