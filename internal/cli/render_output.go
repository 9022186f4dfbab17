package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/flotilla-oam/flotilla/internal/plan"
)

type renderedCluster struct {
	Name    string           `json:"name"`
	Sets    []string         `json:"sets"`
	Objects []map[string]any `json:"objects"`
	// HubObjects belong to this cluster, but are applied on the hub.
	HubObjects []map[string]any `json:"hubObjects,omitempty"`
}

func rendered(o plan.Outcome) renderedCluster {
	c := renderedCluster{Name: o.Cluster.Name, Sets: append([]string{}, o.Cluster.Sets...), Objects: []map[string]any{}}
	for _, object := range o.Objects() {
		if object.OnHub {
			c.HubObjects = append(c.HubObjects, object.Applied())
		} else {
			c.Objects = append(c.Objects, object.Applied())
		}
	}
	return c
}

func writeJSON(w io.Writer, outcomes []plan.Outcome) error {
	all := struct {
		Clusters []renderedCluster `json:"clusters"`
	}{make([]renderedCluster, len(outcomes))}
	for i, o := range outcomes {
		all.Clusters[i] = rendered(o)
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(all)
}

// writeYAML writes a stream that kubectl can read, with each object's cluster in a comment.
func writeYAML(w io.Writer, outcomes []plan.Outcome) error {
	printer := newYAMLPrinter()
	for _, o := range outcomes {
		c := rendered(o)
		heading := "---\n# cluster: " + c.Name
		if len(c.Sets) > 0 {
			heading += " (sets: " + strings.Join(c.Sets, ", ") + ")"
		}
		if len(c.Objects)+len(c.HubObjects) == 0 {
			if _, err := fmt.Fprintf(w, "%s\n# no objects\n", heading); err != nil {
				return err
			}
		}
		for i, object := range slices.Concat(c.Objects, c.HubObjects) {
			if i == len(c.Objects) {
				heading += "\n# applied on the hub"
			}
			text, err := printer.printShared(object)
			if err == nil {
				_, err = fmt.Fprintf(w, "%s\n%s", heading, text)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
