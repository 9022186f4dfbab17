package notify

import (
	"fmt"
	"strings"

	"github.com/flotilla-oam/flotilla/internal/notification"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// The limits of a message that is about many things.
const (
	maxLines    = 3
	maxLineSize = 320
	maxClusters = 10
)

// firstLines returns a cause with the first few lines.
func firstLines(lines []string) string {
	var shown []string
	for _, line := range lines[:min(len(lines), maxLines)] {
		shown = append(shown, rollout.Truncate(line, maxLineSize))
	}
	if len(lines) > maxLines {
		shown = append(shown, "and more")
	}
	return strings.Join(shown, "\n")
}

func countClusters(n int) string {
	if n == 1 {
		return "1 cluster"
	}
	return fmt.Sprintf("%d clusters", n)
}

// nameClusters names a single cluster, and counts several.
func nameClusters(names []string) string {
	if len(names) == 1 {
		return "cluster " + names[0]
	}
	return countClusters(len(names))
}

// aboutClusters completes a message whose subject is some clusters.
func aboutClusters(m notification.Message, names []string) notification.Message {
	m.Subject, m.Command = notification.Subject{Kind: "Cluster"}, "flotilla doctor"
	m.Clusters, m.ClusterCount = names[:min(len(names), maxClusters)], len(names)
	if len(names) == 1 {
		m.Subject.Name = names[0]
	}
	return m
}
