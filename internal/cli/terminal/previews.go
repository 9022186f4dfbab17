package terminal

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view/previewenv"
)

var previewTones = map[v1alpha1.PreviewPhase]Tone{
	v1alpha1.PreviewReady: Good, v1alpha1.PreviewRefused: Bad, v1alpha1.PreviewFailed: Bad,
	v1alpha1.PreviewStarting: Waiting, v1alpha1.PreviewDeploying: Waiting, v1alpha1.PreviewDeleting: Waiting,
}

// PreviewProgress returns a line about what a preview is waiting for, or "" if it is not waiting.
func PreviewProgress(p previewenv.Preview) string {
	if previewTones[p.Phase] != Waiting {
		return ""
	}
	return Printable(string(p.Phase) + ": " + p.Message)
}

// Preview returns the state of one preview, with its URLs.
func Preview(p previewenv.Preview, now time.Time) []Line {
	lines := []Line{line(previewTones[p.Phase], "Preview %s is %s, and expires in %s.", p.Name, p.Phase, timeLeft(p, now))}
	if len(p.URLs) == 0 || p.Phase == v1alpha1.PreviewAsleep {
		return lines
	}
	var rows []Row
	for _, u := range p.URLs {
		rows = append(rows, Row{Cells: []string{u.Component, u.URL}})
	}
	return append(lines, Table([]string{"COMPONENT", "URL"}, rows)...)
}

// Previews returns a table of previews, with a row for each further URL.
func Previews(previews []previewenv.Preview, namespaces bool, now time.Time) []Line {
	first := 1
	if namespaces {
		first = 0
	}
	var rows []Row
	for _, p := range previews {
		cells := []string{p.Namespace, p.Name, cmp.Or(p.Like, "-"), string(p.Phase), timeLeft(p, now)}
		urls := p.URLs
		if len(urls) == 0 {
			urls = []previewenv.URL{{URL: "-"}}
		}
		for _, u := range urls {
			rows = append(rows, Row{Tone: previewTones[p.Phase], Cells: append(cells[first:], u.URL)})
			cells = make([]string, len(cells))
		}
		if p.Phase != v1alpha1.PreviewReady && p.Phase != v1alpha1.PreviewAsleep {
			rows[len(rows)-1].Remark = p.Message
		}
	}
	return Table([]string{"NAMESPACE", "NAME", "LIKE", "PHASE", "EXPIRES IN", "URL"}[first:], rows)
}

func timeLeft(p previewenv.Preview, now time.Time) string {
	if p.ExpiresAt == nil {
		return "-"
	}
	return duration.HumanDuration(max(0, p.ExpiresAt.Sub(now)))
}
