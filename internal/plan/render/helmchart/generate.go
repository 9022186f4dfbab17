package helmchart

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/Masterminds/sprig/v3"
)

// Generated holds the values that charts have generated for one cluster, as JSON. A value is stored under one key for
// each place where it is used. The values are secret.
type Generated map[string]json.RawMessage

// Generation decides what a job's generating functions return, such as randAlphaNum, genCA and now.
type Generation struct {
	// Keys has, by call ID, the keys that the call's value may be stored under, best first. The default is the call's
	// ID.
	Keys  map[string][]string
	Known Generated
	// Candidates has, by call ID, the live texts to search for an unknown value before a new one is generated.
	Candidates map[string]Candidates
	// Real makes the job generate unknown values. Otherwise they get placeholders, which are the same in every run.
	Real bool
	// Vary has the IDs of the calls that get different placeholders, to reveal which fields depend on them.
	Vary []string
}

// A Call is one call of a generating function.
type Call struct {
	ID, Function string
	// Placeholders are the texts in the call's result, if that result was a placeholder.
	Placeholders []string
	// Fresh is set if the result was generated in this run.
	Fresh bool
}

// plainFunctions generate texts that are kept even if their arguments change: a longer default length is no reason to
// change a password. Other values, such as a certificate or the hash of a password, are kept only while their arguments
// stay the same.
var plainFunctions = []string{"randAlpha", "randAlphaNum", "randAscii", "randBytes", "randNumeric", "uuidv4"}

// inKeyOrder replaces the functions that would follow Go's random order of a map.
var inKeyOrder = map[string]any{
	"keys": func(dicts ...map[string]any) []string {
		keys := []string{}
		for _, dict := range dicts {
			keys = append(keys, slices.Sorted(maps.Keys(dict))...)
		}
		return keys
	},
	"values": func(dict map[string]any) []any {
		values := []any{}
		for _, key := range slices.Sorted(maps.Keys(dict)) {
			values = append(values, dict[key])
		}
		return values
	},
}

var sprigFunctions = sync.OnceValue(sprig.GenericFuncMap)

// A generator supplies the intercepted functions of one job.
type generator struct {
	Generation
	release string
	// calls counts the calls so far, by call site.
	calls map[string]int
	// recognized has the values that were taken from candidates. hiddenAuthorities has the certificates that appear in
	// no object.
	recognized, hiddenAuthorities []string
	out                           *Output
}

func newGenerator(job Job, out *Output) *generator {
	out.Generated = Generated{}
	return &generator{Generation: job.Generation, release: job.Namespace + "/" + job.Name, calls: map[string]int{}, out: out}
}

// function returns the function that a call site uses in place of the named one.
func (g *generator) function(name, site string) any {
	switch {
	case name == "tpl":
		return func(template any) any {
			if text, is := template.(string); is {
				return intercept(site, text)
			}
			return template
		}
	case placeholders[name] == nil:
		return inKeyOrder[name]
	}
	original := reflect.ValueOf(sprigFunctions()[name])
	return reflect.MakeFunc(original.Type(), func(args []reflect.Value) []reflect.Value {
		g.calls[site+name]++
		return g.generate(Call{ID: digest(g.release, site, name, g.calls[site+name]), Function: name}, original, args)
	}).Interface()
}

// generate returns the result of one call. It panics on an error, which the template reports as an error of the call.
func (g *generator) generate(call Call, original reflect.Value, args []reflect.Value) []reflect.Value {
	var arguments []any
	for _, arg := range args {
		arguments = append(arguments, arg.Interface())
	}
	keys := g.keysOf(call, arguments)
	var value json.RawMessage
	switch i := slices.IndexFunc(keys, func(key string) bool { return g.Known[key] != nil }); {
	case i >= 0:
		value = g.Known[keys[i]]
	case g.Real:
		if value = g.recognize(call, arguments); value != nil {
			break
		}
		call.Fresh = true
		results := original.Call(args)
		if len(results) > 1 && !results[1].IsNil() {
			panic(fmt.Errorf("%s: %v", call.Function, results[1]))
		}
		value, _ = json.Marshal(results[0].Interface()) // It is a text, a number, a time or a certificate.
	default:
		placeholder := placeholders[call.Function](seed(digest(call.ID, arguments, slices.Contains(g.Vary, call.ID))), arguments)
		value, _ = json.Marshal(placeholder)
		call.Placeholders = textsOf(placeholder)
	}
	if g.Candidates[call.ID].Hidden {
		g.hiddenAuthorities = append(g.hiddenAuthorities, certificateIn(value).Cert)
	}
	g.out.Calls = append(g.out.Calls, call)
	for _, key := range keys {
		if g.Real && g.Known[key] == nil {
			g.out.Generated[key] = value
		}
	}

	result := reflect.New(original.Type().Out(0))
	if json.Unmarshal(value, result.Interface()) != nil {
		panic(fmt.Errorf("%s: the value that Flotilla stored for this call cannot be decoded", call.Function))
	}
	return []reflect.Value{result.Elem(), reflect.Zero(reflect.TypeFor[error]())}[:original.Type().NumOut()]
}

func (g *generator) keysOf(call Call, arguments []any) []string {
	keys := slices.Clone(g.Keys[call.ID])
	if len(keys) == 0 {
		keys = []string{call.ID}
	}
	if !slices.Contains(plainFunctions, call.Function) {
		for i, key := range keys {
			keys[i] = digest(key, call.Function, arguments)
		}
	}
	return keys
}
