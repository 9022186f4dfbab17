package main

import "list"

let writeVerbs = list.Concat([readVerbs, ["create", "update", "patch", "delete"]])
let approverActions = ["approve", "promote"]

// Every action except bypass, which is for those who write the DeploymentWindows.
let operatorActions = list.Concat([approverActions, ["pause", "resume", "retry", "rollback", "prune", "restart"]])

let steering = {
	actions: [...string]
	rules: [
		{apiGroups: ["core.oam.dev"], resources: ["applications"], verbs: readVerbs},
		{apiGroups: ["flotilla.oam.dev"], resources: ["clustersetrollouts", "clusterinventories"], verbs: readVerbs},
		{apiGroups: ["flotilla.oam.dev"], resources: ["rolloutrequests"], verbs: list.Concat([readVerbs, ["create"], actions])},
	]
}

// KubeVela can be configured to admit an Application only if its author may read the definitions that it uses.
let definitionsRule = {
	apiGroups: ["core.oam.dev"]
	resources: ["componentdefinitions", "traitdefinitions", "policydefinitions", "workflowstepdefinitions"]
	verbs: readVerbs
}

// Previews read the objects that an Application refers to.
let referredRule = {apiGroups: ["core.oam.dev"], resources: ["workflows", "policies"], verbs: ["get"]}

let previewRule = {apiGroups: ["flotilla.oam.dev"], resources: ["previewenvironments"], verbs: writeVerbs}

let deploying = [
	previewRule,
	{apiGroups: ["core.oam.dev"], resources: ["applications"], verbs: writeVerbs},
	{apiGroups: ["flotilla.oam.dev"], resources: ["policymarkers"], verbs: writeVerbs},
	{apiGroups: ["flotilla.oam.dev"], resources: ["clustersetrollouts", "clusterinventories"], verbs: readVerbs},
	{apiGroups: ["flotilla.oam.dev"], resources: ["rolloutrequests"], verbs: list.Concat([readVerbs, ["create"], operatorActions])},
	definitionsRule,
	referredRule,
	for rule in fleetReading {rule},
]

// For flotilla cluster create, promote, sync and delete.
let creating = [
	for group, kinds in {
		"core.oam.dev": ["applications"]
		"argoproj.io": ["applications"]
		"flotilla.oam.dev": ["vclusterenvironments", "clusterregistrations"]
		for part in ["", "addons.", "bootstrap.", "controlplane.", "infrastructure."] {"\(part)cluster.x-k8s.io": ["*"]}
	} {apiGroups: [group], resources: kinds, verbs: writeVerbs},
	{apiGroups: ["flotilla.oam.dev"], resources: ["clustersets"], verbs: list.Concat([readVerbs, ["join"]])},
	{apiGroups: ["flotilla.oam.dev"], resources: ["clusterinventories"], verbs: readVerbs},
	definitionsRule,
]

// ClusterRoles to bind to people. None of them can read a Secret.
peoplesRoles: [for name, allow in {
	"flotilla-viewer": [
		{apiGroups: ["core.oam.dev"], resources: ["applications"], verbs: readVerbs},
		{apiGroups: ["flotilla.oam.dev"], resources: ["*"], verbs: readVerbs},
		referredRule,
		for rule in fleetReading {rule},
	]
	"flotilla-approver": (steering & {actions: approverActions}).rules
	"flotilla-operator": (steering & {actions: operatorActions}).rules
	"flotilla-previewer": [previewRule]
	"flotilla-deployer": deploying
	"flotilla-cluster-creator": creating
	"flotilla-fleet-administrator": list.Concat([deploying, [
		{apiGroups: ["flotilla.oam.dev"], resources: ["vclusterenvironments", "clusterregistrations", "vclusteraddons"], verbs: writeVerbs},
		{apiGroups: ["flotilla.oam.dev"], resources: ["deploymentwindows", "metricsources", "notificationtargets", "previewpolicies"], verbs: writeVerbs},
		{apiGroups: ["flotilla.oam.dev"], resources: ["rolloutrequests"], verbs: ["bypass"]},
		{apiGroups: ["flotilla.oam.dev"], resources: ["clustersets"], verbs: list.Concat([writeVerbs, ["join"]])},
		{apiGroups: ["flotilla.oam.dev"], resources: ["clusteraccesses"], verbs: list.Concat([readVerbs, ["delete"]])},
	]])
} {apiVersion: rbacVersion, kind: "ClusterRole", metadata: "name": name, rules: allow}]
