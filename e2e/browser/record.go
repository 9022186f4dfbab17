package browser

import (
	"fmt"
	"slices"
	"sync"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
)

// A Record is what has happened in a tab.
type Record struct {
	mu               sync.Mutex
	requests, errors []string
	// pages are the requests for whole pages.
	pages []network.RequestID
}

// Requests returns the URL of every request, also of those that were blocked.
func (r *Record) Requests() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests)
}

// Errors returns the errors in the console, and the dialogs that were opened. A page with the status 4xx or 5xx is not
// among them.
func (r *Record) Errors() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.errors)
}

func (r *Record) add(event any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if r.requests = append(r.requests, e.Request.URL); e.Type == network.ResourceTypeDocument {
			r.pages = append(r.pages, e.RequestID)
		}
	case *network.EventWebSocketCreated:
		r.requests = append(r.requests, e.URL)
	case *log.EventEntryAdded:
		if e.Entry.Level == "error" && !slices.Contains(r.pages, e.Entry.NetworkRequestID) {
			r.errors = append(r.errors, e.Entry.Text+" "+e.Entry.URL)
		}
	case *runtime.EventConsoleAPICalled:
		if e.Type == "error" && len(e.Args) > 0 {
			r.errors = append(r.errors, fmt.Sprintf("console.error: %s%s", e.Args[0].Value, e.Args[0].Description))
		}
	case *runtime.EventExceptionThrown:
		text := e.ExceptionDetails.Text
		if thrown := e.ExceptionDetails.Exception; thrown != nil {
			text += " " + thrown.Description
		}
		r.errors = append(r.errors, text)
	case *page.EventJavascriptDialogOpening:
		r.errors = append(r.errors, "a dialog opened: "+e.Message)
	}
}
