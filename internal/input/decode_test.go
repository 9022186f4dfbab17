package input

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

type Common struct {
	Name string `json:"name"`
}

type sample struct {
	Common
	Count  int32             `json:"count,omitempty"`
	Ratio  float64           `json:"ratio"`
	On     bool              `json:"on"`
	Wait   *metav1.Duration  `json:"wait"`
	Labels map[string]string `json:"labels"`
	Items  []Common          `json:"items"`
	Free   any               `json:"free"`
}

func TestDecode(t *testing.T) {
	cases := map[string]struct {
		reason, data string
		want         sample
		problems     string
	}{
		"Empty": {reason: "Absent properties are an empty object."},
		"Everything": {
			reason: "Embedded fields count, a whole number fits a float, and big integers stay exact.",
			data:   `{"name":"a","count":2,"ratio":1,"on":true,"wait":"1m","labels":null,"items":[{"name":"b"}],"free":9007199254740993}`,
			want:   sample{Common{"a"}, 2, 1, true, &metav1.Duration{Duration: time.Minute}, nil, []Common{{"b"}}, int64(9007199254740993)},
		},
		"Case": {
			reason: "Field names are exact, unlike in encoding/json.", data: `{"Name":"a"}`,
			problems: `unknown field "Name"; did you mean "name"? (at p.Name)`,
		},
		"AllAtOnce": {
			reason: "Every problem is reported, in a fixed order.", data: `{"on":"yes","items":[{},{"nane":""},[]],"count":1.5}`,
			problems: `expected a whole number of 32 bits, found the number 1.5 (at p.count)
unknown field "nane"; did you mean "name"? (at p.items[1].nane)
expected a map, found a list (at p.items[2])
expected true or false, found the string "yes" (at p.on)`,
		},
		"Overflow": {
			reason: "A number must fit.", data: `{"count":4294967296}`,
			problems: "expected a whole number of 32 bits, found the number 4294967296 (at p.count)",
		},
		"Unquoted": {
			reason: "YAML reads no as false, so the message has the fix.", data: `{"labels":{"country":false}}`,
			problems: "expected a string, found the boolean false; put the value in quotes, or YAML does not read it as text (at p.labels.country)",
		},
		"Duration": {
			reason: "A duration is a Go string.", data: `{"wait":"1 day"}`,
			problems: `expected a duration such as 90s or 10m, found the string "1 day" (at p.wait)`,
		},
		"BareDuration": {
			reason: "A number has no unit.", data: `{"wait":600}`,
			problems: `expected a duration such as 90s or 10m, found the number 600 (at p.wait)`,
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var got sample
			problems := Decode([]byte(tc.data), &got, field.NewPath("p"))
			if diff := cmp.Diff(tc.problems, problems.Error()) + cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}
