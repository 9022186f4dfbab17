package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	placeholderName   = "${cluster.name}"
	placeholderDomain = "${cluster.domain}"
)

// An addOn is an entry of the catalogue. VClusterAddOnSpec explains its fields.
type addOn struct {
	Name       string          `json:"name"`
	Namespace  string          `json:"namespace"`
	Chart      chart           `json:"chart"`
	VersionOf  string          `json:"versionOf"`
	Requires   []string        `json:"requires"`
	After      []string        `json:"after"`
	WaitFor    string          `json:"waitFor"`
	OnWith     []string        `json:"onWith"`
	Unless     []string        `json:"unless"`
	ValuesWith map[string]tree `json:"valuesWith"`
	readinessChecks
}

// An addOnChoice is an environment's settings for one add-on. Naming an add-on turns it on.
type addOnChoice struct {
	Enabled *bool  `json:"enabled"`
	Version string `json:"version"`
	Values  tree   `json:"values"`
}

func (c addOnChoice) off() bool { return c.Enabled != nil && !*c.Enabled }

type catalogue map[string]addOn

func newCatalogue(entries ...addOn) catalogue {
	c := catalogue{}
	for _, a := range entries {
		c[a.Name] = a
	}
	return c
}

func (c catalogue) names() []string { return slices.Sorted(maps.Keys(c)) }

// choose returns an environment's add-ons, sorted by name. Each has its final chart, and its After lists
// all the add-ons that it waits for.
func (c catalogue) choose(e environment, defaults []string) ([]addOn, error) {
	s := selection{all: c, choices: e.Spec.AddOns, on: catalogue{}}
	if err := s.addAll(defaults); err != nil {
		return nil, err
	}
	for name, a := range s.on {
		a.After = slices.DeleteFunc(slices.Concat(a.Requires, a.After), func(other string) bool { return !s.has(other) })
		a.Chart.Version = cmp.Or(s.choices[name].Version, s.choices[a.VersionOf].Version, a.Chart.Version)
		a.Chart.Values = merged(s.values(a, e), s.choices[name].Values)
		s.on[name] = a
	}
	var chosen []addOn
	for _, name := range s.on.names() {
		chosen = append(chosen, s.on[name])
	}
	if blocked := blockedByCycle(chosen); len(blocked) > 0 {
		return nil, fmt.Errorf("the add-ons %s wait for each other; correct requires or after in their VClusterAddOns", strings.Join(blocked, ", "))
	}
	return chosen, nil
}

// A selection holds the add-ons that have been turned on so far.
type selection struct {
	all, on catalogue
	choices map[string]addOnChoice
}

func (s selection) has(name string) bool {
	_, on := s.on[name]
	return on
}

func (s selection) addAll(defaults []string) error {
	for _, name := range slices.Sorted(maps.Keys(s.choices)) {
		if _, known := s.all[name]; !known || !s.choices[name].off() {
			if err := s.add(name, "addons"); err != nil {
				return err
			}
		}
	}
	for _, name := range defaults {
		if !s.choices[name].off() {
			if err := s.add(name, "the addon parameter defaultAddons"); err != nil {
				return err
			}
		}
	}
	for names := s.all.names(); ; {
		i := slices.IndexFunc(names, s.comesWithOthers)
		if i < 0 {
			return nil
		}
		if err := s.add(names[i], "onWith"); err != nil {
			return err
		}
	}
}

// comesWithOthers reports whether an add-on should be turned on because all those in its onWith are on.
func (s selection) comesWithOthers(name string) bool {
	a := s.all[name]
	missing := slices.ContainsFunc(a.OnWith, func(other string) bool { return !s.has(other) })
	return !s.has(name) && !s.choices[name].off() && len(a.OnWith) > 0 && !missing && !slices.ContainsFunc(a.Unless, s.has)
}

func (s selection) add(name, askedBy string) error {
	a, known := s.all[name]
	switch {
	case !known:
		return fmt.Errorf("%s: this environment's catalogue has no add-on %q; choose from %s, or create a VClusterAddOn of that name",
			askedBy, name, strings.Join(s.all.names(), ", "))
	case s.choices[name].off():
		return fmt.Errorf("%s: it requires %s, which is turned off; turn both on, or both off", askedBy, name)
	case s.has(name):
		return nil
	}
	s.on[name] = a
	for _, required := range a.Requires {
		if err := s.add(required, "add-on "+name); err != nil {
			return err
		}
	}
	return nil
}

// values returns the values that the catalogue sets for an add-on in an environment.
func (s selection) values(a addOn, e environment) tree {
	values := merged(a.Chart.Values)
	for _, other := range s.on.names() {
		values = merged(values, a.ValuesWith[other])
	}
	return replaced(values, strings.NewReplacer(placeholderName, e.name(), placeholderDomain, e.domain())).(tree)
}

// canInstall reports whether every add-on that this one waits for has come far enough.
func (a addOn) canInstall(installed, ready []string) bool {
	done := ready
	if a.WaitFor == "Installed" {
		done = installed
	}
	return !slices.ContainsFunc(a.After, func(name string) bool { return !slices.Contains(done, name) })
}

// blockedByCycle returns the names of the add-ons that are in a dependency cycle, or that wait for one.
func blockedByCycle(addOns []addOn) []string {
	var installed, blocked []string
	for range addOns {
		blocked = nil
		for _, a := range addOns {
			if !a.canInstall(installed, installed) {
				blocked = append(blocked, a.Name)
			} else if !slices.Contains(installed, a.Name) {
				installed = append(installed, a.Name)
			}
		}
	}
	return blocked
}
