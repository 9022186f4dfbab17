package steer

func (s subject) promote(o *Offer) {
	waits, full := s.steering.Promote, s.steering.PromoteFull
	skip := Parameter{Name: parameterFull, Label: "Skip"}
	if waits.Refusal == "" {
		skip.Options = append(skip.Options, Option{Label: "The current wait", Selected: !o.Choice.Full})
	}
	if full.Refusal == "" {
		skip.Options = append(skip.Options, Option{Value: "true", Label: "All remaining traffic steps and soaks", Selected: o.Choice.Full})
	}
	if len(skip.Options) > 0 {
		o.Parameters = []Parameter{skip}
	}
	if o.Choice.Full {
		o.Title = "Promote " + s.Revision + " fully"
		o.refuseAs(full)
		o.say("Revision %s skips all of its remaining traffic steps and soaks, also on clusters that have not started.", s.Revision)
		o.say("On each cluster, it gets all traffic as soon as it is healthy there.")
	} else {
		o.Title = "Promote " + s.Revision
		o.refuseAs(waits)
		o.say("The current traffic step or soak of revision %s ends early on %s.", s.Revision, clustersOf(waits))
		o.say("No later wait is skipped, even if it begins before you confirm.")
	}
	o.say("Checks must still pass. Approvals and deployment windows still apply.")
}
