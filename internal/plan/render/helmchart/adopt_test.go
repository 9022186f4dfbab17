package helmchart

import (
	"crypto/tls"
	"crypto/x509"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/crypto/bcrypt"
)

// installedByHelm gives a cluster a chart's objects, whose values nothing remembers.
func (f *fakeFleet) installedByHelm(cluster string, chart files, values string) map[string]string {
	f.Helper()
	data := f.deploy(cluster, chart, values)
	delete(f.generated, cluster)
	return data
}

func TestEveryGeneratedValueIsKeptWhenObjectsAreAdopted(t *testing.T) {
	chart := maps.Clone(everything)
	chart["templates/secret.yaml"] += `  cert.key: {{ $cert.Key | quote }}` + configMap("web",
		`settings: {{ printf "size: %s\nsalt: %s;\nca:\n%s" .Values.size (randAlpha 9 | sha1sum) (indent 2 $ca.Cert) | quote }}`,
		`rollme: {{ randAlphaNum 5 | quote }}`, `checksum: {{ include "token" . | sha256sum | quote }}`)
	f := newFleet(t)
	want := f.installedByHelm("a", chart, "size: small")
	want["web.settings"] = strings.Replace(want["web.settings"], "size: small", "size: large", 1)
	for _, when := range []string{"adopted", "deleted"} {
		if diff := cmp.Diff(want, f.deploy("a", chart, "size: large")); diff != "" {
			t.Errorf("once the objects are %s (-want +got):\n%s", when, diff)
		}
		f.objects["a"] = nil
	}
}

func TestAnAdoptedHashIsCopiedAndAnAdoptedChecksumChanges(t *testing.T) {
	const password = `{{ $p := randAlpha 16 | sha256sum }}`
	db := secret("db", "password: {{ quote $p }}", `checksum: {{ print $p .Values.size | sha1sum | quote }}`)
	f := newFleet(t)
	first := f.installedByHelm("a", files{"templates/a.yaml": password + db}, "size: small")
	f.deploy("a", files{"templates/a.yaml": password + db}, "size: small")
	got := f.deploy("a", files{"templates/b.yaml": password + db + secret("app", "url: db://app:{{ $p }}@db")}, "size: large")
	if got["db.password"] != first["db.password"] || got["app.url"] != "db://app:"+first["db.password"]+"@db" || got["db.checksum"] == first["db.checksum"] {
		t.Errorf("the values went from %v to %v", first, got)
	}
}

func TestAdoptedValuesAreReplacedWhenArgumentsChange(t *testing.T) {
	chart := files{"templates/a.yaml": `{{ $ca := genCA "ca" 9 }}{{ $cert := genSignedCert "web" (list "10.0.0.1") (list .Values.host) 9 $ca }}` + secret("tls",
		`ca: {{ quote $ca.Cert }}`, `cert: {{ quote $cert.Cert }}`, `key: {{ quote $cert.Key }}`, `hash: {{ bcrypt .Values.password | quote }}`,
		`{{ if .Values.export }}caKey: {{ quote $ca.Key }}{{ end }}`)}
	const before = "{host: a.example.com, password: one}"
	for name, revisions := range map[string][]string{
		"AtOnce":      {"{host: b.example.com, password: two}"},
		"Later":       {before, "{host: b.example.com, password: two}"},
		"KeyIsWanted": {"{host: a.example.com, password: two}", "{host: a.example.com, password: two, export: true}"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t)
			got, last := f.installedByHelm("a", chart, before), revisions[len(revisions)-1]
			for _, values := range revisions {
				got = f.deploy("a", chart, values)
			}
			pair, err := tls.X509KeyPair([]byte(got["tls.cert"]), []byte(got["tls.key"]))
			must(t, err)
			roots := x509.NewCertPool()
			roots.AppendCertsFromPEM([]byte(got["tls.ca"]))
			host, _, _ := strings.Cut(strings.TrimPrefix(last, "{host: "), ",")
			_, err = pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: host})
			must(t, err)
			must(t, bcrypt.CompareHashAndPassword([]byte(got["tls.hash"]), []byte("two")))
			if key, exported := got["tls.caKey"]; exported {
				_, err = tls.X509KeyPair([]byte(got["tls.ca"]), []byte(key))
				must(t, err)
			}
			if diff := cmp.Diff(got, f.deploy("a", chart, last)); diff != "" {
				t.Errorf("the new values are not kept:\n%s", diff)
			}
		})
	}
}

func TestACertificateIsKeptThoughNoObjectHasItsAuthority(t *testing.T) {
	f, chart := newFleet(t), files{"templates/a.yaml": `{{ $cert := genSignedCert "web" nil nil 9 (genCA "ca" 9) }}` + secret("tls", `pem: {{ print $cert.Cert $cert.Key | quote }}`)}
	if diff := cmp.Diff(f.installedByHelm("a", chart, ""), f.deploy("a", chart, "")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestARenderingNamesTheObjectsThatAnotherInstallWouldChange(t *testing.T) {
	f, chart := newFleet(t), files{"templates/a.yaml": findLogin + `{{ $p := randAlpha 16 }}{{ if $old }}{{ $p = b64dec $old.data.password }}{{ end }}` +
		secret("login", "password: {{ .Values.password | default $p }}") + configMap("web", "a: b")}
	f.deploy("a", chart, "")
	for values, want := range map[string]string{"": "Secret team/login", "password: given": ""} {
		if got := strings.Join(f.render(f.release(chart, values), "a").Generating, ", "); got != want {
			t.Errorf("with the values %q, got %q, want %q", values, got, want)
		}
	}
}
