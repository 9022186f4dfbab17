package ui

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/flotilla-oam/flotilla/internal/view"
)

func TestDrawPlot(t *testing.T) {
	for name, c := range map[string]struct {
		reason string
		plot   view.Plot
		want   drawing
	}{
		"AboveTheMaximum": {
			reason: "A value outside the limit is drawn above it, and is marked.",
			plot:   view.Plot{Unit: "ms", Max: new(250.0), Points: []view.Point{{Value: 0}, {Value: 500, Outside: true}}},
			want: drawing{
				Latest: "500 ms", Line: "8,76 292,16", Limits: []mark{{Y: 46, Label: "at most 250 ms"}},
				Marks: []mark{{8, 76, "0 ms", false}, {292, 16, "500 ms", true}},
			},
		},
		"NearTheMinimum": {
			reason: "Success rates differ by little, so the scale spans only them and their limit. Rounding must not hide a miss.",
			plot:   view.Plot{Unit: "%", Min: new(99.0), Points: []view.Point{{Value: 100}, {Value: 98.9999, Outside: true}}},
			want: drawing{
				Latest: "98.9999%", Line: "8,16 292,76", Limits: []mark{{Y: 76, Label: "at least 99%"}},
				Marks: []mark{{8, 16, "100%", false}, {292, 76, "98.9999%", true}},
			},
		},
		"OneValueAtItsLimit": {
			reason: "A scale with no extent divides by nothing.",
			plot:   view.Plot{Max: new(0.0), Points: []view.Point{{Value: 0}}},
			want:   drawing{Latest: "0", Line: "150,46", Limits: []mark{{Y: 46, Label: "at most 0"}}, Marks: []mark{{150, 46, "0", false}}},
		},
	} {
		if diff := cmp.Diff(c.want, drawPlot(c.plot)); diff != "" {
			t.Errorf("%s: %s\n-want +got:\n%s", name, c.reason, diff)
		}
	}
}
