package hub

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/view"
)

// The scripts of docs/how-to/use-a-pipeline.md, in order.
const (
	withFlotilla = iota
	withKubectl
)

// tooShort is the timeout of a script that must not pass. A script that wrongly passed early would end well before it.
const tooShort = 2 * time.Second

var scripts = regexp.MustCompile("(?s)```sh\n(.*?)```")

// A pipeline runs the manual's scripts on a shop.
type pipeline struct {
	*shop
	file, published string
}

func (s *shop) pipeline() *pipeline {
	s.components = parts{component("settings", configMap("settings", versionedSettings))}
	s.rollout = s.name + "-prod"
	return &pipeline{shop: s, file: filepath.Join(s.TempDir(), "app.yaml")}
}

// edit writes the next version to the pipeline's file.
func (p *pipeline) edit() {
	p.Helper()
	p.version++
	p.write()
}

func (p *pipeline) write() {
	p.Helper()
	annotations := ""
	if p.published != "" {
		annotations = "app.oam.dev/publishVersion: " + p.published
	}
	text, err := yaml.Marshal(p.parse(fmt.Sprintf(`{apiVersion: core.oam.dev/v1beta1, kind: Application,
  metadata: {name: NAME, namespace: %s, annotations: {%s}}, spec: {components: %s, policies: %s, workflow: {steps: %s}}}`,
		user.Namespace, annotations, list(p.components...), list(p.policies...), list(p.steps...))))
	p.Must(errors.Join(err, os.WriteFile(p.file, text, 0o600)))
}

func (p *pipeline) run(script int, timeout time.Duration) (string, error) {
	text := scripts.FindAllSubmatch(p.readRepository("docs/how-to/use-a-pipeline.md"), -1)[script][1]
	return p.User.Run(p.Context(), "env", "file="+p.file, "app="+p.name, "step=staging", "version="+p.published, "timeout="+timeout.String(), "sh", "-c", string(text))
}

func (p *pipeline) passes(script int) {
	p.Helper()
	_, err := p.run(script, p.Limit)
	p.Must(err)
}

func (p *pipeline) fails(script int, timeout time.Duration, fragments ...string) {
	p.Helper()
	out, err := p.run(script, timeout)
	if err == nil {
		p.Fatalf("the pipeline passed:\n%s", out)
	}
	p.Must(suite.Contains(out, fragments...))
}

// neitherPasses expects both scripts to be still waiting when their time is up.
func (p *pipeline) neitherPasses() {
	p.Helper()
	p.fails(withKubectl, tooShort, "timed out")
	p.fails(withFlotilla, tooShort, p.name+" unchanged") // It has got past the apply.
}

// pauseKubeVela keeps KubeVela from reconciling the Application, until the returned function is called.
func (p *pipeline) pauseKubeVela() (release func()) {
	p.Helper()
	p.Do("kubectl", "label", "applications.core.oam.dev", p.name, "controller.core.oam.dev/pause=true")
	return func() {
		p.Do("kubectl", "label", "applications.core.oam.dev", p.name, "controller.core.oam.dev/pause-")
	}
}

func TestAPipelineGetsTheResultOfItsOwnEdit(t *testing.T) {
	p := newShop(t, "pipeline", "member2").pipeline()
	health := p.watchHealth()
	p.steps = parts{step("staging", rollsBack)}
	p.policies.drop("prod")
	p.edit()
	p.passes(withKubectl) // There was no rollout yet.
	p.expectField("member1", theSettings, "data.version", "1")
	health.await(argoHealthy)
	p.passes(withKubectl) // Nothing changes.

	release := p.pauseKubeVela()
	p.policies.put(topology("prod", "clusterSets: [NAME-prod], namespace: NAME"))
	p.steps.put(step("prod", "rolloutStrategy: {approveBefore: [NAME-prod], onFailure: Rollback}"))
	p.edit()
	p.neitherPasses()
	health.await(argoProgressing, "waiting for KubeVela")
	// The step that the script names is done, and the new one is not.
	release()
	p.awaitRollout("prod")
	p.RolloutStatus(p.rollout, v1alpha1.ReasonAwaitingApproval)
	p.neitherPasses()
	health.await(argoProgressing, "approve")
	p.approve()
	p.passes(withKubectl)
	p.expectField("member2", theSettings, "data.version", "2")
	health.await(argoHealthy)

	p.bothSteps(rollsBack)
	p.migrate(fails.on("member2"))
	p.edit()
	p.fails(withKubectl, tooShort, "timed out")
	p.fails(withFlotilla, p.Limit, "rolled back to pipeline-v2")
	health.await(argoDegraded, "rolled back to pipeline-v2")
	p.fails(withKubectl, tooShort, "timed out") // Applying it again changes nothing.

	// The previous failure does not end the next release either.
	p.migrate(works)
	p.edit()
	p.passes(withFlotilla)
	p.expectField("member2", theSettings, "data.version", "4")
	health.await(argoHealthy)

	// The workflow has succeeded, and stays so.
	p.Do("flotilla", "rollback", p.name)
	health.await(argoDegraded, "pipeline-v2")
	p.fails(withKubectl, tooShort, "timed out")
}

