package workloads

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/oam-dev/kubevela/pkg/oam"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
	"github.com/flotilla-oam/flotilla/internal/view"
)

// clustersAtOnce bounds the load on the hub's gateway.
const clustersAtOnce = 32

// notPublished starts the note of a URL that answers nowhere.
const notPublished = "not published: "

// A URL is one address of an object. It is empty while the object has none, and the note then says why.
type URL struct {
	Cluster   string `json:"cluster"`
	Component string `json:"component,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	URL       string `json:"url,omitempty"`
	// Tag is that of a Knative traffic target.
	Tag string `json:"tag,omitempty"`
	// Published is true if the URL is meant to answer outside the cluster.
	Published bool `json:"published"`
	// PortForward is the command that reaches what is not published.
	PortForward string `json:"portForward,omitempty"`
	// Internal is true if the URL works only inside the cluster.
	Internal     bool   `json:"internal,omitempty"`
	ScaledToZero bool   `json:"scaledToZero,omitempty"`
	Note         string `json:"note,omitempty"`
}

// URLs asks the clusters side by side. With an error, it still returns what the others said.
func (f Footprint) URLs(ctx context.Context, hub *rest.Config) ([]URL, error) {
	f = f.WithURLs()
	found, errs := make([][]URL, len(f)), make([]error, len(f))
	var group errgroup.Group
	group.SetLimit(clustersAtOnce)
	for i, name := range f.Clusters() {
		group.Go(func() error {
			c, err := Connect(hub, name)
			if err == nil {
				found[i], err = c.urls(ctx, f[name])
			}
			errs[i] = gateway.ExplainError(name, err)
			return nil
		})
	}
	_ = group.Wait() // Each keeps its own error.
	return slices.Concat(found...), errors.Join(errs...)
}

func (c Cluster) urls(ctx context.Context, refs []Ref) ([]URL, error) {
	var all []URL
	for _, ref := range refs {
		urls, component := []URL{{Note: ref.String() + " does not exist"}}, ""
		live, err := c.get(ctx, ref)
		if err == nil && live != nil {
			urls, err = kinds[ref.Kind].urls(ctx, c, live)
			component = live.GetLabels()[oam.LabelAppComponent]
		}
		if err != nil {
			return all, err
		}
		for _, u := range urls {
			u.Cluster, u.Component, u.Kind, u.Namespace, u.Name = c.Name, component, ref.Kind.String(), ref.Namespace, ref.Name
			all = append(all, u)
		}
	}
	return all, nil
}

// NeedsForwarding reports whether a forwarded port is the way to what a URL names.
func (u URL) NeedsForwarding() bool {
	scheme, _, _ := strings.Cut(u.URL, "://")
	return !u.Published && slices.Contains([]string{"http", "https", "tcp"}, scheme)
}

// Lines lays URLs out as a table, without those that answer nowhere, and then the commands that forward ports.
func Lines(urls []URL) []view.Line {
	var rows []view.Row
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
		rows = append(rows, view.Row{Cells: []string{u.Cluster, cmp.Or(u.Component, "-"), cmp.Or(u.URL, "-"), joined("; ", append(notes, u.Note)...)}})
	}
	lines := view.Table([]string{"CLUSTER", "COMPONENT", "URL", "NOTES"}, rows)
	if len(commands) > 0 {
		lines = append(lines, view.Line{}, view.Line{Text: "To reach what is not published, run:"})
	}
	for _, command := range slices.Compact(commands) {
		lines = append(lines, view.Line{Text: "  " + command})
	}
	return lines
}

// joined leaves empty parts out.
func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
