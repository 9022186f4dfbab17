package notification

import (
	"fmt"
	"strings"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

const (
	// shownClusters is the number of clusters that a chat message names.
	shownClusters = 10
	// maxClusterNames limits those names together, in bytes.
	maxClusterNames = 700
)

// A tone says how an event bears on its readers. It only adds to the title, which says the same in words.
type tone int

const (
	neutral tone = iota
	good
	warning
	bad
)

type heading struct {
	title string
	tone  tone
}

var headings = map[v1alpha1.NotificationEvent]heading{
	v1alpha1.EventStarted:             {"Rollout started", neutral},
	v1alpha1.EventAwaitingApproval:    {"Waiting for approval", warning},
	v1alpha1.EventSucceeded:           {"Rollout succeeded", good},
	v1alpha1.EventFailed:              {"Rollout failed", bad},
	v1alpha1.EventRolledBack:          {"Rolled back", bad},
	v1alpha1.EventDriftRepaired:       {"Drift repaired", warning},
	v1alpha1.EventExpiring:            {"Application expiring", warning},
	v1alpha1.EventExpired:             {"Application expired", neutral},
	v1alpha1.EventClusterUnreachable:  {"Cluster unreachable", bad},
	v1alpha1.EventCredentialsExpiring: {"Credentials expiring", warning},
	EventTest:                         {"Test message", neutral},
}

// A chatMessage is a Message as people read it in Slack or Teams. Nothing in it can become a link or a mention.
type chatMessage struct {
	heading
	summary string
	details []detail
	// footer has the time and the ID, by which a reader can tell a late message, or one that came twice.
	footer string
}

// A detail is a text with a label.
type detail struct {
	label, text string
	isCode      bool
}

func newChatMessage(m Message) chatMessage {
	h, known := headings[m.Event]
	if !known {
		h.title = defuse(string(m.Event))
	}
	c := chatMessage{
		heading: h,
		summary: defuse(m.Summary),
		footer:  fmt.Sprintf("Flotilla · %s · ID %s", m.Time.UTC().Format("2006-01-02 15:04:05 MST"), m.ID),
	}
	for _, d := range []detail{
		{label: "Why", text: defuse(m.Cause)},
		{label: "Clusters", text: defuse(clusterList(m))},
		{label: "Run next", text: defuseCommand(m.Command), isCode: true},
	} {
		// Slack refuses a message that has an empty text.
		if d.text != "" {
			c.details = append(c.details, d)
		}
	}
	return c
}

// clusterList names the first few clusters, and counts the rest.
func clusterList(m Message) string {
	shown := m.Clusters[:min(len(m.Clusters), shownClusters)]
	list := rollout.Truncate(visible(strings.Join(shown, ", ")), maxClusterNames)
	if rest := m.ClusterCount - len(shown); rest > 0 && list != "" {
		return fmt.Sprintf("%s and %d more", list, rest)
	}
	return list
}
