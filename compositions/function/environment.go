package main

import "cmp"

const defaultDomain = "vcluster.internal"

// environment is a VClusterEnvironment.
type environment struct {
	Metadata metadata `json:"metadata"`
	Spec     struct {
		Version    string                 `json:"version"`
		ClusterSet string                 `json:"clusterSet"`
		Labels     map[string]string      `json:"labels"`
		Expose     string                 `json:"expose"`
		Host       string                 `json:"host"`
		Port       int32                  `json:"port"`
		Domain     string                 `json:"domain"`
		Publish    *publishSpec           `json:"publish"`
		Network    network                `json:"network"`
		Secrets    []copiedSecret         `json:"secrets"`
		Values     tree                   `json:"values"`
		AddOns     map[string]addOnChoice `json:"addons"`
		Join       joinLimits             `json:"join"`
	} `json:"spec"`
	Status struct {
		status
		Conditions conditions `json:"conditions"`
	} `json:"status"`
}

func (e environment) name() string          { return e.Metadata.Name }
func (e environment) hostNamespace() string { return "vcluster-" + e.name() }
func (e environment) domain() string        { return cmp.Or(e.Spec.Domain, defaultDomain) }

// providerConfigName is also the name of the vCluster's Release. An environment's name cannot have a dot,
// so the names of two environments' Releases cannot collide.
func (e environment) providerConfigName() string { return "vcluster." + e.name() }

type secretKey struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Key       string `json:"key"`
}

// kubeconfig returns the Secret key to which vCluster exports its kubeconfig.
func (e environment) kubeconfig() secretKey {
	return secretKey{Namespace: e.hostNamespace(), Name: "vc-" + e.name(), Key: "config"}
}
