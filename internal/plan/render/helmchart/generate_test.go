package helmchart

import (
	"crypto/x509"
	"encoding/pem"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// everything uses each function whose result differs from call to call, in each way that one can be written.
var everything = files{
	"templates/_helpers.tpl": `{{ define "token" }}{{ 20 | randAlpha }}{{ end }}`,
	"templates/secret.yaml": `{{ $ca := genCA "ca" 365 }}{{ $cert := genSignedCert "web" nil (list .Values.host) 365 $ca }}{{ $key := genPrivateKey "ecdsa" }}` + secret("login",
		`password: {{ randAlphaNum 16 | quote }}`, `helper: {{ include "token" . }}`, `hashed: {{ randAscii 32 | sha256sum | quote }}`,
		`pin: {{ randNumeric 6 | quote }}`, `bytes: {{ randBytes 24 | quote }}`, `id: {{ uuidv4 }}`, `number: {{ randInt 0 1000000000 | quote }}`,
		`shuffled: {{ shuffle "abcdefghijklmnopqrstuvwxyz" }}`, `fromValues: {{ tpl .Values.template . | quote }}`, `nested: {{ tpl (print "{{ " "uuidv4 }}") $ }}`,
		`htpasswd: {{ htpasswd "admin" "opensesame" | quote }}`, `encrypted: {{ encryptAES "key" "text" | quote }}`, `key: {{ $key | quote }}`,
		`ca: {{ $ca.Cert | quote }}`, `cert: {{ $cert.Cert | quote }}`, `own: {{ (genSelfSignedCertWithKey "own" nil nil 1 $key).Cert | quote }}`,
		`nanos: {{ now.UnixNano | quote }}`, `{{ if now }}time: {{ date "15:04:05.000000" now | quote }}{{ end }}`),
	"templates/order.yaml": configMap("order", `keys: {{ keys .Values.many | join "," }}`, `values: {{ values .Values.many | join "," }}`),
	"values.yaml":          `{host: a.example.com, template: '{{ randAlphaNum 12 }}', many: {h: s, g: t, f: u, e: v, d: w, c: x, b: "y", a: z}}`,
}

func TestGeneratedValuesArePerClusterAndStable(t *testing.T) {
	f := newFleet(t)
	first, other := f.deploy("a", everything, ""), f.deploy("b", everything, "")
	for key, value := range first {
		if same := value == other[key]; same != strings.HasPrefix(key, "order.") || strings.Contains(value, placeholderPrefix) {
			t.Errorf("%s is %q on one cluster, and %q on another", key, value, other[key])
		}
	}
	if got := first["order.keys"] + " " + first["order.values"]; got != "a,b,c,d,e,f,g,h z,y,x,w,v,u,t,s" {
		t.Errorf("keys and values are not in the order of the keys: %s", got)
	}
	f.objects["a"] = nil
	if diff := cmp.Diff(first, f.deploy("a", everything, "unrelated: 1")); diff != "" {
		t.Errorf("a second render differs:\n%s", diff)
	}

	renamed := f.deploy("a", everything, "host: b.example.com")
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(first["login.ca"]))
	block, _ := pem.Decode([]byte(renamed["login.cert"]))
	certificate, err := x509.ParseCertificate(block.Bytes)
	must(t, err)
	if _, err := certificate.Verify(x509.VerifyOptions{Roots: roots, DNSName: "b.example.com"}); err != nil {
		t.Errorf("a new host must get a new certificate from the same authority: %v", err)
	}
	if diff := cmp.Diff(first, f.deploy("a", everything, "")); diff != "" {
		t.Errorf("going back does not bring the first values back:\n%s", diff)
	}
}

