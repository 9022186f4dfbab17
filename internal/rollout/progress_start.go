package rollout

import "slices"

// A window counts the clusters in flight, in one wave or in all.
type window struct {
	// size is zero if there is no limit.
	size int
	// own are in flight for this rollout, and inherited for an earlier one.
	own, inherited int
}

// fits reports whether a cluster can start. One that is in flight already adds nothing.
func (w *window) fits(busy bool) bool {
	return w.size == 0 || w.own+w.inherited < w.size || busy && w.own < w.size
}

func (w *window) add(busy bool) {
	w.own++
	if busy && w.inherited > 0 {
		w.inherited--
	}
}

// windows counts what is in flight.
type windows struct {
	all   *window
	waves []*window
	// spare is how many more failures can be tolerated. A cluster that does not
	// answer takes one of these if it can, and so keeps nobody waiting.
	spare int
}

func (a *advance) windows() *windows {
	w := &windows{all: &window{size: a.schedule.Limit, own: a.controls.Occupied}, spare: a.schedule.MaxFailures - len(a.Failed())}
	for i, wave := range a.schedule.Waves {
		w.waves = append(w.waves, &window{size: wave.MaxConcurrency})
		for _, name := range wave.Clusters {
			switch turn, c := a.Turns[name], a.clusters[name]; {
			case c.Paused && (turn.Phase == "" || a.Completed()):
				// Only one that was paused in its turn keeps its place, for the content may be what is wrong with it.
			case turn.Phase == "" && c.Busy:
				w.all.inherited++
				if !wave.Canary { // Their order is strict, so a later one's place is of no use to the first.
					w.waves[i].inherited++
				}
			case turn.Phase == TurnRunning && !a.returned(name):
				a.occupy(w, i, name, false)
			}
		}
	}
	return w
}

func (a *advance) occupy(w *windows, wave int, name string, busy bool) {
	if a.Turns[name].Missed && w.spare > 0 && !a.intolerable(a.schedule.Waves[wave]) {
		w.spare--
		return
	}
	w.all.add(busy)
	w.waves[wave].add(busy)
}

// returned reports whether a cluster that missed its turn answers again.
func (a *advance) returned(name string) bool {
	return a.Turns[name].Missed && a.clusters[name].Health >= TurnUnhealthy
}

// start gives a turn to every cluster that may have one now.
func (a *advance) start() {
	if a.held() {
		return
	}
	w, condemned, earlierFinished := a.windows(), a.condemned(), true
	for i, wave := range a.schedule.Waves {
		open := a.Completed() || earlierFinished && a.Halt == "" && a.passesGates(wave)
		for _, name := range a.queue(wave) {
			c, waiting := a.clusters[name], a.Turns[name].Phase == ""
			busy := c.Busy && waiting
			allowed := (open || !waiting) && (!condemned || a.Completed() && c.New)
			if c.Paused && wave.Canary && !a.Completed() {
				break
			}
			if !allowed || c.Paused {
				continue
			}
			if !w.all.fits(busy) || !w.waves[i].fits(busy) {
				break
			}
			// One that has not been probed yet keeps its place.
			if c.Health != TurnHealthUnknown {
				a.Turns[name] = a.begin(c)
			}
			if c.Health == TurnHealthUnknown || a.Turns[name].Phase == TurnRunning {
				a.occupy(w, i, name, busy)
			}
		}
		earlierFinished = earlierFinished && a.finished(wave)
	}
}

// passesGates reports whether a wave has the approvals that it needs, and notes those that it lacks.
func (a *advance) passesGates(wave Wave) bool {
	if slices.ContainsFunc(wave.Clusters, func(name string) bool { return a.Turns[name].Phase == "" }) {
		a.Awaited = wave.Unapproved(a.controls.Approved)
	}
	return len(a.Awaited) == 0
}

// Unapproved returns the gates that are not among some approved sets.
func (w Wave) Unapproved(approved []string) []string {
	return slices.DeleteFunc(slices.Clone(w.Gates), func(set string) bool { return slices.Contains(approved, set) })
}

// queue returns the clusters of a wave that want a turn. Those that are in
// flight go first, and then those that have had the content or a turn before.
func (a *advance) queue(wave Wave) []string {
	var busy, again, rest []string
	for _, name := range wave.Clusters {
		switch c, waiting := a.clusters[name], a.Turns[name].Phase == ""; {
		case !waiting && !a.returned(name):
		case wave.Canary:
			rest = append(rest, name)
		case waiting && c.Busy:
			busy = append(busy, name)
		case !waiting || c.Carried:
			again = append(again, name)
		default:
			rest = append(rest, name)
		}
	}
	return slices.Concat(busy, again, rest)
}