func TestAPipelineGetsTheResultOfItsOwnPublishVersion(t *testing.T) {
	p := newShop(t, "published-late", "member2").pipeline()
	health := p.watchHealth()
	p.published = "first"
	p.edit()
	p.passes(withKubectl)
	health.await(argoHealthy)

	release := p.pauseKubeVela()
	p.published = "second"
	p.write()
	p.neitherPasses()
	health.await(argoProgressing)
	release()
	p.passes(withKubectl)
	health.await(argoHealthy)

	p.published = "halting"
	p.migrate(fails)
	p.edit()
	p.fails(withFlotilla, p.Limit, v1alpha1.ReasonClustersFailed)
	health.await(argoDegraded, "step staging")
}

// This test is not parallel.
func TestNoPipelinePassesWhileTheControllerIsStopped(t *testing.T) {
	p := fixture{suite.New(t, limit), "unattended"}.openShop("member2").pipeline()
	health := p.watchHealth()
	p.edit()
	p.passes(withFlotilla)
	health.await(argoHealthy)

	func() {
		defer p.scaleController(2)
		p.scaleController(0)
		p.Eventually(func() error {
			if _, err := p.User.DaemonPID(lab.Controller); err == nil {
				return errors.New("the controller still runs")
			}
			return nil
		})
		p.edit()
		p.neitherPasses()
		health.await(argoProgressing, "waiting for")
		p.Do("kubectl", "wait", "clustersetrollout/"+p.rollout, "--for=condition=Ready") // This is the wait that passes early.
	}()
	p.passes(withKubectl)
	p.expectField("member2", theSettings, "data.version", "2")
	health.await(argoHealthy)
}

func TestListShowsWhatRuns(t *testing.T) {
	s := newShop(t, "listed", "member2")
	s.Do("kubectl", "create", "rolebinding", s.name, "--clusterrole=flotilla-viewer", "--user="+s.name)
	// The lab runs no pods, and these images behave alike.
	const first, second, third = "works-on-first", "works-on-second", "works-on-third"
	expect := func(state view.State, complete int, running, images []string, waitingFor string) {
		t.Helper()
		s.Eventually(func() error {
			var listed struct{ Applications []view.Application }
			var status view.Status
			out, err := s.User.Run(t.Context(), "flotilla", "list", "-o", "json", "--as="+s.name)
			if err := errors.Join(err, json.Unmarshal([]byte(out), &listed), json.Unmarshal([]byte(s.Do("flotilla", "status", s.name, "-o", "json")), &status)); err != nil {
				return err
			}
			for _, got := range listed.Applications {
				if got.Name != s.name {
					continue
				}
				if diff := cmp.Diff(
					[]any{state, state, status.Revision, view.ClusterCounts{Total: 2, Complete: complete}, s.fillAll(running), images},
					[]any{status.State, got.State, got.Revision, got.Clusters, got.Running, got.Images},
				); diff != "" {
					return fmt.Errorf("-want +got:\n%s", diff)
				}
				return suite.Contains(got.WaitingFor, waitingFor)
			}
			return errors.New("it is not listed")
		})
	}
	s.components = parts{component("web", deployment("web", first))}
	s.ship()
	expect(view.Succeeded, 2, []string{"NAME-v1"}, []string{first}, "")

	release := (&pipeline{shop: s}).pauseKubeVela()
	s.components.put(component("web", deployment("web", second)))
	s.steps.put(step("prod", needsApproval))
	s.apply()
	expect(view.InProgress, 0, []string{"NAME-v1"}, []string{first}, "KubeVela")
	release()
	s.awaitRollout("prod")
	expect(view.InProgress, 1, []string{"NAME-v1", "NAME-v2"}, []string{first, second}, v1alpha1.ReasonAwaitingApproval)
	s.approve()
	s.shipped()

	// The inventory of staging has the third image, which waits for a Job.
	s.migrate(waits)
	s.components.put(with(component("web", deployment("web", third)), "dependsOn: [migration]"))
	s.submit()
	expect(view.InProgress, 0, []string{"NAME-v2"}, []string{string(waits), second}, "migration")
	s.Do("flotilla", "rollback", s.name)
	expect(view.Failed, 2, []string{"NAME-v2"}, []string{second}, "rolled back to listed-v2")

	if out := s.Do("flotilla", "list", "-A", "-o", "wide"); !strings.Contains(out, "flotilla retry listed -n default") {
		t.Errorf("the wide list is missing the command to run next:\n%s", out)
	}
}
