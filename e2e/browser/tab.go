package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"k8s.io/apimachinery/pkg/util/wait"
)

const pollInterval = 25 * time.Millisecond

// A Window is the size and the colour scheme of a tab.
type Window struct {
	Width, Height int64
	// Scheme is light or dark.
	Scheme string
}

// Wide is the window that a new tab has.
var Wide = Window{1440, 900, "light"}

// A Tab is one page of the browser. Each of its methods gives up after the tab's limit.
type Tab struct {
	*Record
	Close func()

	ctx   context.Context
	limit time.Duration
}

// NewTab opens an empty tab.
func (b *Browser) NewTab(limit time.Duration) (*Tab, error) {
	t := &Tab{Record: &Record{}, limit: limit}
	t.ctx, t.Close = chromedp.NewContext(b.ctx, chromedp.WithListener(t.add))
	// Every tab acts as the one in front, so that several can be used at once.
	if _, err := chromedp.Call(t.ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true}); err != nil {
		t.Close()
		return nil, fmt.Errorf("cannot open a tab: %w", err)
	}
	return t, t.Resize(Wide)
}

func run[T any](t *Tab, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(t.ctx, t.limit)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func (t *Tab) do(action chromedp.Action[chromedp.Void]) error {
	_, err := run(t, action)
	return err
}

// Resize gives the tab another window.
func (t *Tab) Resize(w Window) error {
	return t.do(chromedp.Steps(chromedp.EmulateViewport(w.Width, w.Height), chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: w.Scheme}},
		})
		return err
	})))
}

// Open loads a page.
func (t *Tab) Open(url string) error { return t.do(chromedp.Navigate(url)) }

// Press types keys, which may be those of chromedp's package kb.
func (t *Tab) Press(keys string) error { return t.do(chromedp.KeyEvent(keys)) }

// Screenshot returns the whole page as a PNG.
func (t *Tab) Screenshot() ([]byte, error) { return run(t, chromedp.FullScreenshot(100)) }

// Click waits for an element, and clicks it with the mouse.
func (t *Tab) Click(selector string) error {
	if err := t.Await(`selector => {
		const element = document.querySelector(selector);
		if (!element) return "there is no " + selector;
		element.scrollIntoView({block: "center", inline: "center", behavior: "instant"});
		const box = element.getClientRects()[0];
		if (!box) return selector + " is hidden";
		window.clickAt = [box.x + box.width / 2, box.y + box.height / 2];
		return element.contains(document.elementFromPoint(...clickAt)) ? "" : selector + " is covered";
	}`, selector); err != nil {
		return err
	}
	at, err := Evaluate[[2]float64](t, `() => clickAt`)
	if err != nil {
		return err
	}
	return t.do(chromedp.MouseClickXY(at[0], at[1]))
}

// Evaluate calls a JavaScript function in the page, and returns its result.
func Evaluate[T any](t *Tab, function string, args ...any) (result T, err error) {
	encoded, err := json.Marshal(append([]any{}, args...))
	if err != nil {
		return result, err
	}
	return run(t, chromedp.Evaluate[T](fmt.Sprintf("(%s)(...%s)", function, encoded), chromedp.EvalAwaitPromise))
}

// Await calls a JavaScript function until it returns an empty string. Any other string says what is still wrong.
func (t *Tab) Await(function string, args ...any) error {
	var problem string
	err := wait.PollUntilContextTimeout(t.ctx, pollInterval, t.limit, true, func(context.Context) (done bool, err error) {
		// The call fails if another page is being loaded.
		if problem, err = Evaluate[string](t, function, args...); err != nil {
			problem = err.Error()
		}
		return problem == "", nil
	})
	if err != nil {
		return fmt.Errorf("after %s, %s", t.limit, problem)
	}
	return nil
}

// AwaitText waits for a visible element that matches a selector, and whose text contains every fragment.
func (t *Tab) AwaitText(selector string, fragments ...string) error {
	return t.Await(`(selector, fragments) => {
		const texts = [...document.querySelectorAll(selector)].filter(e => e.checkVisibility()).map(e => e.textContent.replace(/\s+/g, " "));
		if (texts.some(text => fragments.every(fragment => text.includes(fragment)))) return "";
		return texts.length ? "no " + selector + " has " + JSON.stringify(fragments) : "there is no visible " + selector;
	}`, selector, append([]string{}, fragments...))
}

// Text returns the page's address and what it shows, or why that cannot be read.
func (t *Tab) Text() string {
	text, err := Evaluate[string](t, `() => location.pathname + "\n" + document.body.innerText.replace(/\n+/g, " | ")`)
	if err != nil {
		return err.Error()
	}
	return text
}
