package fleet

// VClusterRules say where a hub's rules for vClusters differ from the addon's defaults.
type VClusterRules struct {
	// AllowedValues is the addon's parameter of that name, or nil for its default.
	AllowedValues []string `json:"allowedValues,omitzero"`
	// AddOns are the hub's VClusterAddOns, by name.
	AddOns map[string]AddOn `json:"addons,omitzero"`
}

// An AddOn is as much of an entry of the catalogue as a vCluster's choices are checked against.
type AddOn struct {
	Requires []string `json:"requires,omitempty"`
}
