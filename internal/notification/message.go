package notification

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// EventTest is the event of the message that flotilla notify test asks for. No target selects it.
const EventTest v1alpha1.NotificationEvent = "Test"

// Limits on a message's text, in bytes. With all that escaping adds, a text stays within Slack's 3,000 characters,
// and a message within Teams's 28 KB and CloudEvents' 64 KiB.
const (
	maxSummary  = 300
	maxCause    = 1500
	maxCommand  = 800
	maxClusters = 50
)

// A Message tells people about one event. Its text may come from users, and needs no escaping.
type Message struct {
	// ID is the same in every attempt, so that a receiver can drop duplicates. It comes from NewID.
	ID    string                     `json:"id"`
	Event v1alpha1.NotificationEvent `json:"event"`
	// Time is when the event happened.
	Time    time.Time `json:"time"`
	Subject Subject   `json:"subject"`
	// Summary says what happened, in one line.
	Summary string `json:"summary"`
	// Cause says why, and may have several lines.
	Cause string `json:"cause,omitempty"`
	// Command is what to run next.
	Command string `json:"command,omitempty"`
	// Clusters are all the clusters that the event is about, or the first few.
	Clusters []string `json:"clusters,omitempty"`
	// ClusterCount is the number of all those clusters. It may be left out if Clusters has them all.
	ClusterCount int `json:"clusterCount,omitempty"`
}

// A Subject is the object that a message is about.
type Subject struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	Revision  string `json:"revision,omitempty"`
}

// NewID returns the ID of the event that parts identify. With a UID among them, it is unique across hubs.
func NewID(parts ...string) string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(digest[:16])
}

// NewTest returns the message for one request to test a NotificationTarget.
func NewTest(target, request string, now time.Time) Message {
	return Message{
		ID:      NewID(string(EventTest), target, request),
		Event:   EventTest,
		Time:    now,
		Subject: Subject{Kind: v1alpha1.KindNotificationTarget, Name: target},
		Summary: fmt.Sprintf("Flotilla can send messages to the NotificationTarget %s", target),
		Cause:   "An administrator asked for this test. You do not need to do anything.",
		Command: "kubectl describe notificationtarget " + target,
	}
}

// bounded returns the message within the limits, and without characters that a reader cannot see.
func (m Message) bounded() Message {
	m.Summary = rollout.Truncate(strings.Join(strings.Fields(visible(m.Summary)), " "), maxSummary)
	m.Cause = rollout.Truncate(visible(m.Cause), maxCause)
	// A part of a command could do something else than the whole.
	if m.Command = visible(m.Command); len(m.Command) > maxCommand {
		m.Command = ""
	}
	m.ClusterCount = max(m.ClusterCount, len(m.Clusters))
	m.Clusters = m.Clusters[:min(len(m.Clusters), maxClusters)]
	return m
}

// visible removes control characters other than line feeds, and characters that hide or reorder text.
func visible(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case r == '\n':
			return r
		case unicode.IsSpace(r):
			return ' '
		case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
			return -1
		}
		return r
	}, text))
}
