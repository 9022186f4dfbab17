package render

// Replica returns the component as it is rendered for one key of a replication policy.
func (c *Component) Replica(key string) (*Component, error) {
	if known := c.replicas[key]; known != nil {
		return known, nil
	}
	spec := c.Spec
	spec.ReplicaKey = key
	replica, err := Prepare(c.revision, spec)
	if err != nil {
		return nil, err
	}
	if c.replicas == nil {
		c.replicas = map[string]*Component{}
	}
	c.replicas[key] = replica
	return replica, nil
}
