package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/crossplane/function-sdk-go/response"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"
)

// conditionAccepted is false while the spec is invalid. Its message lists the problems.
const conditionAccepted = "Accepted"

// Function composes VClusterEnvironments.
type Function struct {
	fnv1.UnimplementedFunctionRunnerServiceServer
	schemas schemas
}

// RunFunction reads the request, calls compose and writes the response.
func (f *Function) RunFunction(_ context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	rsp := response.To(req, response.DefaultTTL)
	if err := f.run(req, rsp); err != nil {
		response.Fatal(rsp, err) // After a fatal result, Crossplane changes nothing.
	}
	return rsp, nil
}

func (f *Function) run(req *fnv1.RunFunctionRequest, rsp *fnv1.RunFunctionResponse) error {
	o, err := observe(req)
	if err != nil {
		return fmt.Errorf("cannot read the request: %w", err)
	}
	if err := o.input.validate(); err != nil {
		return err
	}
	o.now, rsp.Requirements = time.Now(), requirements(o, req.GetRequiredResources())
	if _, supplied := req.GetRequiredResources()[kindAddOn]; !supplied {
		// Crossplane will call again with the required objects. Until then, ask for no change.
		rsp.Desired = req.GetObserved()
		return nil
	}

	resources, s, err := compose(o, f.schemas)
	if err != nil {
		response.ConditionFalse(rsp, conditionAccepted, "InvalidSpec").WithMessage(strings.ReplaceAll(err.Error(), "\n", "; "))
		return err
	}
	response.ConditionTrue(rsp, conditionAccepted, "ValidSpec")
	rsp.Meta.Ttl = durationpb.New(o.responseTTL(s.progress))
	rsp.Desired = &fnv1.State{Resources: map[string]*fnv1.Resource{}}
	if rsp.Desired.Composite, err = resourceOf(map[string]status{"status": s}, s.Stage == stageReady || isDormant(s.Stage)); err != nil {
		return err
	}
	for name, d := range resources {
		if rsp.Desired.Resources[name], err = resourceOf(d.manifest, d.ready); err != nil {
			return err
		}
	}
	return nil
}

func resourceOf(object any, ready bool) (*fnv1.Resource, error) {
	r := &fnv1.Resource{Resource: &structpb.Struct{}, Ready: fnv1.Ready_READY_FALSE}
	if ready {
		r.Ready = fnv1.Ready_READY_TRUE
	}
	return r, convert(object, r.Resource)
}
