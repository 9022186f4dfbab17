package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/crossplane/function-sdk-go/response"
	"google.golang.org/protobuf/types/known/structpb"
)

// refusedTTL is how soon Crossplane asks again after a refusal. It watches only
// what was composed, which is then nothing.
const refusedTTL = 5 * time.Second

// Function composes VClusterEnvironments.
type Function struct {
	fnv1.UnimplementedFunctionRunnerServiceServer
}

// RunFunction reads the request, calls compose and writes the response.
func (*Function) RunFunction(_ context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	rsp := response.To(req, response.DefaultTTL)
	if err := run(req, rsp); err != nil {
		response.Fatal(rsp, err) // Crossplane then changes nothing.
	}
	return rsp, nil
}

func run(req *fnv1.RunFunctionRequest, rsp *fnv1.RunFunctionResponse) error {
	w, err := observe(req)
	if err != nil {
		return fmt.Errorf("cannot read the request: %w", err)
	}
	// Crossplane calls again with these before it acts on an answer.
	rsp.Requirements = &fnv1.Requirements{Resources: map[string]*fnv1.ResourceSelector{}}
	for _, m := range []manifest{namespace(w.env), registration(w.env, nil)} {
		rsp.Requirements.Resources[m.Kind] = &fnv1.ResourceSelector{
			ApiVersion: m.APIVersion, Kind: m.Kind, Match: &fnv1.ResourceSelector_MatchName{MatchName: m.Metadata.Name},
		}
	}

	resources, s := compose(w)
	if len(resources) == 0 {
		rsp.Meta = response.To(req, refusedTTL).GetMeta()
	}
	rsp.Desired = &fnv1.State{Resources: map[string]*fnv1.Resource{}}
	if rsp.Desired.Composite, err = resourceOf(map[string]status{"status": s}, s.Stage == stageReady); err != nil {
		return err
	}
	for name, d := range resources {
		if rsp.Desired.Resources[name], err = resourceOf(d.manifest, d.ready); err != nil {
			return err
		}
	}
	return nil
}

func observe(req *fnv1.RunFunctionRequest) (world, error) {
	w := world{composed: map[string]observed{}, rivals: map[string]observed{}}
	errs := []error{convert(req.GetInput().AsMap(), &w.input), convert(req.GetObserved().GetComposite().GetResource().AsMap(), &w.env)}
	read := func(into map[string]observed, name string, r *fnv1.Resource) {
		var o observed
		errs = append(errs, convert(r.GetResource().AsMap(), &o))
		into[name] = o
	}
	for name, r := range req.GetObserved().GetResources() {
		read(w.composed, name, r)
	}
	for kind, found := range req.GetRequiredResources() {
		for _, r := range found.GetItems() {
			read(w.rivals, kind, r)
		}
	}
	if w.input.VCluster.Name == "" {
		errs = append(errs, errors.New("the Composition's input names no vcluster chart"))
	}
	return w, errors.Join(errs...)
}

func resourceOf(object any, ready bool) (*fnv1.Resource, error) {
	r := &fnv1.Resource{Resource: &structpb.Struct{}, Ready: fnv1.Ready_READY_FALSE}
	if ready {
		r.Ready = fnv1.Ready_READY_TRUE
	}
	return r, convert(object, r.Resource)
}
