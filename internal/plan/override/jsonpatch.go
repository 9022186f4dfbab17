package override

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// MaxObjectSize is etcd's default limit on a request, so no larger object could be stored. The limit also stops
// repeated copy operations from growing an object without bound.
const MaxObjectSize = 1536 << 10

// operands holds the member that each operation needs besides op and path.
var operands = map[string]string{"add": "value", "replace": "value", "test": "value", "move": "from", "copy": "from", "remove": ""}

var (
	pointerSyntax = regexp.MustCompile(`^(/([^/~]|~[01])*)*$`)
	indexSyntax   = regexp.MustCompile(`^(0|[1-9][0-9]*)$`)
	unescapeToken = strings.NewReplacer("~1", "/", "~0", "~")
)

// CheckOperation checks that an operation is valid under RFC 6902. It ignores members that the operation does not
// define, as the RFC requires.
func CheckOperation(operation map[string]any, path *field.Path) input.Problems {
	var problems input.Problems
	op, _ := operation["op"].(string)
	operand, known := operands[op]
	if _, given := operation["op"]; !given {
		return input.Problems{missingMember(operation, "op", "an operation", path)}
	} else if !known {
		return append(problems, input.ProblemAt(path.Child("op"), "unknown operation %q%s", op, input.Suggest(op, slices.Collect(maps.Keys(operands)))))
	}
	for _, member := range []string{"path", operand} {
		value, given := operation[member]
		pointer, isText := value.(string)
		switch {
		case member == "":
		case !given:
			problems = append(problems, missingMember(operation, member, op, path))
		case member != "value" && (!isText || !pointerSyntax.MatchString(pointer)):
			problems = append(problems, input.ProblemAt(path.Child(member),
				"%v is not a JSON pointer; write it like /spec/replicas, with ~1 for a / and ~0 for a ~ inside a key", value))
		}
	}
	return problems
}

// missingMember returns the problem for a missing member. It points at a probable
// misspelling of the member, if there is one.
func missingMember(operation map[string]any, member, of string, path *field.Path) input.Problem {
	others := slices.DeleteFunc(slices.Collect(maps.Keys(operation)), func(key string) bool {
		return slices.Contains([]string{"op", "path", "value", "from"}, key)
	})
	if typo := input.Nearest(member, others); typo != "" {
		return input.ProblemAt(path.Child(typo), "unknown field %q; did you mean %q?", typo, member)
	}
	return input.ProblemAt(path, "%s needs the field %q", of, member)
}

// ApplyOperation applies one RFC 6902 operation that has passed CheckOperation. The
// result shares all unchanged data with object.
//
// evanphx/json-patch v5.9 is not used, because it panics when it tests a list that contains a null, and does not
// report which segment of a pointer was not found.
func ApplyOperation(object, operation map[string]any) (map[string]any, error) {
	op, _ := operation["op"].(string)
	path, _ := operation["path"].(string)
	from, _ := operation["from"].(string)
	doc := document{object}
	err := doc.apply(op, path, from, operation["value"])
	result, isObject := doc.root.(map[string]any)
	switch {
	case err != nil:
	case !isObject:
		err = errors.New("the result would not be an object")
	case sizeBound(result) > MaxObjectSize && len(encode(result)) > MaxObjectSize:
		err = fmt.Errorf("the object would exceed the limit of %d KiB", MaxObjectSize>>10)
	default:
		return result, nil
	}
	return nil, fmt.Errorf("cannot %s %s: %w", op, path, err)
}

// encode returns a value as JSON. Equal values get equal bytes, however their numbers were written.
func encode(value any) []byte {
	data, _ := json.Marshal(value) // Decoded JSON can always be encoded.
	return data
}

// sizeBound returns an upper bound on the length of a value's JSON. It is much cheaper than encoding the value.
func sizeBound(value any) int {
	const longestEscape, longestNumber, punctuation = 6, 32, 4
	size := punctuation
	switch v := value.(type) {
	case string:
		size += longestEscape * len(v)
	case map[string]any:
		for key, member := range v {
			size += punctuation + longestEscape*len(key) + sizeBound(member)
		}
	case []any:
		for _, member := range v {
			size += sizeBound(member)
		}
	default:
		size += longestNumber
	}
	return size
}

// A document is a JSON value that is copied on write. It changes only maps and lists that it has just copied, so its
// values can be shared, even between two places in the same document.
type document struct{ root any }

func (d *document) apply(op, path, from string, value any) error {
	if operands[op] == "from" {
		source, err := d.find(from, false)
		switch {
		case err != nil:
			return fmt.Errorf("from %s: %w", from, err)
		case op == "move" && strings.HasPrefix(path, from+"/"):
			return fmt.Errorf("%s cannot move into itself", from)
		case op == "move":
			source.remove()
		}
		op, value = "add", source.value
	}
	target, err := d.find(path, op == "add")
	switch {
	case err != nil:
		return err
	case op == "remove":
		target.remove()
	case op != "test":
		target.set(value)
	case !bytes.Equal(encode(target.value), encode(value)):
		return errors.New("the object has another value there")
	}
	return nil
}

// A slot is the place in a document that a JSON pointer refers to.
type slot struct {
	value  any
	set    func(any)
	remove func()
}

// find follows a pointer, and copies each map and list on the way. If adding is set, the last segment may be a new
// key, and a list index inserts an item instead of replacing one.
func (d *document) find(pointer string, adding bool) (slot, error) {
	at := slot{d.root, func(value any) { d.root = value }, func() { d.root = nil }}
	tokens := strings.Split(pointer, "/")
	for i := 1; i < len(tokens); i++ {
		key, isNew := unescapeToken.Replace(tokens[i]), adding && i == len(tokens)-1
		parent := func() string { return cmp.Or(strings.Join(tokens[:i], "/"), "the object") }
		switch container := at.value.(type) {
		case map[string]any:
			value, found := container[key]
			if !found && !isNew {
				return slot{}, fmt.Errorf("%s has no field %q%s", parent(), key, input.Suggest(key, slices.Collect(maps.Keys(container))))
			}
			container = maps.Clone(container)
			at.set(container)
			at = slot{value, func(value any) { container[key] = value }, func() { delete(container, key) }}
		case []any:
			container = slices.Clone(container)
			at.set(container)
			var found bool
			if at, found = item(container, key, isNew, at.set); !found {
				return slot{}, fmt.Errorf("%s is a list of %d, which has no item %q; count from 0, or add at /- to append", parent(), len(container), key)
			}
		default:
			return slot{}, fmt.Errorf("%s is neither a map nor a list", parent())
		}
	}
	return at, nil
}

func item(list []any, key string, isNew bool, setList func(any)) (slot, bool) {
	if key == "-" {
		key = strconv.Itoa(len(list))
	}
	i, err := strconv.Atoi(key)
	switch {
	case err != nil || !indexSyntax.MatchString(key) || i > len(list) || i == len(list) && !isNew:
		return slot{}, false
	case isNew:
		return slot{set: func(value any) { setList(slices.Insert(list, i, value)) }}, true
	}
	return slot{list[i], func(value any) { list[i] = value }, func() { setList(slices.Delete(list, i, i+1)) }}, true
}
