// Package node has the tests of rights that need pods or Crossplane.
package node

import (
	"os"
	"testing"

	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/suites/rights"
)

func TestMain(m *testing.M) {
	os.Exit(lab.Within(lab.Options{Authentication: true}, m.Run))
}

// newFixture returns a fixture whose member is a vCluster.
func newFixture(t *testing.T) rights.Fixture {
	return rights.NewFixture(t, func(rights.Fixture) string { return rights.VClusterApplication })
}
