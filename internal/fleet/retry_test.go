package fleet

import (
	"testing"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func TestRetryAdvice(t *testing.T) {
	const stored = "no name; to retry, run: kubectl annotate --overwrite clusterregistration edge flotilla.oam.dev/retry=$(date +%s)"
	if got := WithRetryAdvice("no name", "edge"); got != stored {
		t.Errorf("got %q, want the text that 0.3.0 stored: %q", got, stored)
	}
	mention := "a webhook refused the annotation " + v1alpha1.AnnotationRetry
	for message, want := range map[string]struct {
		before string
		found  bool
	}{
		stored:                                 {"no name", true},
		"edge: DNS (" + stored + "); b: Ready": {"edge: DNS (no name", true},
		mention:                                {mention, false},
	} {
		if before, found := CutRetryAdvice(message); before != want.before || found != want.found {
			t.Errorf("CutRetryAdvice(%q) = %q, %t, want %+v", message, before, found, want)
		}
	}
}
