package flotilla

import (
	"regexp"
	"runtime/debug"
	"testing"
)

func TestReleaseCanTagAnImageAndAChart(t *testing.T) {
	if !regexp.MustCompile(`^\d+\.\d+\.\d+(-[0-9A-Za-z.]+)?$`).MatchString(Version()) {
		t.Errorf("the version in metadata.yaml is %q, want one such as 1.2.3", Version())
	}
}

func TestCommit(t *testing.T) {
	revision := debug.BuildSetting{Key: "vcs.revision", Value: "0123456789abcdef0123456789abcdef01234567"}
	for want, settings := range map[string][]debug.BuildSetting{
		"0123456789ab":       {revision, {Key: "vcs.modified", Value: "false"}},
		"0123456789ab-dirty": {revision, {Key: "vcs.modified", Value: "true"}},
		"":                   {{Key: "vcs.modified", Value: "true"}},
	} {
		if got := commitOf(settings); got != want {
			t.Errorf("commitOf(%v) = %q, want %q", settings, got, want)
		}
	}
}
