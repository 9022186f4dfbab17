package operations

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/lab/proxyfleet"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

const watchedApplication = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: watched}
spec:
  components:
    - {name: settings, type: fleet-config, properties: {data: {greeting: hello}, brokenOn: %s}}
  policies:
    - {name: where, type: clusterset-topology, properties: {clusters: [member1, member2], namespace: watched}}
  workflow:
    steps:
      - {name: ship, type: clusterset-deploy, properties: {policies: [where], rolloutStrategy: {progressDeadline: 10s}}}
`

const (
	watched = `application_namespace="default", application="watched", rollout="watched-ship"`
	quiet   = "absent(ALERTS)"
)

func alert(name, labels string) string { return fmt.Sprintf("ALERTS{alertname=%q, %s}", name, labels) }

func TestMetricsAlertsAndLogs(t *testing.T) {
	f := newFixture(t)
	_, err := proxyfleet.Register(t.Context(), f.User, nil) // For the type fleet-config.
	f.Must(err)
	_, err = f.User.KillDaemon(lab.Controller) // The new controller's metrics include no other test's rollouts.
	f.Must(err)
	p := f.startPrometheus()
	p.expect(`flotilla_leader{instance="` + labReplica + `"} == 1`)
	standbyLog, stopStandby := f.start(filepath.Join(f.User.Root, "bin", lab.Controller), "--vclusters=false", "--log-level=debug",
		"--metrics-address="+ownReplica, "--provider-address=127.0.0.1:7480", "--health-address=127.0.0.1:7481", "--webhook-port=7483")
	p.expect(`flotilla_leader{instance="`+labReplica+`"} == 1`, `flotilla_leader{instance="`+ownReplica+`"} == 0`, `sum(flotilla_clusters{reach="up"}) == 2`, quiet)

	t.Log("A rollout completes, and the next stalls.")
	f.Up(fmt.Sprintf(watchedApplication, "none"))
	p.expect(
		"flotilla_rollout_ready{"+watched+"} == 1", `sum(flotilla_rollout_clusters{state="complete"}) == 2`,
		"flotilla_rollout_completion_time_seconds >= flotilla_rollout_start_time_seconds", "sum(flotilla_rollout_duration_seconds_count) == 1", quiet,
	)
	f.Up(fmt.Sprintf(watchedApplication, "member2"))
	p.expect(alert("FlotillaRolloutSlow", watched), alert("FlotillaRolloutStalled", watched), alert("FlotillaRolloutHasFailedClusters", watched),
		`flotilla_rollout_reason{reason="ClustersFailed"}`, "sum(flotilla_rollout_stalls_total) == 1")

	t.Log("The other replica takes over, and reports the same.")
	f.PauseAddon()
	f.scale(inSystem, "deployment/flotilla", 0)
	p.expect(alert("FlotillaHasNoLeader", ""), `flotilla_rollout_stalled{instance="`+ownReplica+`"} == 1`)
	f.scale(inSystem, "deployment/flotilla", 2)
	p.expect(`flotilla_leader{instance="`+labReplica+`"} == 0`, `sum(flotilla_rollout_clusters{state="failed"}) == 1`)
	f.Up(fmt.Sprintf(watchedApplication, "neither"))
	f.RolloutStatus("watched-ship", v1alpha1.ReasonHealthy)
	p.expect(quiet)

	t.Log("Joins fail, wait and near their end, and a cluster goes away.")
	f.register("refused", withWrongToken)
	f.register("late", func(c *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) { c.Server = "https://never.lab.test" })
	f.register("brief", func(_ *clientcmdapi.Cluster, identity *clientcmdapi.AuthInfo) {
		pair := f.certificate(3 * day)
		*identity = clientcmdapi.AuthInfo{ClientCertificateData: pair.Cert, ClientKeyData: pair.Key}
	})
	restore := f.corruptSecret("member1", closedPort)
	p.expect(
		alert("FlotillaJoinFailed", `registration="refused", stage="API"`), alert("FlotillaJoinNotReady", `registration="late"`),
		alert("FlotillaCredentialsExpiring", ""), alert("FlotillaClustersUnreachable", ""),
		`count(flotilla_joins{state=~"ready|joining|failed"} == 1) == 3`,
		`flotilla_join_failures_total{instance="`+ownReplica+`"} == 1`, `flotilla_join_duration_seconds_count{instance="`+ownReplica+`"} == 1`,
	)
	p.expectEveryAlertWasRaised()

	t.Log("What is deleted vanishes.")
	restore()
	stopStandby() // It runs as the lab's administrator, who may not delete inventories.
	f.Do("kubectl", "delete", "application/watched", "clusterregistration/refused", "clusterregistration/late", "clusterregistration/brief")
	p.expect(quiet, "absent(flotilla_rollout_ready)", "absent(flotilla_join_unready)", "sum(flotilla_joins) == 0")
	f.RepairAddon()

	info, debug := f.readLog(f.User.Path("logs", lab.Controller+".log")), f.readLog(standbyLog)
	f.expectLine(info, logLine{Level: "INFO", Rollout: "watched-ship", Revision: "watched-v1", Reason: v1alpha1.ReasonHealthy})
	f.expectLine(info, logLine{Level: "INFO", Rollout: "watched-ship", Revision: "watched-v2", Cluster: "member2", Reason: v1alpha1.ReasonDeadlineExceeded})
	f.expectLine(debug, logLine{Level: "DEBUG", Rollout: "watched-ship", Revision: "watched-v3", Cluster: "member1", Reason: v1alpha1.ReasonHealthy})
	f.expectLine(debug, logLine{Level: "INFO", Cluster: "refused", Stage: "API"})
	if slices.ContainsFunc(info, func(l logLine) bool { return l.Level == "DEBUG" }) {
		t.Error("the default level has lines for debugging")
	}
}

type logLine struct{ Level, Rollout, Revision, Cluster, Reason, Stage string }

// readLog expects every line to be JSON with a time, a level and a message.
func (f fixture) readLog(file string) (lines []logLine) {
	f.Helper()
	text, err := os.ReadFile(file)
	f.Must(err)
	f.expectNoSecrets(string(text))
	for line := range strings.Lines(string(text)) {
		var parsed struct {
			logLine
			Time, Msg string
		}
		err := json.Unmarshal([]byte(line), &parsed)
		// These mark a value or a key that slog could not write.
		drifted := strings.Contains(line, "!ERROR") || strings.Contains(line, "!BADKEY")
		if err != nil || drifted || parsed.Time == "" || parsed.Msg == "" || !slices.Contains([]string{"DEBUG", "INFO", "ERROR"}, parsed.Level) {
			f.Fatalf("not a line of the log (%v): %s", err, line)
		}
		lines = append(lines, parsed.logLine)
	}
	return lines
}

func (f fixture) expectLine(log []logLine, want logLine) {
	f.Helper()
	if !slices.Contains(log, want) {
		f.Errorf("the log has no line with %+v among:\n%+v", want, slices.DeleteFunc(slices.Clone(log), func(l logLine) bool { return l.Rollout+l.Cluster == "" }))
	}
}

func TestAnUnknownLogLevelIsAUsageError(t *testing.T) {
	f := suite.New(t, limit)
	_, err := f.User.Run(t.Context(), filepath.Join("bin", lab.Controller), "--log-level=loud")
	f.Must(suite.Contains(fmt.Sprint(err), "exit status 2", `"loud"`, "use debug, info or error"))
}
