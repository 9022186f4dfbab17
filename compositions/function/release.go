package main

import (
	"fmt"
	"maps"
	"strings"
	"time"
)

const (
	helmAPI = "helm.crossplane.io/v1beta1"

	// A Release's status does not show which spec it is about. So from a change of the spec until Helm has
	// deployed it, this annotation holds the Helm revision and the digest of what was deployed before.
	annotationUpgradingFrom = "flotilla.oam.dev/upgrading-from"
	// After an upgrade, provider-helm 1.x does not check the result for ten minutes, unless an annotation
	// changes. This annotation changes with the Helm revision.
	annotationSeenRevision = "flotilla.oam.dev/seen-revision"
)

type chart struct {
	Repository    string     `json:"repository"`
	Name          string     `json:"name"`
	Version       string     `json:"version"`
	PullSecretRef *reference `json:"pullSecretRef,omitempty"`
	Values        tree       `json:"values,omitempty"`
}

type releaseSpec struct {
	ProviderConfigRef reference `json:"providerConfigRef"`
	// Without a limit, provider-helm never retries a release that failed.
	RollbackLimit int32 `json:"rollbackLimit"`
	ForProvider   struct {
		Chart               chart  `json:"chart"`
		Namespace           string `json:"namespace"`
		SkipCreateNamespace bool   `json:"skipCreateNamespace"`
		Values              tree   `json:"values,omitempty"`
		// Only provider-helm v1.4 and later know this field.
		ForceConflicts bool `json:"ssaForceConflicts,omitempty"`
	} `json:"forProvider"`
}

func newReleaseSpec(providerConfig, namespace string, c chart) releaseSpec {
	spec := releaseSpec{ProviderConfigRef: reference{Name: providerConfig}, RollbackLimit: 5}
	spec.ForProvider.Namespace, spec.ForProvider.Values = namespace, c.Values
	spec.ForProvider.Chart = c
	spec.ForProvider.Chart.Values = nil
	return spec
}

// digest covers only the fields whose change makes provider-helm upgrade a release.
func (s releaseSpec) digest() string {
	p := s.ForProvider
	return digest([]any{p.Chart.Name, p.Chart.Version, withoutNulls(p.Values)})
}

// A release is an observed Release. The zero value is one that does not exist.
type release struct {
	Metadata metadata    `json:"metadata"`
	Spec     releaseSpec `json:"spec"`
	Status   struct {
		Conditions conditions `json:"conditions"`
		// Failed counts rollbacks and uninstalls since the release was last ready.
		Failed     int32 `json:"failed"`
		AtProvider struct {
			Revision    int64  `json:"revision"`
			State       string `json:"state"`
			Description string `json:"releaseDescription"`
		} `json:"atProvider"`
	} `json:"status"`
}

// deployed reports whether Helm has deployed the Release's current spec.
func (r release) deployed() bool {
	var revision int64
	var before string
	_, _ = fmt.Sscan(r.Metadata.Annotations[annotationUpgradingFrom], &revision, &before) // Without the annotation, any revision counts.
	return r.Status.Conditions.ready() && (r.Status.AtProvider.Revision > revision || r.Spec.digest() == before)
}

// withSpec returns the desired Release for a spec. It is ready once Helm has deployed that spec.
func (r release) withSpec(spec releaseSpec, objectName, releaseName string, now time.Time) desired {
	annotations := map[string]string{"crossplane.io/external-name": releaseName}
	changes := r.Spec.digest() != spec.digest()
	if from, upgrading := r.Metadata.Annotations[annotationUpgradingFrom]; upgrading && !r.deployed() {
		annotations[annotationUpgradingFrom] = from
		annotations[annotationSeenRevision] = fmt.Sprint(r.Status.AtProvider.Revision)
	} else if changes && r.Metadata.Name != "" {
		annotations[annotationUpgradingFrom] = fmt.Sprintf("%d %s", r.Status.AtProvider.Revision, r.Spec.digest())
	}
	if r.firstInstallFailed() {
		// After an uninstall, Helm counts revisions from 1 again, so any revision that becomes ready counts.
		delete(annotations, annotationUpgradingFrom)
		annotations[annotationSeenRevision] = fmt.Sprint(r.Status.AtProvider.Revision)
		retrying, limit := r.retry(now)
		maps.Copy(annotations, retrying)
		spec.RollbackLimit = limit
	}
	spec.ForProvider.ForceConflicts = r.Spec.ForProvider.ForceConflicts || r.conflictsWithKnative()
	m := manifest{APIVersion: helmAPI, Kind: "Release", Metadata: metadata{Name: objectName, Annotations: annotations}, Spec: spec}
	return desired{m, !changes && r.deployed()}
}

// helmError returns why Helm cannot install or upgrade the release, or "" if there is no error.
func (r release) helmError() string {
	if synced := r.Status.Conditions.get("Synced"); synced.Status == "False" && synced.Reason != "ReconcilePaused" {
		return synced.Message
	}
	if r.Status.AtProvider.State == "failed" {
		return r.Status.AtProvider.Description
	}
	return ""
}

// conflictsWithKnative reports whether Helm 4 has failed on a conflict over the rules that Knative's
// webhook writes. That happens with our chart before 0.4.0, which older vClusters keep. Forcing the
// chart's rules is what Helm 3 did, and the webhook then writes its own again. provider-helm reports the
// error only as text.
func (r release) conflictsWithKnative() bool {
	return r.Spec.ForProvider.Chart.Name == addOnKnative && strings.Contains(r.helmError(), `conflict with "webhook"`)
}

// providerConfig lets provider-helm install charts inside a vCluster.
func providerConfig(e environment) manifest {
	var spec struct {
		Credentials struct {
			Source    string    `json:"source"`
			SecretRef secretKey `json:"secretRef"`
		} `json:"credentials"`
	}
	spec.Credentials.Source, spec.Credentials.SecretRef = "Secret", e.kubeconfig()
	return manifest{APIVersion: helmAPI, Kind: "ProviderConfig", Metadata: metadata{Name: e.providerConfigName()}, Spec: spec}
}
