package rollout

import "testing"

func TestServicesThatDifferShowTheLargestShare(t *testing.T) {
	at := func(percent int) ObservedTraffic { return ObservedTraffic{Split: true, Percent: percent} }
	leaving := func(percent int) ObservedTraffic {
		return ObservedTraffic{Split: true, Percent: -1, Meanwhile: percent}
	}
	for _, c := range [][3]ObservedTraffic{
		{at(10), at(10), at(10)}, {at(10), at(50), leaving(50)}, {{}, at(10), at(10)}, {at(10), {}, at(10)}, {at(0), leaving(10), leaving(10)},
	} {
		if got := c[0].Join(c[1]); got != c[2] {
			t.Errorf("%+v joined with %+v is %+v, want %+v", c[0], c[1], got, c[2])
		}
	}
}
