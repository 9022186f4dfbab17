package notification

import "testing"

func TestDefuse(t *testing.T) {
	cases := map[string]struct{ reason, text, want string }{
		"Ordinary": {
			"Fields, versions, digests and sentences stay as they are.",
			"spec.replicas of web:1.2.3@sha256:ab is 0.5. See #12, and slack: it is down",
			"spec.replicas of web:1.2.3@sha256:ab is 0.5. See #12, and slack: it is down",
		},
		"URL":          {"A scheme makes a link of any host.", "http://intranet/login", "http[:]//intranet/login"},
		"Domain":       {"Clients link a name without a scheme.", "see Example.COM/a, or a.co.uk.", "see Example[.]COM/a, or a[.]co[.]uk."},
		"WWW":          {"It is linked whatever follows.", "www.intranet", "www[.]intranet"},
		"Address":      {"No four of its numbers may stay together.", "0.0.0.192.0.2.1", "0[.]0[.]0[.]192[.]0[.]2[.]1"},
		"Mail":         {"So are mail addresses, and schemes without slashes.", "mailto:a@example.org tel:tel:1", "mailto[:]a@example[.]org tel[:]tel[:]1"},
		"Unicode":      {"Domains need not be ASCII.", "пример.рф a.xn--p1ai example。com", "пример[.]рф a[.]xn--p1ai example[。]com"},
		"SlackMarkup":  {"Slack's mentions are in angle brackets.", "<!channel> <@U1> <#C1>", "‹!channel› ‹[@]U1› ‹[#]C1›"},
		"TeamsMarkup":  {"So are those of Teams.", "<at>everyone</at>", "‹at›everyone‹/at›"},
		"BareMentions": {"Slack can be told to look for these.", "@here #general", "[@]here [#]general"},
		"Overlap":      {"One match does not hide another.", "@www.intranet", "[@]www[.]intranet"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			if got := defuse(c.text); got != c.want {
				t.Errorf("%s\n got %q\nwant %q", c.reason, got, c.want)
			}
		})
	}
}

func TestADefusedCommandCanStillBePasted(t *testing.T) {
	const want = `flotilla status shop\.io -n web --cluster eu.staging-1`
	if got := defuseCommand("flotilla status shop.io -n web --cluster eu.staging-1"); got != want {
		t.Errorf(" got %s\nwant %s", got, want)
	}
}
