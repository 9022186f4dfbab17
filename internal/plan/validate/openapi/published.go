// Package published has what an API server's OpenAPI documents say of the built-in
// kinds, and their Go types do not: required fields, fixed words and the keys of lists.
package openapi

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"reflect"
	"sync"

	"k8s.io/kube-openapi/pkg/util"
)

// Text is what Read returned for the lab's version of Kubernetes. A test on the hub keeps it so.
//
//go:embed kubernetes.json
var Text []byte

// Constraints are those of one type. Maps are by field.
type Constraints struct {
	Required []string `json:"required,omitempty"`
	// Words are the values that a field may have, or each of its items.
	Words map[string][]string `json:"words,omitempty"`
	// Keys tell a list's items apart. There are none for a list whose items are their own keys.
	Keys map[string][]Key `json:"keys,omitempty"`
}

// A Key is a field of a list's items.
type Key struct {
	Name    string `json:"name"`
	Default string `json:"default,omitempty"`
}

var byName = sync.OnceValue(func() (all map[string]Constraints) {
	if err := json.Unmarshal(Text, &all); err != nil {
		panic(fmt.Sprintf("kubernetes.json is not what Read wrote: %v", err))
	}
	return all
})

// Of returns the constraints of a type of k8s.io/api.
func Of(t reflect.Type) Constraints {
	return byName()[util.ToRESTFriendlyName(t.PkgPath()+"."+t.Name())]
}
