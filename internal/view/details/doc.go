// Package details reads the parts of a page that are slow: a cluster's URLs and logs, the difference from the last
// revision, and which rule set a field. Each has a time limit, and returns a problem in place of an error, so that the
// rest of its page is shown whatever happens.
//
// It only reads, with the caller's own rights, from the hub and through its gateway. It fetches no chart, because
// opening a page must not contact an address that the author of an Application has chosen.
package details
