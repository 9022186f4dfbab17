package main

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestAPIPage(t *testing.T) {
	kinds, err := readKinds(fstest.MapFS{
		"api/crds/inventories.yaml": {Data: []byte("spec: {names: {kind: ClusterInventory}}")},
		"compositions/xrd.yaml": {Data: []byte(`
spec:
  names: {kind: Shop}
  scope: Cluster
  versions:
    - schema:
        openAPIV3Schema:
          description: "A shop\nsells."
          properties:
            spec:
              required: [shelves]
              properties:
                size: {type: string, enum: [S, L], default: S}
                shelves: {type: array, description: Each holds <items>., items: {type: object, properties: {name: {type: string}}}}
            status:
              properties:
                conditions: {type: array, items: {type: object, properties: {lastTransitionTime: {type: string}}}}
`)},
	})
	must(t, err)
	_, got, _ := strings.Cut(string(apiPage(kinds)), "| Kind | Scope |\n")
	want := strings.ReplaceAll(`|---|---|
| ['Shop'](#shop) | Cluster |

## Shop

A shop sells.

| Field | Type | Default | Meaning |
|---|---|---|---|
| 'spec.shelves' | '[...object]' | required | Each holds \<items>. |
| 'spec.shelves[].name' | 'string' |  |  |
| 'spec.size' | '"S" \| "L"' | '"S"' |  |
| 'status.conditions' | '[...object]' |  |  |
`, "'", "`")
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
