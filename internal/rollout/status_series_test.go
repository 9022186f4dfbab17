package rollout

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func TestASeriesOutlastsRestartsAndFailures(t *testing.T) {
	began := time.Unix(1000, 0)
	check := Check{Name: "errors", Count: 3, Prometheus: &PrometheusCheck{Max: new(100.0)}}
	f, turn := stageFacts{Checks: []Check{check}}, Turn{Stage: Stage{ChecksSince: began}}
	var status []v1alpha1.CheckStatus
	// measure adds a measurement whose value is its second. report then makes a status, as a reconcile does.
	measure := func(verdict Verdict, seconds ...int) {
		for _, second := range seconds {
			m := Measurement{Verdict: verdict, Numbers: v1alpha1.CheckNumbers{Value: fmt.Sprint(second)}}
			result := f.resultOf(turn.Stage, check).With(m, began.Add(time.Duration(second)*time.Second+time.Millisecond))
			f.Measured = map[string]CheckResult{f.checkID(turn.Stage, check): result}
		}
	}
	report := func(what, want string) {
		t.Helper()
		turn = (&scheduler{}).judgeChecks(turn, f)
		status = []v1alpha1.CheckStatus{{Name: check.Name, Series: f.seriesOf(turn.Stage, check, status)}}
		var got []string
		if series := status[0].Series; series != nil {
			got = append(got, "max "+series.Max.Value)
			for _, s := range series.Samples {
				got = append(got, s.Value+map[bool]string{true: "!"}[s.Failed])
			}
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s: want %s, got %v", what, want, got)
		}
	}

	measure(Inconclusive, 1)
	report("without a result", "[]")
	measure(WithinLimit, 2, 3)
	report("two measurements between reconciles", "[max 100 2 3]")
	report("nothing new", "[max 100 2 3]")
	if stored := turn.Stage.Results[check.Name]; stored.Passes != 2 || stored.Samples != nil {
		t.Errorf("want the record to have the counts and no samples, got %+v", stored)
	}
	f.Measured = nil
	measure(WithinLimit, 4)
	report("after a restart", "[max 100 2 3 4]")

	turn.Stage = Stage{Percent: 50, ChecksSince: began.Add(10 * time.Second)}
	for second := 11; second <= 40; second++ {
		measure(WithinLimit, second)
	}
	measure(OutsideLimit, 101)
	const failed = "[max 100 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 40 101!]"
	report("a long traffic step that fails", failed)
	f.Measured = nil
	report("after the check has stopped", failed)
	status = nil
	report("if that status was never written", "[max 100 101!]")
}

func TestMergeDrift(t *testing.T) {
	repair := func(cluster string, second int64) v1alpha1.DriftRecord {
		return NewDriftRecord(cluster, v1alpha1.ObjectReference{Kind: "Deployment", Name: "web"}, "put back", time.Unix(second, 0))
	}
	stored, repairs := []v1alpha1.DriftRecord{repair("b", 2), repair("a", 1)}, []v1alpha1.DriftRecord{repair("a", 3)}
	merged := MergeDrift(repairs, stored)
	for _, got := range [][]v1alpha1.DriftRecord{merged, MergeDrift(repairs, merged), MergeDrift(nil, merged)} {
		if diff := cmp.Diff([]v1alpha1.DriftRecord{repair("a", 3), repair("b", 2)}, got); diff != "" {
			t.Errorf("-want +got:\n%s", diff)
		}
	}
	for i := range int64(2 * maxDriftRecords) {
		merged = MergeDrift([]v1alpha1.DriftRecord{repair(fmt.Sprint(i), 10+i)}, merged)
	}
	if len(merged) != maxDriftRecords || merged[0].Cluster != "39" {
		t.Errorf("want the newest %d, got %+v", maxDriftRecords, merged)
	}
}
