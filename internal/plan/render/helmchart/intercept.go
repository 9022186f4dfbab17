package helmchart

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"
)

// Helm's engine accepts no extra functions, but lookup returns whatever its client returns. So each call of a function
// whose result does not follow from its arguments is rewritten: it looks up a replacement under this apiVersion, and
// calls that.
const (
	interceptedAPI   = "flotilla"
	interceptedField = "function"
)

var mayNeedIntercepting = regexp.MustCompile(`(^|[^\w.$])(tpl|keys|values|` + strings.Join(slices.Sorted(maps.Keys(placeholders)), "|") + `)\b`)

// intercept rewrites a template so that it calls the generator's version of each function that is not repeatable. Every
// line keeps its number.
func intercept(file, text string) string {
	if !strings.Contains(text, "{{") || !mayNeedIntercepting.MatchString(text) {
		return text
	}
	root, trees := parse.New(file), map[string]*parse.Tree{}
	root.Mode = parse.SkipFuncCheck
	if _, err := root.Parse(text, "", "", trees); err != nil {
		return text // Helm reports the error.
	}
	r := rewriter{file: file, text: text}
	for _, tree := range trees {
		r.visit(tree.Root)
	}
	slices.SortStableFunc(r.edits, func(a, b edit) int { return cmp.Compare(a.from, b.from) })
	var result strings.Builder
	done := 0
	for _, e := range r.edits {
		result.WriteString(text[done:e.from] + e.text)
		done = e.to
	}
	return result.String() + text[done:]
}

type rewriter struct {
	file, text string
	edits      []edit
}

type edit struct {
	from, to int
	text     string
}

func (r *rewriter) visit(nodes ...parse.Node) {
	for _, node := range nodes {
		switch n := node.(type) {
		case *parse.ListNode:
			if n != nil {
				r.visit(n.Nodes...)
			}
		case *parse.ActionNode:
			r.visit(n.Pipe)
		case *parse.IfNode:
			r.visit(n.Pipe, n.List, n.ElseList)
		case *parse.RangeNode:
			r.visit(n.Pipe, n.List, n.ElseList)
		case *parse.WithNode:
			r.visit(n.Pipe, n.List, n.ElseList)
		case *parse.TemplateNode:
			if n.Pipe != nil {
				r.visit(n.Pipe)
			}
		case *parse.PipeNode:
			for _, command := range n.Cmds {
				r.visitCommand(command)
			}
		case *parse.ChainNode:
			r.visit(n.Node)
		case *parse.IdentifierNode:
			r.replace(n, "(%s)") // A function that is used as an argument is a call without arguments.
		}
	}
}

func (r *rewriter) visitCommand(command *parse.CommandNode) {
	switch function, isCall := command.Args[0].(*parse.IdentifierNode); {
	case !isCall:
		r.visit(command.Args[0])
	case function.Ident == "tpl" && len(command.Args) > 1:
		// Its first argument is a template too, which is known only when it runs.
		from, to := operandAfter(r.text, int(function.Pos)+len(function.Ident))
		r.edits = append(r.edits, edit{from, from, "(" + r.call(function) + " "}, edit{to, to, ")"})
	default:
		r.replace(function, "%s")
	}
	r.visit(command.Args[1:]...)
}

func (r *rewriter) replace(function *parse.IdentifierNode, format string) {
	if placeholders[function.Ident] != nil || inKeyOrder[function.Ident] != nil {
		from := int(function.Pos)
		r.edits = append(r.edits, edit{from, from + len(function.Ident), fmt.Sprintf(format, r.call(function))})
	}
}

// call returns the text that calls a function's replacement. It identifies the call site by the text of its line, which
// stays the same when the rest of the file is edited.
func (r *rewriter) call(function *parse.IdentifierNode) string {
	line, _, _ := strings.Cut(r.text[strings.LastIndex(r.text[:function.Pos], "\n")+1:], "\n")
	return fmt.Sprintf(`call (lookup %q %q "" %q).%s`, interceptedAPI, function.Ident, digest(r.file, strings.TrimSpace(line)), interceptedField)
}

// operandAfter returns the extent of the next operand in a valid template. The parser does not record where one ends.
func operandAfter(text string, offset int) (from, to int) {
	const space = " \t\r\n"
	from = len(text) - len(strings.TrimLeft(text[offset:], space))
	depth, quote := 0, byte(0)
	for to = from; to < len(text); to++ {
		switch c := text[to]; {
		case quote != 0 && quote != '`' && c == '\\':
			to++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '`' || c == '\'':
			quote = c
		case c == '(':
			depth++
		case depth == 0 && strings.IndexByte(space+")|}", c) >= 0:
			return from, to
		case c == ')':
			depth--
		}
	}
	return from, to
}

// digest returns a short hash of values that can be encoded as JSON. Stored keys depend on it.
func digest(values ...any) string {
	data, _ := json.Marshal(values) // Every argument of an intercepted function can be encoded.
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}
