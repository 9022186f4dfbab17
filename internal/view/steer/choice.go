package steer

import (
	"fmt"
	"net/url"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// A Choice is an action with its parameters. They mean the same as in a RolloutRequest.
type Choice struct {
	Action                      v1alpha1.Action
	Set, Cluster, Component, To string
	Full                        bool
}

// The names of the parameters, which are those of the CLI's flags.
const (
	parameterSet       = "set"
	parameterCluster   = "cluster"
	parameterComponent = "component"
	parameterTo        = "to"
	parameterFull      = "full"
)

// ParseChoice returns the choice that a form or a query describes. It ignores keys that name no parameter.
func ParseChoice(action string, form url.Values) (Choice, error) {
	c := Choice{
		Action: v1alpha1.Action(action), Set: form.Get(parameterSet), Cluster: form.Get(parameterCluster),
		Component: form.Get(parameterComponent), To: form.Get(parameterTo), Full: form.Get(parameterFull) == "true",
	}
	if full := form.Get(parameterFull); full != "" && !c.Full {
		return c, fmt.Errorf("%w: full must be true or empty, but is %q", ErrInvalid, full)
	}
	return c, c.check()
}

// Values returns the parameters that are set, as ParseChoice reads them.
func (c Choice) Values() url.Values {
	values := url.Values{}
	for name, value := range map[string]string{parameterSet: c.Set, parameterCluster: c.Cluster, parameterComponent: c.Component, parameterTo: c.To} {
		if value != "" {
			values.Set(name, value)
		}
	}
	if c.Full {
		values.Set(parameterFull, "true")
	}
	return values
}

// check refuses a parameter that the action does not take. Ignoring it could widen an action that was meant for one cluster.
func (c Choice) check() error {
	k, known := kindOf(c.Action)
	if !known {
		return fmt.Errorf("%w %q", ErrUnknownAction, c.Action)
	}
	extra := c.Values()
	for _, name := range k.parameters {
		extra.Del(name)
	}
	if len(extra) > 0 {
		return fmt.Errorf("%w: %s does not take %s", ErrInvalid, c.Action, extra.Encode())
	}
	return nil
}

func (c Choice) spec() v1alpha1.RolloutRequestSpec {
	return v1alpha1.RolloutRequestSpec{Action: c.Action, Set: c.Set, Cluster: c.Cluster, Component: c.Component, To: c.To, Full: c.Full}
}
