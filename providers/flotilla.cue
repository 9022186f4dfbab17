package flotilla

// Reference to an object. The uid proves that the step has read it.
#Reference: {
	kind:       string
	namespace?: string
	name:       string
	uid:        string
}

// Result of a call. If neither done nor failed is true, the step should wait.
#Verdict: {
	done:    bool
	failed:  bool
	message: string
}

#Register: {
	#do:       "register"
	#provider: "flotilla"

	$params: {
		// +usage=VClusterEnvironments and ClusterRegistrations to wait for
		clusters: [...#Reference]
		// +usage=How long after the start of the step to fail
		timeout?: string
		// +usage=Name of the step, for the timeout. Pass context.stepName
		step?: string
	}
	$returns?: #Verdict
}

#Deploy: {
	#do:       "deploy"
	#provider: "flotilla"

	$params: {
		// +usage=ClusterSetRollout to wait for
		rollout: #Reference
		// +usage=ID of the step's run, so that the result of an earlier run does not count. Pass context.stepSessionID
		stepID?: string
	}
	$returns?: #Verdict
}
