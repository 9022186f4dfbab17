package lifecycle

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// expectViewOnThisMachine runs lab ui, reads from its link what only the lab's hub knows, and interrupts it.
func (f fixture) expectViewOnThisMachine() {
	f.Helper()
	const limit = time.Minute
	ctx, cancel := context.WithTimeout(f.Context(), limit)
	defer cancel()
	cmd := exec.CommandContext(ctx, "../../../bin/lab", "ui", "--as=viewer")
	cmd.Env, cmd.Stderr = append(os.Environ(), "FLOTILLA_LAB="+f.lab.Dir), os.Stderr
	stdout, err := cmd.StdoutPipe()
	f.must(err)
	f.must(cmd.Start())
	link, err := bufio.NewReader(stdout).ReadString('\n')
	f.must(err)

	f.must(user.Await(ctx, limit, func() error {
		response, err := http.Get(strings.Replace(strings.TrimSpace(link), "/?", "/clusters?", 1))
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		page, err := io.ReadAll(response.Body)
		if err != nil {
			return err
		}
		return suite.Contains(string(page), "member1")
	}))
	f.must(cmd.Process.Signal(os.Interrupt))
	f.must(cmd.Wait())
}
