package knative

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
)

func TestDefinitionWritesTheMarker(t *testing.T) {
	definition, err := os.ReadFile("../../../definitions/knative-service.cue")
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(definition), `"`+revisionStarting) {
		t.Errorf("no status message of knative-service starts with %q, so no Service would be nudged", revisionStarting)
	}
}

func TestClustersAwaitingKnative(t *testing.T) {
	const starting = "waiting for revision web-00001 to start"
	var app v1beta1.Application
	app.Status.Services = []common.ApplicationComponentStatus{
		{Message: starting},
		{Cluster: "a", Message: starting},
		{Cluster: "a", Message: starting},
		{Cluster: "b", Message: "crashed: RevisionFailed"},
		{Cluster: "c", Message: "healthy on 0 of 1 clusters; c: " + starting},
	}
	if got, want := clustersAwaitingKnative(&app), []string{"a", "local"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
