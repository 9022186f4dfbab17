package override

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/problem"
)

// MaxObjectSize is etcd's default limit on a request. No larger object could
// be stored, and stopping there ends runaway growth through copy.
const MaxObjectSize = 1536 << 10

// operands is what each operation needs besides op and path.
var operands = map[string]string{"add": "value", "replace": "value", "test": "value", "move": "from", "copy": "from", "remove": ""}

var (
	pointerSyntax = regexp.MustCompile(`^(/([^/~]|~[01])*)*$`)
	indexSyntax   = regexp.MustCompile(`^(0|[1-9][0-9]*)$`)
	unescapeToken = strings.NewReplacer("~1", "/", "~0", "~")
)

func checkOperation(operation map[string]any, path *field.Path) problem.List {
	var problems problem.List
	members := []string{"op", "path", "value", "from"}
	for _, key := range slices.Sorted(maps.Keys(operation)) {
		if !slices.Contains(members, key) {
			problems = append(problems, problem.At(path.Child(key), "unknown field %q%s", key, problem.Suggest(key, members)))
		}
	}
	op, _ := operation["op"].(string)
	operand, known := operands[op]
	if !known {
		return append(problems, problem.At(path.Child("op"), "unknown operation %q%s", op, problem.Suggest(op, slices.Collect(maps.Keys(operands)))))
	}
	for _, member := range []string{"path", operand} {
		value, given := operation[member]
		pointer, isText := value.(string)
		switch {
		case member == "":
		case !given:
			problems = append(problems, problem.At(path, "%s needs the field %q", op, member))
		case member != "value" && (!isText || !pointerSyntax.MatchString(pointer)):
			problems = append(problems, problem.At(path.Child(member),
				"%v is not a JSON pointer; write it like /spec/replicas, with ~1 for a / and ~0 for a ~ inside a key", value))
		}
	}
	return problems
}

// applyOperation applies one checked RFC 6902 operation.
func applyOperation(object, operation map[string]any) (map[string]any, error) {
	op, _ := operation["op"].(string)
	path, _ := operation["path"].(string)
	result, err := patch(object, operation, op, path)
	if err != nil {
		return nil, fmt.Errorf("cannot %s %s: %w", op, path, err)
	}
	return result, nil
}

func patch(object, operation map[string]any, op, path string) (map[string]any, error) {
	if err := checkPointers(object, operation, op, path); err != nil {
		return nil, err
	}
	document, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal([]map[string]any{operation})
	if err != nil {
		return nil, err
	}
	decoded, err := jsonpatch.DecodePatch(text)
	if err != nil {
		return nil, err
	}
	if document, err = decoded.Apply(document); errors.Is(err, jsonpatch.ErrTestFailed) {
		return nil, errors.New("the object has another value there")
	} else if err != nil {
		return nil, err
	}
	if len(document) > MaxObjectSize {
		return nil, fmt.Errorf("the object would outgrow the limit of %d KiB", MaxObjectSize>>10)
	}
	var result map[string]any
	if kjson.Unmarshal(document, &result) != nil || result == nil {
		return nil, errors.New("the result would not be an object")
	}
	return result, nil
}

// checkPointers says exactly which step of a pointer leads nowhere. It also
// holds the library to the RFC, which has no index such as -1 or 01, and no
// test of a missing member.
func checkPointers(object, operation map[string]any, op, path string) error {
	if operands[op] == "from" {
		from, _ := operation["from"].(string)
		if err := follow(object, from, false); err != nil {
			return fmt.Errorf("from %s: %w", from, err)
		}
		if op == "move" {
			if strings.HasPrefix(path, from+"/") {
				return fmt.Errorf("%s cannot move into itself", from)
			}
			if path == from {
				return nil
			}
			// The target is looked up once the source has gone.
			remaining, err := applyOperation(object, map[string]any{"op": "remove", "path": from})
			if err != nil {
				return err
			}
			object = remaining
		}
	}
	return follow(object, path, op == "add" || operands[op] == "from")
}

// follow walks a pointer. When adding, its last step may be new.
func follow(node any, pointer string, adding bool) error {
	tokens := strings.Split(pointer, "/")
	for i := 1; i < len(tokens); i++ {
		key, isNew := unescapeToken.Replace(tokens[i]), adding && i == len(tokens)-1
		parent := strings.Join(tokens[:i], "/")
		if parent == "" {
			parent = "the object"
		}
		switch container := node.(type) {
		case map[string]any:
			child, found := container[key]
			if !found && !isNew {
				return fmt.Errorf("%s has no field %q%s", parent, key, problem.Suggest(key, slices.Collect(maps.Keys(container))))
			}
			node = child
		case []any:
			if isNew && (key == "-" || key == strconv.Itoa(len(container))) {
				return nil
			}
			index, err := strconv.Atoi(key)
			if err != nil || !indexSyntax.MatchString(key) || index >= len(container) {
				return fmt.Errorf("%s is a list of %d, which has no item %q; count from 0, or add at /- to append", parent, len(container), key)
			}
			node = container[index]
		default:
			return fmt.Errorf("%s is neither a map nor a list", parent)
		}
	}
	return nil
}
