package ui

import (
	"encoding/base64"
	"net/url"
	"strings"
	"testing"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const hostile = `"'></pre><img src=x onerror=alert(1)><script>alert(2)</script>`

// showsAsText waits for an element to show the hostile text, and checks that none of it has become markup.
func (p *page) showsAsText(selector string) {
	p.t.Helper()
	p.has(selector, hostile)
	p.lacks("img[src=x], [onerror], main script")
}

func TestHostileTextStaysText(t *testing.T) {
	a := newApplication(t, "hostile")
	a.deploy()
	// The text reaches this page by a live update, and the later ones as they load.
	p := open(t, admin, a.path())
	a.edit(release{databaseHost: hostile}, v1alpha1.ReasonClustersFailed)
	a.Do("flotilla", "pause", a.key.Name, "--as="+hostile, "--as-group=system:masters")
	for range 2 {
		for _, place := range []string{"#history", "#cause", "[data-part=logs] pre"} {
			p.showsAsText(place)
		}
		p.has("[data-part=diff]", "<img src=x onerror=alert(1)>")
		p.visit(a.path())
	}
	p.visit("/?q=" + a.key.Name)
	p.showsAsText("#attention")
	p.visit("/clusters/dev-1?application=" + a.key.String())
	p.showsAsText("[data-part=logs]")
}

func TestHostileTextInAURLStaysText(t *testing.T) {
	t.Parallel()
	p := open(t, admin, "/clusters/"+url.PathEscape(hostile))
	p.showsAsText("main")
	p.visit("/?q=" + url.QueryEscape(hostile))
	p.lacks("img[src=x], [onerror], main script")
	if typed := evaluate[string](p, `() => document.querySelector("#search").value`); typed != hostile {
		t.Errorf("the search box has %q, want %q", typed, hostile)
	}
}

// The administrator may read the Secret, whose value has changed and is in the log of a container that crashed.
func TestSecretsStayMasked(t *testing.T) {
	a := newApplication(t, "masked")
	a.deploy()
	a.edit(release{databaseHost: "elsewhere"}, v1alpha1.ReasonClustersFailed)
	p := newTab(t, admin)
	for path, shown := range map[string]map[string]string{
		a.path():               {"#cause": "with the password", "[data-part=logs] pre": "with the password", "[data-part=diff]": "Secret"},
		a.path() + "/rollback": {"main": "Secret"},
		"/?q=" + a.key.Name:    {"#attention": a.key.Name},
		"/clusters/dev-1?application=" + a.key.String(): {"[data-part=logs]": "with the password"},
	} {
		p.visit(path)
		for selector, text := range shown {
			p.has(selector, text)
		}
		p.settles()
		source := evaluate[string](p, `() => document.documentElement.outerHTML`)
		for _, password := range []string{passwordOf(1), passwordOf(2)} {
			if strings.Contains(source, password) || strings.Contains(source, base64.RawStdEncoding.EncodeToString([]byte(password))) {
				t.Errorf("%s has the Secret's value %s", path, password)
			}
		}
	}
}
