notes: """
	Flotilla is ready. Its policies and steps are described by:

	  vela show clusterset-topology
	  vela show clusterset-override
	  vela show clusterset-deploy
	  vela show join-cluster

	To see what it is doing: kubectl get flotilla --all-namespaces
	"""
