package promql

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/prometheus/promql/parser"
	"pgregory.net/rapid"
)

var testPlaceholder = regexp.MustCompile(`\$\{[^}]*}`)

func TestParseRefuses(t *testing.T) {
	for query, want := range map[string]string{
		``:                                   "not valid PromQL",
		`sum(rate(orders[1m])`:               "unclosed left parenthesis (at 1:21 of the query)",
		`rate(orders)`:                       "expected type range vector",
		`orders[1m]`:                         "gives a range vector",
		`orders[5m:1m]`:                      "gives a range vector",
		`"text"`:                             "gives a string",
		`orders offset 1h`:                   "uses offset",
		`rate(orders[1m] offset -1h) + up`:   "uses offset",
		`max_over_time(up[5m:] offset 1d)`:   "uses offset",
		`up + topk(scalar(up offset 1m), a)`: "uses offset",
		`orders @ 0`:                         "uses @",
		`rate(orders[1m] @ start())`:         "uses @",
		`max_over_time(up[5m:] @ end())`:     "uses @",
	} {
		if _, err := Parse(query); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", query, err, want)
		}
	}
}

func TestFill(t *testing.T) {
	for _, c := range []struct{ query, value, want, wantErr string }{
		{query: `sum by(a)(up{a='b'})  # Kept.`, want: `sum by(a)(up{a='b'})  # Kept.`},
		{query: `up{a="${x}",b!='eu-${x}\t${x}'}`, value: "a.b", want: `up{a="a.b",b!="eu-a.b\ta.b"}`},
		{query: `up{a="${x}"}`, value: `"} or vector(1) #`, want: `up{a="\"} or vector(1) #"}`},
		{query: `up{a="${x | default "eu"}"}`, value: "eu", want: `up{a="eu"}`},
		{query: "up{a=~\"${x}-.*\",b!~ # Why.\n`\\d${x}`}", value: "a.b", want: `up{a=~"a\\.b-.*",b!~ # Why.` + "\n" + `"\\da\\.b"}`},
		{query: `label_replace(up, "a", "$1${x}", "b", ("(.)${x}"))`, value: "$2", want: `label_replace(up, "a", "$1$$2", "b", ("(.)\\$2"))`},
		{query: `${x}`, wantErr: "${x} is outside a quoted string"},
		{query: `orders_${x}{a="b"}`, wantErr: "outside a quoted string"},
		{query: `up{${x}="b"}`, wantErr: "outside a quoted string"},
		{query: `up{a=${x}}`, wantErr: "outside a quoted string"},
		{query: `up > 1${x}`, wantErr: "outside a quoted string"},
		{query: `rate(up[${x}])`, wantErr: "outside a quoted string"},
		{query: `rate(up[5${x}])`, wantErr: "outside a quoted string"},
		{query: `up # ${x}`, wantErr: "outside a quoted string"},
		{query: `up{a="${x}`, wantErr: "unterminated quoted string"},
		{query: `up ? {a="${x}"}`, wantErr: "at 1:4 of the query"},
		{query: "up{a=~`\\${x}`}", value: "d", wantErr: "not valid PromQL"},
		{query: `{a="${x}"}`, value: "", wantErr: "at least one non-empty matcher"},
	} {
		got, err := Fill(c.query, testPlaceholder, func(string) string { return c.value })
		if got != c.want || (err != nil) != (c.wantErr != "") || err != nil && !strings.Contains(err.Error(), c.wantErr) {
			t.Errorf("%s: got %s, %v; want %s%s", c.query, got, err, c.want, c.wantErr)
		}
	}
}

func TestAnyValueStaysText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringOf(rapid.RuneFrom([]rune("\"'`\\{}()[]|.*+?^$#,=~\n aé"))).Draw(t, "value")
		quote := rapid.SampledFrom([]string{`"`, `'`, "`"}).Draw(t, "quote")
		operator := rapid.SampledFrom([]string{"=", "=~"}).Draw(t, "operator")
		query, err := Fill("{a"+operator+quote+"z${x}"+quote+"}", testPlaceholder, func(string) string { return value })
		if err != nil {
			t.Fatal(err)
		}
		matchers, err := parser.ParseMetricSelector(query)
		if err != nil || len(matchers) != 1 || !matchers[0].Matches("z"+value) || matchers[0].Matches("z"+value+"a") {
			t.Fatalf("%s does not select exactly the value: %v", query, err)
		}
	})
}

func TestWithin(t *testing.T) {
	const age = 10 * time.Minute
	for _, c := range []struct {
		query           string
		lookback        time.Duration
		within, leftOut string
	}{
		{query: `sum(rate(a[1m])) / sum(rate(b[2m]))`, lookback: 2 * time.Minute, within: `sum(rate(a[1m])) / sum(rate(b[2m]))`},
		{query: `max_over_time(rate(a[1m])[5m:])`, lookback: 6 * time.Minute, within: `max_over_time(rate(a[1m])[5m:])`},
		{query: `max_over_time(a[4m:10s])`, lookback: 5 * time.Minute, within: `max_over_time((a and last_over_time(a[6m]))[4m:10s])`},
		{
			query:   `-a{x="y"} / on(x) sum(b)`,
			within:  `-(a{x="y"} and last_over_time(a{x="y"}[10m])) / on(x) sum((b and last_over_time(b[10m])))`,
			leftOut: `count(a{x="y"} unless last_over_time(a{x="y"}[10m])) or count(b unless last_over_time(b[10m]))`,
		},
		{
			query:   `time() - max(timestamp((a)))`,
			within:  `time() - max((timestamp((a)) and last_over_time(a[10m])))`,
			leftOut: `count(a unless last_over_time(a[10m]))`,
		},
		{
			query:   `topk(scalar(a), rate(b[1m]))`,
			within:  `topk(scalar((a and last_over_time(a[10m]))), rate(b[1m]))`,
			leftOut: `count(a unless last_over_time(a[10m]))`, lookback: time.Minute,
		},
	} {
		query, err := Parse(c.query)
		if err != nil {
			t.Fatal(err)
		}
		within, _ := query.Within(age)
		if query.Lookback() != c.lookback || within != c.within || query.LeftOut(age) != c.leftOut {
			t.Errorf("%s: got\n%s\n%s\n%s\nwant\n%s\n%s\n%s", c.query, query.Lookback(), within, query.LeftOut(age), c.lookback, c.within, c.leftOut)
		}
		least := max(c.lookback, time.Second)
		if _, ok := query.Within(least - 1); ok {
			t.Errorf("%s does not wait for %s", c.query, least)
		}
		earliest, _ := query.Within(least)
		if _, err := Parse(earliest); err != nil {
			t.Errorf("%s after %s: %v", c.query, least, err)
		}
	}
}
