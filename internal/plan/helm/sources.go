package helm

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// Sources holds everything that the charts of one revision need from outside the Application. Storing it as JSON pins
// the revision. It may contain the values of Secrets. The zero value and nil are empty. It is safe to read
// concurrently.
type Sources struct {
	// Archives has the charts, by the reference that they were fetched for.
	Archives map[string]*Archive `json:"archives,omitempty"`
	// Texts has the contents of valuesFrom entries, by the String of their origin.
	Texts map[string]ValuesText `json:"texts,omitempty"`
}

// An Archive is a packaged chart. It is shared, and never changes.
type Archive struct {
	// Name and Version are from its Chart.yaml.
	Name    string `json:"name"`
	Version string `json:"version"`
	// Digest is the digest of Data, as sha256:HEX.
	Digest string `json:"digest"`
	Data   []byte `json:"data,omitempty"`
}

// A ValuesOrigin is an entry of valuesFrom with its defaults filled in.
type ValuesOrigin struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Key       string `json:"key"`
}

func (o ValuesOrigin) String() string {
	return fmt.Sprintf("key %s of %s %s/%s", o.Key, o.Kind, o.Namespace, o.Name)
}

// A ValuesText is the contents of an origin at the time when it was read.
type ValuesText struct {
	ValuesOrigin `json:",inline"`
	Text         []byte `json:"text,omitempty"`
	// Missing is set if the object or its key did not exist.
	Missing bool `json:"missing,omitempty"`
}

// Archive returns the chart of a use.
func (s *Sources) Archive(u Use) (*Archive, input.Problems) {
	if s != nil {
		for _, key := range []string{localKey(u.Component), u.Properties.Chart.key()} {
			if archive := s.Archives[key]; archive != nil {
				return archive, nil
			}
		}
	}
	return nil, input.Problems{u.problem(u.Path.Child("chart"), errors.New("its chart has not been fetched"))}
}

func (c ChartReference) key() string {
	return strings.Join(strings.Fields(c.RepoURL+" "+c.Source+" "+c.Version), " ")
}

// localKey returns the key of a chart that was supplied for a component, in place of the one that it refers to.
func localKey(component string) string { return "component=" + component }

func digestOf(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }
