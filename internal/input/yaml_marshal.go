package input

import (
	"bytes"
	"encoding/json"
	"fmt"

	yaml "sigs.k8s.io/yaml/goyaml.v2"
)

const mergeKey = "<<"

// MarshalYAML encodes a value's JSON form as YAML in kubectl's layout, so that parsing it returns the same
// value. Marshal in sigs.k8s.io/yaml does not guarantee that: it parses the JSON as YAML, where U+0085
// ends a line.
func MarshalYAML(value any) ([]byte, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var plain any
	if err := decoder.Decode(&plain); err != nil {
		return nil, err
	}
	text, err := yaml.Marshal(plain)
	if err != nil || !bytes.Contains(text, []byte(mergeKey+":")) {
		return text, err
	}
	// Without quotes, the key << would merge its value into the map. The encoder has no option to quote
	// it, so it is temporarily replaced by a key that must be quoted.
	for n := 0; ; n++ {
		if written := fmt.Appendf(nil, `"<<\0%d"`, n); !bytes.Contains(text, written) {
			renameKey(plain, mergeKey, fmt.Sprint("<<\x00", n))
			text, err = yaml.Marshal(plain)
			return bytes.ReplaceAll(text, written, []byte(`"<<"`)), err
		}
	}
}

func renameKey(value any, from, to string) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			renameKey(item, from, to)
		}
	case map[string]any:
		for _, item := range v {
			renameKey(item, from, to)
		}
		if item, has := v[from]; has {
			delete(v, from)
			v[to] = item
		}
	}
}
