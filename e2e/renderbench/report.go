package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"
)

// The targets.
const (
	leastAdvantage = 20
	mostMiB        = 300
	mostGrowth     = 12
)

// A result has the median costs of one style.
type result struct {
	style string
	// flotilla has the cost for each number of clusters. The other programs render one cluster in each process.
	flotilla        map[int]cost
	kustomize, vela cost
}

type verdict struct {
	target, measured string
	met              bool
}

func (r result) advantageOver(peer cost) float64 {
	return float64(peer.cpu) * headline / float64(r.flotilla[headline].cpu)
}

func (r result) verdicts() []verdict {
	advantage, peak := r.advantageOver(r.kustomize), r.flotilla[headline].peakMiB
	verdicts := []verdict{
		{fmt.Sprintf("CPU per cluster at least %d times below kustomize's", leastAdvantage), fmt.Sprintf("%.1f times", advantage), advantage >= leastAdvantage},
		{fmt.Sprintf("under %d MiB for %d clusters", mostMiB, headline), fmt.Sprintf("%.0f MiB", peak), peak < mostMiB},
	}
	for i, size := range sizes[1:] {
		small, large := r.flotilla[sizes[i]], r.flotilla[size]
		growth := func(of string, factor float64) verdict {
			return verdict{fmt.Sprintf("%d to %d clusters: at most %d times the %s", sizes[i], size, mostGrowth, of), fmt.Sprintf("%.1f times", factor), factor <= mostGrowth}
		}
		verdicts = append(verdicts, growth("CPU", float64(large.cpu)/float64(small.cpu)), growth("memory", large.peakMiB/small.peakMiB))
	}
	return verdicts
}

// report prints a result, and reports whether it meets every target.
func (r result) report(w io.Writer) (bool, error) {
	var text strings.Builder
	fmt.Fprintf(&text, "\nOverrides as %s\t%s\n", r.style, columns)
	for _, size := range sizes {
		text.WriteString(row("flotilla render", size, r.flotilla[size]))
	}
	text.WriteString(row("kustomize build", 1, r.kustomize) + row("vela dry-run --offline", 1, r.vela))
	return printWithVerdicts(w, text.String(), r.verdicts())
}

const columns = "Clusters\tCPU\tCPU per cluster\tPeak memory"

func row(program string, clusters int, c cost) string {
	ms := float64(c.cpu) / float64(time.Millisecond)
	return fmt.Sprintf("%s\t%d\t%.0f ms\t%.2f ms\t%.0f MiB\n", program, clusters, ms, ms/float64(clusters), c.peakMiB)
}

func printWithVerdicts(w io.Writer, rows string, verdicts []verdict) (allMet bool, err error) {
	var text strings.Builder
	text.WriteString(rows + "\n")
	allMet = true
	for _, v := range verdicts {
		word := "met"
		if !v.met {
			word, allMet = "MISSED", false
		}
		fmt.Fprintf(&text, "%s\t%s\t%s\n", word, v.target, v.measured)
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, text.String()); err != nil {
		return false, err
	}
	return allMet, table.Flush()
}
