package terminal

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/flotilla-oam/flotilla/internal/view"
)

// Without -o wide, a row shows at most this many images, and this many characters of the reason.
const (
	listedImages = 2
	listedReason = 80
)

var stateTones = map[view.State]Tone{view.InProgress: Waiting, view.Failed: Bad}

// ListOptions choose the optional columns of the table of Applications.
type ListOptions struct {
	// Wide adds columns, and shortens no cell.
	Wide bool
	// Namespaces adds a column for the namespace.
	Namespaces bool
}

// Applications returns a table with one row for each Application.
func Applications(apps []view.Application, options ListOptions, now time.Time) []Line {
	orDash := func(text string) string { return cmp.Or(text, "-") }
	wide := options.Wide
	var headings []string
	rows := make([]Row, len(apps))
	column := func(shown bool, heading string, cell func(view.Application) string) {
		if !shown {
			return
		}
		headings = append(headings, heading)
		for i, app := range apps {
			rows[i].Tone, rows[i].Cells = stateTones[app.State], append(rows[i].Cells, orDash(cell(app)))
		}
	}
	column(options.Namespaces, "NAMESPACE", func(a view.Application) string { return a.Namespace })
	column(true, "NAME", func(a view.Application) string { return a.Name })
	column(true, "REVISION", func(a view.Application) string { return a.Revision })
	column(true, "RUNNING", func(a view.Application) string { return strings.Join(a.Running, ",") })
	column(true, "STATE", func(a view.Application) string { return string(a.State) })
	column(true, "COMPLETE", func(a view.Application) string {
		if a.Clusters.Total == 0 {
			return ""
		}
		return fmt.Sprintf("%d/%d", a.Clusters.Complete, a.Clusters.Total)
	})
	column(wide, "FAILED", func(a view.Application) string { return fmt.Sprint(a.Clusters.Failed) })
	column(wide, "AGE", func(a view.Application) string { return duration.HumanDuration(now.Sub(a.CreatedAt.Time)) })
	column(true, "IMAGES", func(a view.Application) string {
		if more := len(a.Images) - listedImages; more > 0 && !wide {
			return fmt.Sprintf("%s,+%d", strings.Join(a.Images[:listedImages], ","), more)
		}
		return strings.Join(a.Images, ",")
	})
	column(wide, "NEXT", func(a view.Application) string { return strings.Join(a.Next, "; ") })
	column(true, "WAITING FOR", func(a view.Application) string {
		if text := []rune(a.WaitingFor); len(text) > listedReason && !wide {
			return string(text[:listedReason-len("...")]) + "..."
		}
		return a.WaitingFor
	})
	return Table(headings, rows)
}
