package steer

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// maxNamed is the most clusters that a sentence names.
const maxNamed = 10

// sentence turns one of the controller's messages into a sentence.
func sentence(message string) string {
	first, size := utf8.DecodeRuneInString(message)
	return string(unicode.ToUpper(first)) + message[size:] + "."
}

// namedClusters returns, for example, "cluster a" or "12 clusters (a, b, ... and 2 more)".
func namedClusters(names []string) string { return someClusters(names, len(names)) }

func clustersOf(p v1alpha1.Prospect) string { return someClusters(p.Clusters, int(p.ClusterCount)) }

func someClusters(first []string, count int) string {
	first = first[:min(len(first), maxNamed)]
	switch list := strings.Join(first, ", "); {
	case count == 1:
		return "cluster " + list
	case count > len(first):
		return fmt.Sprintf("%d clusters (%s and %d more)", count, list, count-len(first))
	default:
		return fmt.Sprintf("%d clusters (%s)", count, list)
	}
}
