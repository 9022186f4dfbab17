package terminal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flotilla-oam/flotilla/internal/view/workloads"
)

// URLs returns a table of URLs, followed by the commands that forward ports. It hides addresses that cannot be
// reached from anywhere.
func URLs(urls []workloads.URL) []Line {
	var rows []Row
	var commands []string
	for _, u := range urls {
		if u.PortForward != "" {
			commands = append(commands, u.PortForward)
		}
		if !u.Published && !u.Internal {
			u.URL = ""
		}
		var notes []string
		if u.Tag != "" {
			notes = append(notes, "tag "+u.Tag)
		}
		if u.Internal {
			notes = append(notes, "inside the cluster only")
		}
		if u.ScaledToZero {
			notes = append(notes, "scaled to zero: a request starts it")
		}
		if u.Note != "" {
			notes = append(notes, u.Note)
		}
		rows = append(rows, Row{Cells: []string{u.Cluster, cmp.Or(u.Component, "-"), cmp.Or(u.URL, "-"), strings.Join(notes, "; ")}})
	}
	lines := Table([]string{"CLUSTER", "COMPONENT", "URL", "NOTES"}, rows)
	if len(commands) > 0 {
		lines = append(lines, Line{}, Line{Text: "To reach what is not published, run:"})
	}
	for _, command := range slices.Compact(commands) {
		lines = append(lines, Line{Text: "  " + command})
	}
	return lines
}

// Ports returns a table of forwarded ports.
func Ports(ports []workloads.Port) []Line {
	var rows []Row
	for _, port := range ports {
		to := fmt.Sprintf("%s, port %d", port.Ref, port.Via.Port)
		if port.Host != "" {
			to = "Knative " + port.String()
		}
		if port.Tag != "" {
			to += ", tag " + port.Tag
		}
		rows = append(rows, Row{Cells: []string{cmp.Or(port.Component, "-"), port.URL(), to}})
	}
	return Table([]string{"COMPONENT", "URL", "LEADS TO"}, rows)
}
