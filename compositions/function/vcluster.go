package main

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/mod/semver"
)

// annotationRestoredAfter holds the Helm revision at which the control plane was last found to be deleted.
const annotationRestoredAfter = "flotilla.oam.dev/restored-after"

// A controlPlane is the StatefulSet or Deployment that the chart has created.
type controlPlane struct {
	Metadata metadata `json:"metadata"`
	Spec     struct {
		Replicas             int32   `json:"replicas"`
		VolumeClaimTemplates []claim `json:"volumeClaimTemplates"`
	} `json:"spec"`
	Status struct {
		ObservedGeneration int64  `json:"observedGeneration"`
		Replicas           int32  `json:"replicas"`
		ReadyReplicas      int32  `json:"readyReplicas"`
		UpdatedReplicas    int32  `json:"updatedReplicas"`
		CurrentRevision    string `json:"currentRevision"`
		UpdateRevision     string `json:"updateRevision"`
	} `json:"status"`
}

func (c controlPlane) version() string {
	return strings.TrimPrefix(c.Metadata.Labels["chart"], "vcluster-")
}

// rolledOut reports whether all of the control plane's pods are up to date and ready.
func (c controlPlane) rolledOut() bool {
	s, want := c.Status, max(c.Spec.Replicas, 1)
	return s.ObservedGeneration == c.Metadata.Generation && s.CurrentRevision == s.UpdateRevision &&
		s.Replicas == want && s.UpdatedReplicas == want && s.ReadyReplicas == want
}

// controlPlaneDeleted reports whether the vCluster has had a control plane, and has none now.
func (o observation) controlPlaneDeleted() bool {
	return o.has(nameVCluster) && o.env.Status.Version != "" && o.controlPlane.version() == ""
}

// withRestoration makes Helm create a deleted control plane again. provider-helm compares only Helm's
// records, so only a changed value makes it upgrade.
func (o observation) withRestoration(values tree) tree {
	path := []string{"controlPlane", "statefulSet", "annotations", annotationRestoredAfter}
	r := o.releases[nameVCluster]
	if o.controlPlaneDeleted() && r.deployed() {
		return with(values, fmt.Sprint("revision ", r.Status.AtProvider.Revision), path...)
	}
	return with(values, lookup(r.Spec.ForProvider.Values, path...), path...)
}

// installedVersion is empty until Helm has installed vCluster.
func (o observation) installedVersion() string {
	return cmp.Or(o.controlPlane.version(), o.env.Status.Version)
}

// version returns the version of vCluster to run. That is the installed one, unless the spec sets another.
func (o observation) version() (string, error) {
	installed := o.installedVersion()
	version := cmp.Or(o.env.Spec.Version, installed, o.input.VCluster.Version)
	if semver.Compare(semver.MajorMinor("v"+version), semver.MajorMinor("v"+installed)) < 0 {
		return "", fmt.Errorf("version: %s is installed, and vCluster cannot take its data back to %s; set a version from %s on, or remove it", installed, version, installed)
	}
	return version, nil
}

func (o observation) vclusterSpec(version, endpoint string) releaseSpec {
	c, e := o.input.VCluster, o.env
	if replicas, _ := lookup(e.Spec.Values, "controlPlane", "statefulSet", "highAvailability", "replicas").(float64); replicas <= 1 {
		c.Values = merged(c.Values, o.input.OneReplicaValues)
	}
	if o.input.AssignedUserIDs {
		// Only a null removes the chart's default user, root. KubeVela would drop a null from the
		// Composition, so it is set here.
		c.Values = merged(c.Values, nested(tree{"runAsUser": nil, "runAsGroup": nil}, "controlPlane", "statefulSet", "security", "containerSecurityContext"))
	}
	c.Version, c.Values = version, merged(c.Values, e.Spec.Values)

	// KubeVela stores no TLS server name, so the endpoint must be in the certificate.
	extraSANs := []string{"controlPlane", "proxy", "extraSANs"}
	names, _ := lookup(c.Values, extraSANs...).([]any)
	names = slices.Concat(names, []any{e.serviceHost()})
	if server, err := url.Parse(endpoint); err == nil && server.Hostname() != e.serviceHost() {
		names = append(names, server.Hostname())
	}
	c.Values = merged(c.Values, nested(names, extraSANs...), nested(endpoint, "exportKubeConfig", "server"))
	c.Values = o.withRestoration(o.withInstalledVolume(o.withPolicySync(c.Values)))

	spec := newReleaseSpec(o.input.ProviderConfig, e.hostNamespace(), c)
	spec.ForProvider.SkipCreateNamespace = true
	return o.releases[nameVCluster].withRetainedClaim(spec)
}
