package health

import (
	"strings"
	"testing"
)

func TestClassifyPullError(t *testing.T) {
	// Words in the image's name must not affect the result.
	const image = "example.com/timeout/not-found-denied:2"
	const pulling = `failed to pull and unpack image "` + image + `": `
	for text, want := range map[string]State{
		pulling + image + ": not found":                                                                  Failed,
		pulling + "no match for platform in manifest: not found":                                         Failed,
		pulling + "pull access denied, repository does not exist":                                        Failed,
		pulling + "unexpected status from HEAD request to https://example.com/v2/timeout: 403 Forbidden": Failed,
		"reading manifest 2 in " + image + ": manifest unknown":                                          Failed,
		"GET https://example.com/v2/timeout/manifests/2: MANIFEST_UNKNOWN":                               Failed,
		"GET https://example.com/token: UNAUTHORIZED: authentication required":                           Failed,
		"invalid reference format":                                                                       Failed,
		pulling + "429 Too Many Requests - Server message: toomanyrequests":                              Waiting,
		pulling + "403 Forbidden: rate limit exceeded":                                                   Waiting,
		pulling + "dial tcp: lookup example.com: no such host":                                           Waiting,
		pulling + "failed to authorize: dial tcp 10.0.0.1:443: connect: permission denied":               Waiting,
		pulling + "503 Service Unavailable":                                                              Waiting,
		pulling + "tls: failed to verify certificate: x509: unknown authority":                           Waiting,
		pulling + "no space left on device":                                                              Waiting,
		"pull QPS exceeded":                                                                              Waiting,
	} {
		if got, cause := classifyPullError(image, text); got != want {
			t.Errorf("%s: got %v (%s), want %v", text, got, cause, want)
		}
	}
}

func TestParseRefusal(t *testing.T) {
	const forbidden = `pods "web-x7k2p" is forbidden: `
	for _, tc := range []struct {
		preamble, text string
		final          bool
	}{
		{forbidden, "failed quota: compute: must specify limits.cpu for: app", true},
		{forbidden, "maximum cpu usage per Container is 1, but limit is 2", true},
		{`Pod "web-x7k2p" is invalid: `, `spec.containers[0].volumeMounts[0].name: Not found: "data"`, true},
		{"Error creating: ", `admission webhook "policy.example.com" denied the request: no latest tag`, true},
		{forbidden, `error looking up service account shop/web: serviceaccount "web" not found`, false},
		{forbidden, "no PriorityClass with name high was found", false},
		{forbidden, "status unknown for quota: compute, resources: cpu", false},
		{"", `Internal error occurred: failed calling webhook "policy.example.com": connection refused`, false},
		{"", "etcdserver: request timed out", false},
	} {
		if got := parseRefusal(tc.preamble + tc.text); got.text != tc.text || got.final != tc.final {
			t.Errorf("got %q and final %t, want %q and %t", got.text, got.final, tc.text, tc.final)
		}
	}
}

func TestLastLines(t *testing.T) {
	for output, want := range map[string]string{
		"":                                   "",
		"1\n2\n3\n\n4\n  5\r\n6\n":           "│ 2 │ 3 │ 4 │ 5 │ 6",
		"\x1b[31mpanic\x1b[0m\x00":           "panic",
		strings.Repeat("é", 300) + " at end": "..." + strings.Repeat("é", 115) + " at end",
	} {
		if got := lastLines(output); got != want {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}

func TestQuotedLinesUnfoldAsTheyWereLogged(t *testing.T) {
	const log = "12:00 | INFO | starting\n12:01 | FATAL | no database"
	if got, want := Unfold("it crashed: "+lastLines(log)), "it crashed:\n"+log; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
