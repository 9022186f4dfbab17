package cli

import (
	"strings"
	"testing"

	"github.com/flotilla-oam/flotilla/internal/view/doctor"
)

func TestAFindingIsPrintedWithItsFix(t *testing.T) {
	var p page
	p.findings(doctor.Report{Findings: []doctor.Finding{{State: doctor.Fault, Check: "addon", Message: "not\nenabled", Fix: "run vela addon enable"}}})
	const want = "addon           not enabled\n                           To fix: run vela addon enable\n"
	if got := p.text.String(); !strings.Contains(got, want) {
		t.Errorf("got:\n%s\nwant it to contain:\n%s", got, want)
	}
}
