package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestThePullSecretIsCopiedAndOutlivesItsSource(t *testing.T) {
	o := newObservation()
	o.input.PullSecret = &reference{"crossplane-system", "flotilla-pull"}
	o.apply(t)
	if _, s := o.mustCompose(t); !strings.Contains(s.Message, "waiting for the Secret crossplane-system/flotilla-pull") {
		t.Errorf("with no source, the message is %q", s.Message)
	}

	if o.namespace.Labels[labelHasPullSecret] != "true" {
		t.Errorf("the namespace has the labels %v", o.namespace.Labels)
	}

	login := func(text string) map[string]secret {
		return map[string]secret{namePullSecret: {"kubernetes.io/dockerconfigjson", map[string][]byte{".dockerconfigjson": []byte(text)}}}
	}
	o.copiedSecrets = login("old")
	for want, source := range map[string]map[string]secret{"new": login("new"), "old": nil} {
		o.sourceSecrets = source
		resources, _ := o.mustCompose(t)
		if got := resources[namePullSecret]; string(got.Data[".dockerconfigjson"]) != want || got.Metadata.Namespace != "vcluster-shop" {
			t.Errorf("the copy is %+v, want %q", got, want)
		}
	}
}

func TestKnativeGetsThePullSecretBesideTheUsersSecrets(t *testing.T) {
	o, pull := newObservation(), reference{"crossplane-system", "flotilla-pull"}
	o.input.PullSecret, o.env.Spec.Secrets = &pull, []copiedSecret{{reference: pull}}
	knative := []addOn{{Name: addOnKnative, Namespace: "serving"}}
	got, err := o.secretsInside(knative, nil)
	if diff := cmp.Diff([]copiedSecret{{pull, []string{"crossplane-system", "serving"}}}, got, cmp.AllowUnexported(copiedSecret{})); diff != "" || err != nil {
		t.Errorf("%v; -want +got:\n%s", err, diff)
	}

	o.env.Spec.Secrets = nil
	for i := range maxCopiedSecrets {
		o.env.Spec.Secrets = append(o.env.Spec.Secrets, copiedSecret{reference: reference{"team", fmt.Sprint(i)}})
	}
	if _, err := o.secretsInside(knative, nil); err == nil || !strings.Contains(err.Error(), "list 1 fewer") {
		t.Errorf("past the limit, got %v", err)
	}
}
