package steer

import "github.com/flotilla-oam/flotilla/internal/view"

// Stands reports whether an offer that was shown can still be taken. A newer offer may have another Shown even so,
// as when a cluster begins a wait that the shown promotion does not end.
func (s Shown) Stands(status view.Status, c Choice) bool {
	b, err := s.decode(c)
	return err == nil && b.changeIn(status) == ""
}
