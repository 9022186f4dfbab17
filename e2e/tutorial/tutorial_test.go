package tutorial

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const repositoryRoot = "../.."

func TestOnlyConsoleBlocksAreRead(t *testing.T) {
	const page = "```sh\nmake build\n```\n\n```console\n$ vela up \\\n    -f shop.yaml\n...\napplied\n\n$ date\n$ urls\nNAME   URL\n```\nText.\n"
	want := []Command{{"vela up -f shop.yaml", []string{"applied"}}, {"date", nil}, {"urls", []string{"NAME URL"}}}
	if diff := cmp.Diff(want, parsePage(page)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestCheck(t *testing.T) {
	shown := Command{Line: "greet", Output: []string{"hello", "a b"}}
	for name, c := range map[string]struct {
		printed string
		matches bool
	}{
		"Equal":              {"hello\na b\n", true},
		"MoreLinesAndSpaces": {"waiting\nhello\nwaiting\n  a \t b", true},
		"MissingLine":        {"hello\n", false},
		"LongerLine":         {"hello from prod\na b\n", false},
		"OtherOrder":         {"a b\nhello\n", false},
	} {
		t.Run(name, func(t *testing.T) {
			if err := shown.Check(c.printed); (err == nil) != c.matches {
				t.Errorf("got the error %v, want a match: %t", err, c.matches)
			}
		})
	}
}

// The lab checks the tutorial's output, so this extends that check to the README.
func TestTheReadmeShowsTheTutorialsOutput(t *testing.T) {
	tutorial, err := Read(repositoryRoot)
	if err != nil {
		t.Fatal(err)
	}
	readme, err := os.ReadFile(filepath.Join(repositoryRoot, "README.md"))
	if err != nil {
		t.Fatal(err)
	}
	withOutput := slices.DeleteFunc(parsePage(string(readme)), func(c Command) bool { return len(c.Output) == 0 })
	if len(withOutput) == 0 {
		t.Fatal("the README shows no output")
	}
	for _, shown := range withOutput {
		i := slices.IndexFunc(tutorial.Deploy, func(c Command) bool { return c.Line == shown.Line })
		if i < 0 {
			t.Errorf("the README shows the output of %s, which the tutorial does not run", shown.Line)
		} else if err := shown.Check(strings.Join(tutorial.Deploy[i].Output, "\n")); err != nil {
			t.Error(err)
		}
	}
}
