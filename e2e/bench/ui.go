package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/browser"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/e2e/webview"
	"github.com/flotilla-oam/flotilla/internal/fleet"
)

const (
	liveTarget = time.Second
	uiRounds   = 5
	pageLimit  = 30 * time.Second

	// usableFleet matches once the page shows Applications, and reacts to input and to changes.
	usableFleet = `html[data-live=live] main[data-page=fleet] tr[data-application]`
)

// tenTabs has every kind of page.
var tenTabs = []string{
	"/", "/?set=set03", "/?q=app-04",
	"/applications/default/app-000", "/applications/default/app-001", "/applications/default/app-002", "/applications/default/app-003/restart",
	"/clusters", "/clusters/c1000", "/previews",
}

// A uiTrial measures the web view in one browser.
type uiTrial struct {
	*user.User
	browser *browser.Browser
}

// UI measures the web view of a large fleet, in a hub-only lab with members. It fails if a target is missed.
func UI(ctx context.Context, u *user.User, out io.Writer) error {
	if err := deployToLargeFleet(ctx, u, out); err != nil {
		return err
	}
	chromium, err := browser.Start(ctx)
	if err != nil {
		return err
	}
	defer chromium.Close()
	t := uiTrial{u, chromium}
	withoutView, err := t.countWatches(ctx)
	if err != nil {
		return err
	}

	cold := measure{name: "flotilla ui starts -> the first page is usable"}
	warm := measure{name: "the link is opened again -> the page is usable"}
	for range uiRounds {
		first, again, err := t.timeFirstPage(ctx)
		if err != nil {
			return err
		}
		cold.samples, warm.samples = append(cold.samples, first), append(warm.samples, again)
	}
	return errors.Join(checkLatencies(out, "The fleet page", cold, warm), t.measureTabs(ctx, out, withoutView))
}

func (t uiTrial) timeFirstPage(ctx context.Context) (first, again time.Duration, err error) {
	tab, err := t.browser.NewTab(pageLimit)
	if err != nil {
		return 0, 0, err
	}
	defer tab.Close()
	began := time.Now()
	view, err := webview.Serve(ctx, t.Lab, webview.Options{Stderr: io.Discard})
	if err != nil {
		return 0, 0, err
	}
	defer func() { err = errors.Join(err, view.Close()) }()
	if err := show(tab, view.URL("/"), usableFleet); err != nil {
		return 0, 0, err
	}
	first, began = time.Since(began), time.Now()
	if err := show(tab, view.URL("/"), usableFleet); err != nil {
		return 0, 0, err
	}
	again = time.Since(began)
	// A quick page counts only if the view has the whole fleet.
	return first, again, errors.Join(
		show(tab, view.URL("/?q="+uiApplication(uiApplications-1)), usableFleet+`[data-state=healthy]`),
		show(tab, view.URL("/clusters?q=c1000"), `tr[data-cluster=c1000]`),
	)
}

// measureTabs counts the hub's watches before and after ten tabs are opened, and then times changes in one of them.
func (t uiTrial) measureTabs(ctx context.Context, out io.Writer, withoutView watchCounts) (err error) {
	view, err := webview.Serve(ctx, t.Lab, webview.Options{Stderr: os.Stderr})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, view.Close()) }()
	// Only a page shows that the view has started its watches.
	tab, err := t.openTab(view.URL("/"))
	if err != nil {
		return err
	}
	tab.Close()
	// The view reads inventories in the background, so their watch is the last to open.
	var withoutTabs watchCounts
	if err := user.Await(ctx, pageLimit, func() (err error) {
		if withoutTabs, err = t.countWatches(ctx); err == nil && !slices.Contains(withoutTabs.addedTo(withoutView), "clusterinventories") {
			return errors.New("the hub's metrics do not show the view's watch of inventories")
		}
		return err
	}); err != nil {
		return err
	}
	tabs := map[string]*browser.Tab{}
	for _, path := range tenTabs {
		if tabs[path], err = t.openTab(view.URL(path)); err != nil {
			return err
		}
	}
	withTabs, err := t.countWatches(ctx)
	if err != nil {
		return err
	}

	live, err := t.timeChanges(ctx, tabs["/applications/default/app-001"], uiApplication(1))
	if err != nil {
		return err
	}
	heading(out, "With ten tabs open", liveTarget.String())
	missed := live.printResult(out, "", live.worst() <= liveTarget)
	ofView, ofTabs := withoutTabs.addedTo(withoutView), withTabs.addedTo(withoutTabs)
	_, _ = fmt.Fprintf(out, "\nThe view adds %d watches on the hub: %v.\n", len(ofView), ofView)
	return errors.Join(missed, printResult(out, len(ofTabs) == 0, "Its %d tabs add %d watches %v, with a target of 0", len(tabs), len(ofTabs), ofTabs))
}

// timeChanges pauses and resumes one of an Application's clusters. The times include the controller's work.
func (t uiTrial) timeChanges(ctx context.Context, tab *browser.Tab, application string) (measure, error) {
	const cluster = "c02"
	m := measure{name: "a cluster is paused or resumed -> the page shows it"}
	for range uiRounds {
		for _, change := range []struct {
			action v1alpha1.Action
			state  string
		}{{v1alpha1.ActionPause, "paused"}, {v1alpha1.ActionResume, "healthy"}} {
			began := time.Now()
			if err := t.Hub.Create(ctx, &v1alpha1.RolloutRequest{
				ObjectMeta: metav1.ObjectMeta{Namespace: user.Namespace, GenerateName: application + "-"},
				Spec:       v1alpha1.RolloutRequestSpec{Application: application, Action: change.action, Cluster: cluster, User: webview.Admin},
			}); err != nil {
				return m, err
			}
			if err := tab.AwaitText(fmt.Sprintf("#summary [data-state=%s]", change.state)); err != nil {
				return m, fmt.Errorf("%w\n%s", err, tab.Text())
			}
			m.samples = append(m.samples, time.Since(began))
		}
	}
	return m, nil
}

// openTab returns once the page and all its parts have loaded.
func (t uiTrial) openTab(url string) (*browser.Tab, error) {
	tab, err := t.browser.NewTab(pageLimit)
	if err != nil {
		return nil, err
	}
	return tab, show(tab, url, `html[data-live=live] main:not([data-page=loading], [data-page=error], :has([aria-busy=true]))`)
}

func show(tab *browser.Tab, url, selector string) error {
	if err := errors.Join(tab.Open(url), tab.AwaitText(selector)); err != nil {
		return fmt.Errorf("%w\n%s", err, tab.Text())
	}
	return nil
}

// watchCounts has the number of open watches of each resource.
type watchCounts map[string]int

// addedTo names the resource of each watch that an earlier count lacks.
func (w watchCounts) addedTo(earlier watchCounts) (resources []string) {
	for resource, count := range w {
		for range count - earlier[resource] {
			resources = append(resources, resource)
		}
	}
	slices.Sort(resources)
	return resources
}

// countWatches returns the highest of several readings, because a watch is missing while it is being renewed.
func (t uiTrial) countWatches(ctx context.Context) (watchCounts, error) {
	most := watchCounts{}
	for range uiRounds {
		metrics, err := serverMetrics(ctx, t.User, fleet.Hub, "apiserver_longrunning_requests")
		if err != nil {
			return nil, err
		}
		open := watchCounts{}
		for _, metric := range metrics {
			if labels := labelsOf(metric); labels["verb"] == "WATCH" {
				resource := labels["resource"]
				open[resource] += int(metric.GetGauge().GetValue())
				most[resource] = max(most[resource], open[resource])
			}
		}
	}
	return most, nil
}
