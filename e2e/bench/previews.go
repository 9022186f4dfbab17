package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/flotilla-oam/flotilla/e2e/demo"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/view/previewenv"
)

const (
	previewName    = "pr-1"
	previewTarget  = 2.0
	updateTarget   = 10 * time.Second
	previewSamples = 3
)

// Previews measures the life of a preview of the tutorial's Application, in turns with a bare helm install of vCluster.
// It runs in a lab with a node and the addon.
func Previews(ctx context.Context, u *user.User, out io.Writer) error {
	if _, err := u.Run(ctx, "kubectl", "apply", "--filename=examples/previews.yaml"); err != nil {
		return err
	}
	_, chart, err := createThroughFlotilla(ctx, u)
	if err != nil {
		return err
	}
	helms, ups := measure{name: "helm install -> its API answers"}, measure{name: "preview up -> the first answer"}
	updates := measure{name: "preview up with a new image -> its first answer"}
	// The first round pulls the images, and is not counted.
	for round := range previewSamples + 1 {
		life, err := timePreview(ctx, u)
		if err != nil {
			return err
		}
		if round == 0 {
			continue
		}
		helm, err := createThroughHelm(ctx, u, chart)
		if err != nil {
			return err
		}
		helms.samples, ups.samples = append(helms.samples, helm.usable), append(ups.samples, life.up)
		updates.samples = append(updates.samples, life.update)
	}
	heading(out, "A new preview", fmt.Sprintf("%.0f times Helm", previewTarget))
	helms.print(out, "")
	ratio := ups.median().Seconds() / helms.median().Seconds()
	missed := ups.printResult(out, fmt.Sprintf("%.2f times: ", ratio), ratio <= previewTarget)
	heading(out, "An update", updateTarget.String())
	return errors.Join(missed, updates.printResult(out, "", updates.worst() < updateTarget))
}

type previewLife struct{ up, update time.Duration }

func timePreview(ctx context.Context, u *user.User) (life previewLife, err error) {
	up := []string{"up", previewName, "--file=" + demo.File, "--like=staging"}
	if life.up, err = timeUntilAnswer(ctx, u, "/", "hello", up...); err != nil {
		return life, err
	}
	if life.update, err = timeUntilAnswer(ctx, u, "/etc/release", "2.0", append(up, "--image=storefront=registry.example.com/storefront:2.0")...); err != nil {
		return life, err
	}
	_, err = u.Run(ctx, "flotilla", "preview", "down", previewName)
	return life, err
}

// timeUntilAnswer runs a command of flotilla preview, and then calls the URL that it printed until that gives the answer.
func timeUntilAnswer(ctx context.Context, u *user.User, path, want string, args ...string) (time.Duration, error) {
	began := time.Now()
	var progress strings.Builder
	cmd := exec.CommandContext(ctx, "flotilla", slices.Concat([]string{"preview"}, args, []string{"--output=json"})...)
	cmd.Dir, cmd.Stderr = u.Root, &progress
	printed, err := cmd.Output()
	var preview previewenv.Preview
	if err = errors.Join(err, json.Unmarshal(printed, &preview)); err != nil || len(preview.URLs) != 1 {
		return 0, errors.Join(err, fmt.Errorf("%s printed no single URL:\n%s%s", cmd, &progress, printed))
	}
	err = user.Await(ctx, creationLimit, func() error {
		answer, err := u.Run(ctx, "curl", "--silent", "--show-error", "--fail", "--max-time", "60", preview.URLs[0].URL+path)
		if err == nil && strings.TrimSpace(answer) != want {
			return fmt.Errorf("the preview answers %q, want %q", answer, want)
		}
		return err
	})
	return time.Since(began), err
}
