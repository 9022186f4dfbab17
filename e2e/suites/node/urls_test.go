package node

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strings"

	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/internal/view/workloads"
)

var (
	printedURL         = regexp.MustCompile(`https?://\S+`)
	printedPortForward = regexp.MustCompile(`(?m)^  (flotilla port-forward .*)$`)
)

// curlWaiting also waits for a Service that has scaled to zero.
func (f fixture) curlWaiting(url string) (string, error) {
	return f.User.Run(f.Context(), "curl", "--silent", "--show-error", "--fail", "--max-time", fmt.Sprint(int(f.Limit.Seconds())), url)
}

// expectPrintedURLsAnswer calls each URL that flotilla urls prints for the shop, whose vClusters are both published.
func (f fixture) expectPrintedURLsAnswer() {
	f.Helper()
	// The lab's DNS and ingress follow the hub by a moment.
	f.Eventually(func() error {
		printed := f.Do("flotilla", "urls", "shop")
		urls := printedURL.FindAllString(printed, -1)
		if len(urls) < 2 || strings.Contains(printed, "not published") || strings.Contains(printed, "does not resolve") {
			return fmt.Errorf("want a published URL for each vCluster, got:\n%s", printed)
		}
		for _, url := range urls {
			if answer, err := f.curlWaiting(url); err != nil || answer == "" {
				return errors.Join(err, fmt.Errorf("%s gives no greeting", url))
			}
		}
		return nil
	})
	f.Must(suite.Contains(f.Status("shop"), "shop-prod at http"))
}

// expectForwardedPortAnswers follows the advice of flotilla urls for a vCluster that
// is not published, to which an Application has deployed the storefront.
func (f fixture) expectForwardedPortAnswers(application, cluster string) {
	f.Helper()
	var printed string
	f.Eventually(func() error {
		printed = f.Do("flotilla", "urls", application, "--cluster", cluster)
		return suite.Contains(printed, "not published: the vCluster has no publish")
	})
	command := printedPortForward.FindStringSubmatch(printed)
	if command == nil {
		f.Fatalf("no command is printed:\n%s", printed)
	}
	text, err := exec.CommandContext(f.Context(), "flotilla", "urls", application, "--cluster", cluster, "--output=json").Output()
	var listed struct{ URLs []workloads.URL }
	f.Must(errors.Join(err, json.Unmarshal(text, &listed)))
	for _, u := range listed.URLs {
		if u.Published || u.PortForward != command[1] {
			f.Errorf("want it unpublished, with the command %q; got %+v", command[1], u)
		}
	}

	words := strings.Fields(command[1])
	forwarding := f.start(words[0], words[1:]...)
	f.Eventually(func() error { return suite.Contains(forwarding(), "Press Ctrl-C") })
	local := regexp.MustCompile(`(http://127\.0\.0\.1:\d+) +Knative Service \S+/storefront\n`).FindStringSubmatch(forwarding())
	if local == nil {
		f.Fatalf("no port leads to the storefront:\n%s", forwarding())
	}
	want, err := f.User.Call(f.Context(), cluster, "storefront")
	f.Must(err)
	if answer, err := f.curlWaiting(local[1]); err != nil || strings.TrimSpace(answer) != want {
		f.Errorf("%s answers %q and %v, want %q; the command printed:\n%s", local[1], answer, err, want, forwarding())
	}
}
