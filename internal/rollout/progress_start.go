package rollout

import "slices"

// slots counts the clusters in flight against a concurrency limit, for one wave or for all waves.
type slots struct {
	// size is zero if there is no limit.
	size int
	// own counts the clusters in flight for this rollout, and inherited those in flight for an earlier one.
	own, inherited int
}

// fits reports whether a cluster can start. A cluster that is already in flight needs no extra slot.
func (w *slots) fits(busy bool) bool {
	return w.size == 0 || w.own+w.inherited < w.size || busy && w.own < w.size
}

func (w *slots) add(busy bool) {
	w.own++
	if busy && w.inherited > 0 {
		w.inherited--
	}
}

// An inFlightCount has the slots of the whole rollout and of each wave.
type inFlightCount struct {
	all   *slots
	waves []*slots
	// spareFailures is how many more failures are tolerated. An unreachable cluster uses one of these instead
	// of a slot if it can, so that other clusters need not wait for it.
	spareFailures int
}

func (a *scheduler) countInFlight() *inFlightCount {
	w := &inFlightCount{all: &slots{size: a.schedule.Limit, own: a.controls.OthersInFlight}, spareFailures: a.schedule.MaxFailures - len(a.Failed())}
	for i, wave := range a.schedule.Waves {
		w.waves = append(w.waves, &slots{size: wave.MaxConcurrency})
		for _, name := range wave.Clusters {
			switch turn, c := a.Turns[name], a.clusters[name]; {
			case c.Paused && (turn.Phase == "" || a.Completed()):
				// Only a cluster that was paused during its turn keeps its slot, because the new content may
				// be why it was paused.
			case turn.Phase == "" && c.InFlight:
				w.all.inherited++
				if !wave.Canary { // Canaries start in strict order, so the first one cannot use the slot of a later one.
					w.waves[i].inherited++
				}
			case turn.Phase == TurnRunning && !a.isReachableAgain(name):
				a.occupy(w, i, name, false)
			}
		}
	}
	return w
}

func (a *scheduler) occupy(w *inFlightCount, wave int, name string, busy bool) {
	if a.Turns[name].Missed && w.spareFailures > 0 && !a.allowsNoFailure(a.schedule.Waves[wave]) {
		w.spareFailures--
		return
	}
	w.all.add(busy)
	w.waves[wave].add(busy)
}

// isReachableAgain reports whether a cluster that missed its turn has become reachable.
func (a *scheduler) isReachableAgain(name string) bool {
	return a.Turns[name].Missed && a.clusters[name].Health >= turnUnhealthy
}

// startTurns gives a turn to every cluster that may have one now.
func (a *scheduler) startTurns() {
	if a.onHold() {
		return
	}
	w, condemned, earlierFinished := a.countInFlight(), a.revisionFailed(), true
	for i, wave := range a.schedule.Waves {
		open := a.Completed() || earlierFinished && a.Halt == "" && a.passesGates(wave)
		for _, name := range a.queue(wave) {
			c, waiting := a.clusters[name], a.Turns[name].Phase == ""
			busy := c.InFlight && waiting
			allowed := (open || !waiting) && (!condemned || a.Completed() && c.Empty)
			if c.Paused && wave.Canary && !a.Completed() {
				break
			}
			if !allowed || c.Paused {
				continue
			}
			if !w.all.fits(busy) || !w.waves[i].fits(busy) {
				break
			}
			// A cluster that has not been probed yet keeps its place in the order.
			if c.Health != turnHealthUnknown {
				a.Turns[name] = a.newTurn(c)
			}
			if c.Health == turnHealthUnknown || a.Turns[name].Phase == TurnRunning {
				a.occupy(w, i, name, busy)
			}
		}
		earlierFinished = earlierFinished && a.waveFinished(wave)
	}
}

// passesGates reports whether a wave has the approvals that it needs, and records the missing ones in AwaitedSets.
func (a *scheduler) passesGates(wave Wave) bool {
	if slices.ContainsFunc(wave.Clusters, func(name string) bool { return a.Turns[name].Phase == "" }) {
		a.AwaitedSets = wave.Unapproved(a.controls.Approved)
	}
	return len(a.AwaitedSets) == 0
}

// Unapproved returns the wave's gates that are not among the approved sets.
func (w Wave) Unapproved(approved []string) []string {
	return slices.DeleteFunc(slices.Clone(w.Gates), func(set string) bool { return slices.Contains(approved, set) })
}

// queue returns the clusters of a wave that need a turn: first those in flight, then those that already had
// the content or a turn, then the rest. Canaries keep their order.
func (a *scheduler) queue(wave Wave) []string {
	var busy, again, rest []string
	for _, name := range wave.Clusters {
		switch c, waiting := a.clusters[name], a.Turns[name].Phase == ""; {
		case !waiting && !a.isReachableAgain(name):
		case wave.Canary:
			rest = append(rest, name)
		case waiting && c.InFlight:
			busy = append(busy, name)
		case !waiting || c.HasContent:
			again = append(again, name)
		default:
			rest = append(rest, name)
		}
	}
	return slices.Concat(busy, again, rest)
}
