package hub

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"os/exec"
	"sync/atomic"
	"testing"
)

// writes reports whether a request is a write, and not a read or a dry run. A deletion asks for a dry run in its body.
func (f team) writes(r *http.Request) bool {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		f.Error(err)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	return r.Method != http.MethodGet && !r.URL.Query().Has("dryRun") && !bytes.Contains(body, []byte("dryRun"))
}

// cutAtWrite runs a command whose first write to the hub, which follows its write to git, never arrives. With
// interrupt, the user presses Ctrl-C at that moment. Otherwise the hub is down.
func (f team) cutAtWrite(interrupt bool, line string, fragments ...string) {
	f.Helper()
	var running atomic.Pointer[os.Process]
	var down atomic.Bool
	config := f.proxyToHub(func(r *http.Request) bool {
		if f.writes(r) && !down.Swap(true) && interrupt {
			if err := running.Load().Signal(os.Interrupt); err != nil {
				f.Error(err)
			}
			<-r.Context().Done()
		}
		return !down.Load()
	})
	var out bytes.Buffer
	cmd := exec.CommandContext(f.Context(), "flotilla", append(f.args(line), "--kubeconfig="+f.kubeconfigFile(config))...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = f.User.Root, &out, &out
	f.Must(cmd.Start())
	running.Store(cmd.Process)
	err := cmd.Wait()
	f.expectExited(out.String(), err, 1, append(fragments, "Pushed ", "Nothing is lost. Run the same command again")...)
}

func TestRepeatingACommandFinishesItAfterAnInterruption(t *testing.T) {
	for name, interrupt := range map[string]bool{"ctrl-c": true, "hub-down": false} {
		t.Run(name, func(t *testing.T) {
			f := newTeam(t, name)
			cause := map[bool]string{true: "interrupted", false: "unable to handle the request"}[interrupt]
			const create, machines = "create --cluster-name NAME TEMPLATE PATCHES", ".spec.template.spec.instanceType"
			f.cutAtWrite(interrupt, create, cause)
			f.templates.Edit("cluster-api/workers.yaml", "t3.large", "t3.xlarge")
			f.exits(0, create, "is already in", "Applied NAME")
			f.fieldIs("awsmachinetemplate/NAME-workers", machines, "t3.large")

			f.cutAtWrite(interrupt, "promote NAME", cause)
			f.exits(0, "promote NAME", "t3.xlarge")
			f.fieldIs("awsmachinetemplate/NAME-workers", machines, "t3.xlarge")

			f.cutAtWrite(interrupt, "delete NAME --yes --timeout 10s", cause)
			f.exits(0, "delete NAME --yes", "NAME is deleted.")
			f.awaitGone("cluster/NAME-eks")
			f.expectCommits("Delete cluster NAME", "Promote NAME", "Create cluster NAME")
		})
	}
}
