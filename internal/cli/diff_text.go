package cli

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/flotilla-oam/flotilla/internal/delivery/diff"
	"github.com/flotilla-oam/flotilla/internal/input"
)

var marks = map[diff.Action]struct {
	sign  string
	style style
}{diff.Added: {"+", green}, diff.Removed: {"-", red}, diff.Changed: {"~", yellow}, diff.Reordered: {"~", yellow}}

// departed is the action shown for clusters that are no longer selected, and keep their workloads.
const departed diff.Action = "departed"

func describeDiff(p *page, report diff.Report) {
	if len(report.Groups)+len(report.Unread) == 0 {
		p.line(plain, "No differences on %s.", plural(len(report.Unchanged), "cluster"))
		return
	}
	totals := map[diff.Action]int{}
	for _, g := range report.Groups {
		action, mark := g.Action, marks[g.Action]
		if g.Kept {
			action = departed
		}
		totals[action] += len(g.Clusters)
		p.line(bold+";"+mark.style, "%s %s %s: %s", mark.sign, plural(len(g.Clusters), "cluster"), action, strings.Join(g.Clusters, ", "))
		if g.ByName {
			p.line(faint, "  (%s stands for each cluster's own name)", diff.ClusterName)
		}
		for _, object := range g.Objects {
			describeObjectChange(p, object)
		}
		p.line(plain, "")
	}
	kept, unread := "", ""
	if totals[departed] > 0 {
		kept = fmt.Sprintf(", %d departed", totals[departed])
	}
	if len(report.Unread) > 0 {
		unread = fmt.Sprintf(", %d not read", len(report.Unread))
	}
	p.line(plain, "Clusters: %d added, %d removed%s, %d changed, %d unchanged%s.", totals[diff.Added], totals[diff.Removed], kept, totals[diff.Changed], len(report.Unchanged), unread)
}

func describeObjectChange(p *page, o diff.Object) {
	mark := marks[o.Action]
	what, where := string(o.Action), ""
	if o.Kept {
		what = "is kept, though no longer deployed"
	}
	if o.OnHub {
		where = " on the hub"
	}
	p.line(mark.style, "  %s %s %s %s%s", mark.sign, o.Kind, path.Join(o.Namespace, o.Name), what, where)
	if o.Action == diff.Added {
		describeLines(p, diff.Added, "      ", yamlLines(p, o.Manifest))
	}
	if len(o.RestartsFor) > 0 {
		p.line(mark.style, "      restarts, for the change to %s", strings.Join(o.RestartsFor, " and "))
	}
	describeFields(p, o.Fields)
}

func describeFields(p *page, fields []diff.Field) {
	for _, f := range fields {
		switch mark := marks[f.Action]; {
		case f.Action == diff.Reordered:
			p.line(mark.style, "      ~ %s: reordered from %s to %s", f.Path, diff.Text(f.Old), diff.Text(f.New))
		case !fitsLine(f.Old) || !fitsLine(f.New):
			p.line(mark.style, "      %s %s:", mark.sign, f.Path)
			describeLongChange(p, f)
		case f.Action == diff.Changed:
			p.line(mark.style, "      ~ %s: %s -> %s", f.Path, valueText(f.Old), valueText(f.New))
		case f.Action == diff.Added:
			p.line(mark.style, "      + %s: %s", f.Path, valueText(f.New))
		default:
			p.line(mark.style, "      - %s: %s", f.Path, valueText(f.Old))
		}
	}
}

// fitsLine reports whether a value can be shown on one line. Long maps and lists, and text with several lines,
// cannot.
func fitsLine(value any) bool {
	const longest = 80
	if text, isText := value.(string); isText {
		return !strings.Contains(text, "\n")
	}
	return len(diff.Text(value)) <= longest
}

// describeLongChange shows a change line by line. It leaves out the lines that both values begin and end with, so
// that a small edit to a long file stays small.
func describeLongChange(p *page, f diff.Field) {
	const indent = "        "
	was, is := yamlLines(p, f.Old), yamlLines(p, f.New)
	head, tail := 0, 0
	for head < min(len(was), len(is)) && was[head] == is[head] {
		head++
	}
	for head+tail < min(len(was), len(is)) && was[len(was)-1-tail] == is[len(is)-1-tail] {
		tail++
	}
	if head > 0 {
		p.line(faint, "%s  ...", indent)
	}
	describeLines(p, diff.Removed, indent, was[head:len(was)-tail])
	describeLines(p, diff.Added, indent, is[head:len(is)-tail])
	if tail > 0 {
		p.line(faint, "%s  ...", indent)
	}
}

func yamlLines(p *page, value any) []string {
	if value == nil {
		return nil
	}
	text, err := input.MarshalYAML(value)
	p.err = cmp.Or(p.err, err)
	return strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
}

func describeLines(p *page, action diff.Action, indent string, lines []string) {
	for _, line := range lines {
		p.line(marks[action].style, "%s%s %s", indent, marks[action].sign, line)
	}
}

// valueText formats a value as JSON, so that 5 and "5" look different.
func valueText(value any) string {
	if value == diff.Masked {
		return diff.Masked
	}
	return diff.Text(value)
}
