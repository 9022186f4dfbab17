package notify

import "time"

const (
	firstGap = time.Minute
	// maxGap is the longest that news of drift or of clusters waits for its message.
	maxGap = 15 * time.Minute
)

// A pace spaces out the messages about something that may happen to many clusters, or over and over. The first
// message goes at once. While the news continues, each message waits twice as long as the last, and has all of it.
type pace struct {
	Next time.Time     `json:"next"`
	Gap  time.Duration `json:"gap"`
}

func (p pace) allows(now time.Time) bool { return !now.Before(p.Next) }

// afterMessage returns the pace after a message. It starts again after a quiet time as long as the limit.
func (p pace) afterMessage(now time.Time, limit time.Duration) pace {
	gap := min(2*p.Gap, limit)
	if now.Sub(p.Next) > limit {
		gap = firstGap
	}
	return pace{Next: now.Add(gap), Gap: gap}
}
