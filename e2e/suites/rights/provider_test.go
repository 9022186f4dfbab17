package rights

import (
	"testing"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func TestTheProviderAnswersOnlyCallersWhoKnowTheUID(t *testing.T) {
	newFixture(t).ExpectProviderNeedsUID(v1alpha1.KindClusterRegistration)
}
