package ui

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// tabTo presses Tab until an element has the focus, which must be visible.
func (p *page) tabTo(selector string) {
	p.t.Helper()
	p.has(selector)
	const most = 60
	for presses := 0; !evaluate[bool](p, `selector => document.activeElement.matches(selector)`, selector); presses++ {
		if presses == most {
			p.must(fmt.Errorf("%d presses of Tab do not reach %s", most, selector))
		}
		p.press(kb.Tab)
	}
	p.holds(`getComputedStyle(document.activeElement).outlineStyle !== "none"`)
}

func TestARolloutCanBeFoundAndApprovedByKeyboard(t *testing.T) {
	a := newApplication(t, "keyboard")
	a.edit(awaitsApproval, v1alpha1.ReasonAwaitingApproval)
	p := open(t, operator, "/")
	p.press(kb.Tab)
	p.hasFocusOn("a.skip")
	p.press("/" + a.key.Name)
	p.lacks(fmt.Sprintf("#grid tr[data-application]:not([data-application=%q])", a.key))

	for _, step := range []struct{ target, next string }{
		{row(a.key) + " th a", "rollout"}, {offer(v1alpha1.ActionApprove), "action"}, {"#confirm", "rollout"},
	} {
		p.tabTo(step.target)
		p.press(kb.Enter)
		p.arrivesAt(step.next)
	}
	a.expectRecord(v1alpha1.ActionApprove)
}
