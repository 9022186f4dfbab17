package fleet

// VClusterRules are a hub's rules for vClusters, where they differ from the addon's defaults.
type VClusterRules struct {
	// AllowedValues is the addon's parameter of that name, or nil for its default.
	AllowedValues []string `json:"allowedValues,omitzero"`
	// AddOns are the hub's VClusterAddOns, by name.
	AddOns map[string]AddOn `json:"addons,omitzero"`
}

// An AddOn is the part of a VClusterAddOn that is needed to validate a vCluster's choice of add-ons.
type AddOn struct {
	Requires []string `json:"requires,omitempty"`
}
