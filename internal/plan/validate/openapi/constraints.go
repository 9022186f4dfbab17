// Package openapi holds the constraints on built-in kinds that are in an API server's OpenAPI documents, but not in the
// Go types: required fields, enums and the keys of lists. It uses an embedded copy. Only Read calls an API server, to
// regenerate that copy.
package openapi

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"reflect"
	"sync"

	"k8s.io/kube-openapi/pkg/util"
)

// Text is the output of Read for the lab's version of Kubernetes. A test on the hub checks that it is up to date.
//
//go:embed kubernetes.json
var Text []byte

// Constraints are the constraints of one type. The maps are keyed by field name.
type Constraints struct {
	Required []string `json:"required,omitempty"`
	// Enums has the values that a field, or each of its items, may have.
	Enums map[string][]string `json:"words,omitempty"`
	// Keys has the fields that identify a list's items. It is empty for a set, whose items are their own keys.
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