func TestAGeneratedValueSurvivesChangesToTheChart(t *testing.T) {
	password := regexp.MustCompile(`[a-zA-Z0-9]{16,}`)
	cases := map[string]struct {
		reason string
		v1, v2 files
		// was names the value in v1, is where v2 must have it, and isNot where it must not.
		was, is, isNot string
	}{
		"Moved": {
			"The file, the function and the length are not what a value is known by.",
			files{"templates/a.yaml": secret("db", "password: {{ randAlphaNum 16 | quote }}")},
			files{"templates/b.yaml": `{{ $p := randAlpha 32 }}` + secret("db", "password: {{ $p }}")}, "db.password", "db.password", "",
		},
		"Preceded": {
			"A new call does not take the value of one that comes after it.",
			files{"templates/a.yaml": secret("db", "password: {{ randAlpha 16 }}")},
			files{"templates/a.yaml": secret("db", "apiKey: {{ randAlpha 16 }}", "password: {{ randAlpha 16 }}")}, "db.password", "db.password", "db.apiKey",
		},
		"Copied": {
			"A second object gets the value that the first has.",
			files{"templates/a.yaml": secret("db", "password: {{ randAlpha 16 }}")},
			files{"templates/a.yaml": `{{ $p := randAlpha 16 }}` + secret("app", "url: db://app:{{ $p }}@db") + secret("db", "password: {{ $p }}")}, "db.password", "app.url", "",
		},
		"InAURL": {
			"The text around a value may change.",
			files{"templates/a.yaml": secret("db", "url: db://app:{{ randAlpha 16 }}@one")},
			files{"templates/a.yaml": secret("db", "url: sql://shop:{{ randAlpha 16 }}@two")}, "db.url", "db.url", "",
		},
		"InAFile": {
			"Of several values in one field, each goes by its label.",
			files{"templates/a.yaml": secret("db", `config: "a: 1\nsession: {{ randAlpha 16 }}"`)},
			files{"templates/a.yaml": secret("db", `config: "cookie: {{ randAlpha 9 }}\nsession: {{ randAlpha 16 }}"`)}, "db.config", "db.config", "",
		},
		"Hashed": {
			"A value that the chart turns into another is traced, though a checksum makes the same call before it.",
			files{"templates/a.yaml": secret("db", "password: {{ randAlpha 16 | sha256sum | quote }}")},
			files{
				"templates/a.yaml": secret("db", "password: {{ sha256sum (randAlpha 16) | quote }}"),
				"templates/z.yaml": configMap("web", `checksum: {{ include "shop/templates/a.yaml" . | sha256sum | quote }}`),
			}, "db.password", "db.password", "",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t)
			value := password.FindString(f.deploy("a", tc.v1, "")[tc.was])
			f.objects["a"] = nil // Only the memory has it.
			got := f.deploy("a", tc.v2, "")
			if value == "" || !strings.Contains(got[tc.is], value) || strings.Contains(got[tc.isNot], value) {
				t.Errorf("%s\nthe value was %q, and now there is %v", tc.reason, value, got)
			}
		})
	}
}

func TestValuesThatAClusterHasAlreadyAreKept(t *testing.T) {
	f := newFleet(t)
	f.has("a", "shop", `{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: team}, stringData: {password: one, twice: dHdv, config: "a: 1\nsession: three;"}}`)
	chart := files{"templates/a.yaml": `{{ $p := randAlpha 16 }}` +
		secret("db", "password: {{ $p }}", "twice: {{ randAlpha 16 | b64enc }}", `config: "a: 2\nsession: {{ uuidv4 }};"`, "url: db://app:{{ $p }}@db")}
	want := map[string]string{"db.password": "one", "db.twice": "dHdv", "db.config": "a: 2\nsession: three;", "db.url": "db://app:one@db"}
	for _, when := range []string{"adopted", "deleted"} {
		if diff := cmp.Diff(want, f.deploy("a", chart, "")); diff != "" {
			t.Errorf("once the Secret is %s (-want +got):\n%s", when, diff)
		}
		f.objects["a"] = nil
	}
}

func TestAPreviewMarksItsPlaceholders(t *testing.T) {
	preview := func(chart files) *Rendering {
		f := newFleet(t)
		r := f.release(chart, "")
		r.Clusters, r.Memory = nil, nil
		rendering := f.render(r, "a")
		if must(t, rendering.Err); f.render(r, "b") != rendering {
			t.Error("two clusters do not share a preview")
		}
		return rendering
	}
	if diff := cmp.Diff(preview(everything), preview(everything)); diff != "" {
		t.Errorf("two previews differ:\n%s", diff)
	}
	rendering := preview(files{
		"templates/a.yaml": secret("db", "user: app", "tls.key: {{ randAlphaNum 16 }}"),
		"templates/b.yaml": configMap("web", "mode: fast", `checksum: {{ include "shop/templates/a.yaml" . | sha256sum | quote }}`),
	})
	if diff := cmp.Diff([][]string{{"data[tls.key]"}, {"data.checksum"}}, [][]string{rendering.Objects[0].Generated, rendering.Objects[1].Generated}); diff != "" {
		t.Errorf("the generated fields differ (-want +got):\n%s", diff)
	}
	if got := dataOf(rendering)["db.tls.key"]; !strings.HasPrefix(got, placeholderPrefix) || len(got) != 16 {
		t.Errorf("%q could pass for a password, or has another length", got)
	}
}

func TestOnlyAnExpiredCertificateIsMadeAgain(t *testing.T) {
	f, chart := newFleet(t), files{"templates/a.yaml": secret("tls", `expired: {{ (genCA "a" -1).Cert | quote }}`, `valid: {{ (genCA "b" 1).Cert | quote }}`)}
	first, second := f.deploy("a", chart, ""), f.deploy("a", chart, "")
	if first["tls.expired"] == second["tls.expired"] || first["tls.valid"] != second["tls.valid"] {
		t.Errorf("the certificates went from %v to %v", first, second)
	}
}
