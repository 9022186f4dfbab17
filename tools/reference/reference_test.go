package main

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

const repositoryRoot = "../.."

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func ownDefinitions(t *testing.T) []definition {
	t.Helper()
	definitions, err := readDefinitions(os.DirFS(repositoryRoot))
	must(t, err)
	return definitions
}

func TestDefinitionsPage(t *testing.T) {
	definitions, err := readDefinitions(fstest.MapFS{
		"addon/parameter.cue":   {Data: []byte(`parameter: registry: string`)},
		"definitions/inner.cue": {Data: []byte(`inner: {type: "trait", labels: "ui-hidden": "true"}`)},
		"definitions/shed.cue": {Data: []byte(`
			shed: {type: "component", description: "A shed."}
			template: {
				#door: {width: int & >0}
				parameter: close({
					// +usage=Its ${name}
					name: string
					roof: *"flat" | "pitched"
					size: *2 | int
					front?: #door
					others: [...#door]
					shelves?: [string]: string | close({tools?: [...{weight?: _}]})
				})
			}`)},
	})
	must(t, err)
	got := strings.ReplaceAll(string(definitionsPage(definitions)), "`", "")
	const want = `
| name | string | required | Its \${name} |
| roof | "flat" \| "pitched" | "flat" |  |
| size | int | 2 |  |
| front | door |  |  |
| others | [...door] |  |  |
| shelves | {[string]: string \| object} |  |  |
| shelves.KEY.tools | [...object] |  |  |
| shelves.KEY.tools[].weight | any |  |  |

Each door has:

| Property | Type | Default | Meaning |
|---|---|---|---|
| width | int & >0 | required |  |

## flotilla
`
	if !strings.Contains(got, want) || strings.Contains(got, "inner") {
		t.Errorf("got:\n%s\nwant no inner, and:\n%s", got, want)
	}
}
