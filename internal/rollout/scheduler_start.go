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
func (s *slots) fits(alreadyInFlight bool) bool {
	return s.size == 0 || s.own+s.inherited < s.size || alreadyInFlight && s.own < s.size
}

func (s *slots) add(alreadyInFlight bool) {
	s.own++
	if alreadyInFlight && s.inherited > 0 {
		s.inherited--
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

func (s *scheduler) countInFlight() *inFlightCount {
	count := &inFlightCount{
		all:           &slots{size: s.schedule.Limit, own: s.controls.OthersInFlight},
		spareFailures: s.schedule.MaxFailures - len(s.Failed()),
	}
	for i, wave := range s.schedule.Waves {
		count.waves = append(count.waves, &slots{size: wave.MaxConcurrency})
		for _, name := range wave.Clusters {
			switch turn, c := s.Turns[name], s.clusters[name]; {
			case c.Paused && (turn.Phase == "" || s.Completed()):
				// Only a cluster that was paused during its turn keeps its slot, because the new content may
				// be why it was paused.
			case turn.Phase == "" && c.InFlight:
				count.all.inherited++
				if !wave.Canary { // Canaries start in strict order, so the first one cannot use the slot of a later one.
					count.waves[i].inherited++
				}
			case turn.Phase == TurnRunning && !s.isReachableAgain(name):
				s.occupy(count, i, name, false)
			}
		}
	}
	return count
}

// occupy takes a slot for a cluster, or a spare failure if the cluster is unreachable and one is left.
func (s *scheduler) occupy(count *inFlightCount, wave int, name string, alreadyInFlight bool) {
	if s.Turns[name].Missed && count.spareFailures > 0 && !s.allowsNoFailure(s.schedule.Waves[wave]) {
		count.spareFailures--
		return
	}
	count.all.add(alreadyInFlight)
	count.waves[wave].add(alreadyInFlight)
}

// isReachableAgain reports whether a cluster that missed its turn has become reachable, or would be once woken.
func (s *scheduler) isReachableAgain(name string) bool {
	return s.Turns[name].Missed && (s.clusters[name].Health >= turnUnhealthy || s.clusters[name].Asleep)
}

// startTurns gives a turn to every cluster that may have one now.
func (s *scheduler) startTurns() {
	if s.onHold() {
		return
	}
	count, revisionFailed, earlierFinished := s.countInFlight(), s.revisionFailed(), true
	for i, wave := range s.schedule.Waves {
		waveOpen := s.Completed() || earlierFinished && s.Halt == "" && s.passesGates(wave)
		for _, name := range s.queue(wave) {
			c, waiting := s.clusters[name], s.Turns[name].Phase == ""
			if (c.Paused || c.Closed) && wave.Canary && !s.Completed() {
				break // No cluster may overtake a canary.
			}
			// A cluster that missed its turn may catch up although its wave has closed. After
			// the revision has failed, only a cluster that joins a completed step may start.
			mayStart := (waveOpen || !waiting) && (!revisionFailed || s.Completed() && c.Empty)
			if !mayStart || c.Paused || c.Closed {
				continue
			}
			alreadyInFlight := c.InFlight && waiting
			if !count.all.fits(alreadyInFlight) || !count.waves[i].fits(alreadyInFlight) {
				break
			}
			// A cluster that has not been probed yet, or sleeps, gets no turn, but takes a slot to keep its place in the order.
			if c.Health != turnHealthUnknown {
				s.Turns[name] = s.newTurn(c)
			} else if c.Asleep {
				s.Wake = cloneMap(s.Wake)
				s.Wake[name] = true
			}
			if c.Health == turnHealthUnknown || s.Turns[name].Phase == TurnRunning {
				s.occupy(count, i, name, alreadyInFlight)
			}
		}
		earlierFinished = earlierFinished && s.waveFinished(wave)
	}
}

// passesGates reports whether a wave has the approvals that it needs, and records the missing ones in AwaitedSets.
func (s *scheduler) passesGates(wave Wave) bool {
	if slices.ContainsFunc(wave.Clusters, func(name string) bool { return s.Turns[name].Phase == "" }) {
		s.AwaitedSets = wave.Unapproved(s.controls.Approved)
	}
	return len(s.AwaitedSets) == 0
}

// queue returns the clusters of a wave that need a turn: first those in flight, then those that already had
// the content or a turn, then the rest. Canaries keep their order.
func (s *scheduler) queue(wave Wave) []string {
	var alreadyInFlight, again, rest []string
	for _, name := range wave.Clusters {
		switch c, waiting := s.clusters[name], s.Turns[name].Phase == ""; {
		case !waiting && !s.isReachableAgain(name):
		case wave.Canary:
			rest = append(rest, name)
		case waiting && c.InFlight:
			alreadyInFlight = append(alreadyInFlight, name)
		case !waiting || c.HasContent:
			again = append(again, name)
		default:
			rest = append(rest, name)
		}
	}
	return slices.Concat(alreadyInFlight, again, rest)
}
