package main

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
)

func claimOf(size, class string) claim {
	c := claim{Metadata: metadata{Namespace: "vcluster-shop", Name: "data-shop-0"}}
	c.Spec.StorageClassName, c.Spec.Resources.Requests.Size, c.Status.Capacity.Size = class, resource.MustParse(size), resource.MustParse(size)
	return c
}

func volumeValues(t *testing.T, settings string) tree {
	return nested(decode[tree](t, settings), "controlPlane", "statefulSet", "persistence", "volumeClaim")
}

// runningWithVolume returns a ready vCluster that was installed with some values.
func runningWithVolume(t *testing.T, values tree, size string) observation {
	o := newObservation()
	o.env.Spec.Values = values
	o.becomeReady(t)
	o.controlPlane.Spec.VolumeClaimTemplates, o.claims = []claim{claimOf(size, "")}, []claim{claimOf(size, "standard")}
	return o
}

func (o *observation) vclusterValues() tree { return o.releases[nameVCluster].Spec.ForProvider.Values }

func TestAnEditOfTheVolumeNeverReachesHelm(t *testing.T) {
	for name, c := range map[string]struct {
		installed      tree
		has, edited    string
		stage, message string
	}{
		"Unchanged":     {volumeValues(t, `{"size": "2048Mi"}`), "2Gi", `{"size": "2048Mi"}`, stageReady, "joined"},
		"Larger":        {volumeValues(t, `{"size": "2Gi"}`), "2Gi", `{"size": "3Gi"}`, stageVCluster, "data-shop-0 to grow from 2Gi to 3Gi"},
		"FromDefault":   {nil, "5Gi", `{"size": "6Gi"}`, stageVCluster, "to grow from 5Gi to 6Gi"},
		"SizeRemoved":   {volumeValues(t, `{"size": "2Gi"}`), "2Gi", `{}`, stageReady, "joined"},
		"ItsClassNamed": {nil, "5Gi", `{"storageClass": "standard"}`, stageReady, "joined"},
		"AnotherClass":  {nil, "5Gi", `{"storageClass": "fast"}`, stageVCluster, `has the StorageClass "standard", which cannot change`},
	} {
		t.Run(name, func(t *testing.T) {
			o := runningWithVolume(t, c.installed, c.has)
			o.env.Spec.Values = volumeValues(t, c.edited)
			resources, s := o.mustCompose(t)
			if !resources[nameVCluster].ready {
				t.Errorf("the Release changed from %v to %v", o.vclusterValues(), resources[nameVCluster].Spec)
			}
			if s.Stage != c.stage || !strings.Contains(s.Message, c.message) {
				t.Errorf("got %+v, want %s: %s", s.progress, c.stage, c.message)
			}
		})
	}
}

func TestAReleaseThatAVolumeEditBrokeIsFixed(t *testing.T) {
	o := runningWithVolume(t, volumeValues(t, `{"size": "3Gi", "storageClass": "fast"}`), "2Gi")
	o.apply(t)
	if size, class := volumeSetting(o.vclusterValues(), "size"), volumeSetting(o.vclusterValues(), "storageClass"); size != "2Gi" || class != "" {
		t.Errorf("the Release has the size %q and the class %q, which the StatefulSet does not", size, class)
	}
}

func TestAClaimIsRetainedFromTheNextRestart(t *testing.T) {
	o := runningWithVolume(t, nil, "5Gi")
	expect := func(want string) {
		t.Helper()
		if o.apply(t); volumeSetting(o.vclusterValues(), "retentionPolicy") != want {
			t.Fatalf("got %v, want the retentionPolicy %s", o.vclusterValues(), want)
		}
	}
	o.input.VCluster.Values = volumeValues(t, `{"retentionPolicy": "Delete"}`)
	earlier := o.releases[nameVCluster]
	earlier.Spec.ForProvider.Values = merged(o.vclusterValues(), o.input.VCluster.Values)
	o.releases[nameVCluster] = earlier
	expect("Delete")

	o.env.Spec.Values = nested("json", "logging", "encoding")
	expect("Retain")
	o.deploy(nameVCluster)
	expect("Retain")
}

func TestADeletedControlPlaneIsRecreated(t *testing.T) {
	o := runningWithVolume(t, nil, "5Gi")
	for range 2 {
		before := digest(o.vclusterValues())
		o.controlPlane = controlPlane{}
		o.apply(t)
		restoring := digest(o.vclusterValues())
		if s := o.env.Status; restoring == before || s.Stage != stageVCluster || !strings.Contains(s.Message, "was deleted") {
			t.Fatalf("got %+v, and the values %v", s.progress, o.vclusterValues())
		}
		o.apply(t)
		o.deploy(nameVCluster)
		o.apply(t)
		if digest(o.vclusterValues()) != restoring || o.env.Status.Stage != stageReady {
			t.Fatalf("want one upgrade and then Ready, got %+v and the values %v", o.env.Status.progress, o.vclusterValues())
		}
	}
}
