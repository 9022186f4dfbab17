package node

import (
	"strings"

	"github.com/flotilla-oam/flotilla/e2e/demo"
	"github.com/flotilla-oam/flotilla/e2e/tutorial"
)

func (f fixture) readTutorial() tutorial.Tutorial {
	f.Helper()
	page, err := tutorial.Read(f.User.Root)
	f.Must(err)
	return page
}

// followTutorial runs commands of the tutorial, and expects the output that the page shows.
func (f fixture) followTutorial(commands []tutorial.Command) {
	f.Helper()
	for _, command := range commands {
		run := func() error {
			printed, err := demo.Execute(f.Context(), f.User, command.Line)
			f.Must(err)
			f.Logf("$ %s\n%s", command.Line, printed)
			return command.Check(printed)
		}
		if strings.HasPrefix(command.Line, "curl ") {
			f.Eventually(run) // The old revision can answer for a moment longer, as the tutorial says.
		} else {
			f.Must(run())
		}
	}
}

// expectTranscript expects a transcript to have exactly these commands, each with the output that the tutorial shows.
func (f fixture) expectTranscript(transcript string, want []tutorial.Command) {
	f.Helper()
	got := tutorial.ParseTranscript(transcript)
	if len(got) != len(want) {
		f.Fatalf("%d commands were run, want the tutorial's %d", len(got), len(want))
	}
	for i, command := range want {
		if got[i].Line != command.Line {
			f.Errorf("ran %q, want the tutorial's %q", got[i].Line, command.Line)
		} else if err := command.Check(strings.Join(got[i].Output, "\n")); err != nil {
			f.Error(err)
		}
	}
}
