"flotilla-expiry": {
	type:        "policy"
	description: "Deletes the Application, with its workloads and vClusters, at a time or after a duration. No step lists it."
}

template: {
	// KubeVela requires an output of every custom policy. The controller reads the
	// policy from the Application, and refuses unknown fields there.
	output: {
		apiVersion: "flotilla.oam.dev/v1alpha1"
		kind:       "PolicyMarker"
		metadata: name: "\(context.appName).flotilla-expiry"
	}

	parameter: {
		// +usage=Time of the deletion in RFC 3339 form, such as 2030-01-31T18:00:00Z. Set either at or after
		at?: string
		// +usage=Time from the Application's creation to its deletion, such as 48h or 1h30m
		after?: string
		// +usage=How long before the deletion the warnings start. The default is a quarter of the Application's life, and at most 24h
		warnBefore?: string
	}
}
