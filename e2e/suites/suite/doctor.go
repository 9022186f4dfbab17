package suite

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/view/doctor"
)

// Doctor runs flotilla doctor. It checks that the exit status matches the report, and that every problem comes with a
// fix.
func (t Test) Doctor(args ...string) doctor.Report {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "flotilla", append([]string{"doctor", "--output=json"}, args...)...)
	out, failure := cmd.Output()
	var report doctor.Report
	if err := json.Unmarshal(out, &report); err != nil {
		t.Fatalf("flotilla doctor gave no report: %v, %v\n%s", err, failure, out)
	}
	if got, want := cmd.ProcessState.ExitCode(), min(1, report.Count(doctor.Fault)); got != want {
		t.Fatalf("the exit status is %d, want %d:\n%s", got, want, out)
	}
	for _, f := range report.Findings {
		if (f.State == doctor.OK) != (f.Fix == "") {
			t.Fatalf("a finding must have a fix if, and only if, it is not OK: %+v", f)
		}
	}
	return report
}

// HasFinding returns an error unless a check has a finding in the given state, whose message and fix contain every
// fragment.
func HasFinding(report doctor.Report, check string, state doctor.State, fragments ...string) error {
	if slices.ContainsFunc(report.Findings, func(f doctor.Finding) bool {
		return f.Check == check && f.State == state && Contains(f.Message+"\n"+f.Fix, fragments...) == nil
	}) {
		return nil
	}
	return fmt.Errorf("%s has no finding that is %s and says %q:\n%s", check, state, fragments, describeReport(report))
}

// AwaitDoctorFinding waits until flotilla doctor reports a matching finding.
func (t Test) AwaitDoctorFinding(check string, state doctor.State, fragments ...string) {
	t.Helper()
	t.Eventually(func() error { return HasFinding(t.Doctor(), check, state, fragments...) })
}

// AwaitDoctorHealthy waits until flotilla doctor finds no problem, except in the given checks. It also ignores DNS
// between nodes, because no lab has a second node.
func (t Test) AwaitDoctorHealthy(except ...string) {
	t.Helper()
	t.Eventually(func() error {
		report := t.Doctor()
		if slices.ContainsFunc(report.Findings, func(f doctor.Finding) bool {
			oneNode := f.Check == "dns" && f.State == doctor.Unchecked && strings.Contains(f.Message, "the hub has one node")
			return f.State != doctor.OK && !oneNode && !slices.Contains(except, f.Check)
		}) {
			return fmt.Errorf("not all is well:\n%s", describeReport(report))
		}
		return nil
	})
}

func describeReport(report doctor.Report) (text string) {
	for _, f := range report.Findings {
		text += fmt.Sprintf("%s %s: %s [%s]\n", f.State, f.Check, f.Message, f.Fix)
	}
	return text
}

// PauseAddon keeps KubeVela from repairing the addon's objects, as it does every few minutes, until ResumeAddon or
// RepairAddon is called.
func (t Test) PauseAddon() {
	t.Helper()
	t.Do("kubectl", "label", "--namespace=vela-system", "applications.core.oam.dev/addon-flotilla", "--overwrite", "controller.core.oam.dev/pause=true")
}

// ResumeAddon has KubeVela repair the addon's objects again.
func (t Test) ResumeAddon() {
	t.Helper()
	t.Do("kubectl", "label", "--namespace=vela-system", "applications.core.oam.dev/addon-flotilla", "controller.core.oam.dev/pause-")
}

// RepairAddon applies the fix that flotilla doctor suggests for missing objects.
func (t Test) RepairAddon() {
	t.Helper()
	t.ResumeAddon()
	t.Do("vela", "addon", "upgrade", "./dist/flotilla")
	t.AwaitAddon() // With the same spec as before, vela does not wait for the workflow.
}

// AwaitAddon waits until the workflow of the addon, as it was last enabled, has succeeded.
func (t Test) AwaitAddon() {
	t.Helper()
	t.Eventually(func() error {
		app := &v1beta1.Application{}
		err := t.User.Hub.Get(t.Context(), client.ObjectKey{Namespace: "vela-system", Name: "addon-flotilla"}, app)
		if err == nil && (!kubevela.WorkflowSucceeded(app) || app.Status.Workflow.AppRevision != oam.GetPublishVersion(app)) {
			return errors.New(user.Describe(app))
		}
		return err
	})
}
