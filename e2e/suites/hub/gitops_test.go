package hub

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"github.com/oam-dev/kubevela/pkg/oam"
	lua "github.com/yuin/gopher-lua"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// This file runs the health checks of examples/pipelines as Flux and Argo CD do.

// The results, in Argo CD's words.
const (
	argoHealthy     = "Healthy"
	argoProgressing = "Progressing"
	argoDegraded    = "Degraded"
)

func (f fixture) readRepository(file string) []byte {
	f.Helper()
	text, err := os.ReadFile(filepath.Join(f.User.Root, file))
	f.Must(err)
	return text
}

// fluxCheck returns Flux's verdict on an object: that of the first expression that holds.
func (f fixture) fluxCheck() func(object map[string]any) (string, error) {
	f.Helper()
	var kustomization struct {
		Spec struct {
			HealthCheckExprs []map[string]string `json:"healthCheckExprs"`
		} `json:"spec"`
	}
	f.Must(yaml.Unmarshal(f.readRepository("examples/pipelines/flux.yaml"), &kustomization))
	expressions := kustomization.Spec.HealthCheckExprs[0]
	if expressions["apiVersion"] != v1beta1.SchemeGroupVersion.String() || expressions["kind"] != v1beta1.ApplicationKind {
		f.Fatalf("the expressions are for another kind: %v", expressions)
	}
	env, err := cel.NewEnv(cel.OptionalTypes())
	f.Must(err)
	var programs []cel.Program
	for _, name := range []string{"inProgress", "failed", "current"} {
		parsed, issues := env.Parse(expressions[name])
		f.Must(issues.Err())
		program, err := env.Program(parsed, cel.EvalOptions(cel.OptOptimize))
		f.Must(err)
		programs = append(programs, program)
	}
	return func(object map[string]any) (string, error) {
		for i, verdict := range []string{argoProgressing, argoDegraded, argoHealthy} {
			holds, _, err := programs[i].Eval(object)
			if err != nil && object["status"] == nil {
				break // A CEL expression cannot test whether a top-level variable exists.
			} else if err != nil {
				return "", err
			} else if holds.Value().(bool) {
				return verdict, nil
			}
		}
		return argoProgressing, nil
	}
}

// argoCheck returns Argo CD's verdict on an object. Unless told otherwise, Argo CD gives a script no string library.
func (f fixture) argoCheck() func(object map[string]any) (status, message string, err error) {
	f.Helper()
	var patch struct {
		Data map[string]string `json:"data"`
	}
	f.Must(yaml.UnmarshalStrict(f.readRepository("examples/pipelines/argocd.yaml"), &patch))
	script := patch.Data["resource.customizations.health."+v1beta1.Group+"_"+v1beta1.ApplicationKind]
	return func(object map[string]any) (string, string, error) {
		state := lua.NewState(lua.Options{SkipOpenLibs: true})
		defer state.Close()
		state.Push(state.NewFunction(lua.OpenBase))
		state.Call(0, 0)
		state.SetGlobal("obj", toLua(state, object))
		if err := state.DoString(script); err != nil {
			return "", "", err
		}
		health, returned := state.Get(-1).(*lua.LTable)
		if !returned {
			return "", "", errors.New("the script returned no table")
		}
		return health.RawGetString("status").String(), health.RawGetString("message").String(), nil
	}
}

func toLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch v := value.(type) {
	case string:
		return lua.LString(v)
	case bool:
		return lua.LBool(v)
	case int64:
		return lua.LNumber(v)
	case []any:
		for _, item := range v {
			table.Append(toLua(state, item))
		}
	case map[string]any:
		for key, item := range v {
			table.RawSetString(key, toLua(state, item))
		}
	default:
		return lua.LNil
	}
	return table
}

// A healthWatch evaluates both health checks on every state of the fixture's Application.
type healthWatch struct {
	fixture
	mutex  sync.Mutex
	states []evaluatedState
	// last is the state that await last ended with.
	last evaluatedState
}

type evaluatedState struct {
	app             *unstructured.Unstructured
	health, message string
	err             error
}

func (f fixture) watchHealth() *healthWatch {
	f.Helper()
	flux, argo := f.fluxCheck(), f.argoCheck()
	var apps unstructured.UnstructuredList
	apps.SetGroupVersionKind(v1beta1.SchemeGroupVersion.WithKind(v1beta1.ApplicationKind + "List"))
	// With no version, the server may end the watch while its cache of a quiet kind seems to be behind.
	events, err := f.User.Hub.Watch(f.Context(), &apps, client.InNamespace(user.Namespace), client.MatchingFields{metav1.ObjectNameField: f.name},
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}})
	f.Must(err)
	w := &healthWatch{fixture: f}
	go func() {
		for event := range events.ResultChan() {
			app, isApp := event.Object.(*unstructured.Unstructured)
			if !isApp {
				log.Printf("the watch of Application %s has ended: %v", f.name, event.Object)
				continue
			}
			s := evaluatedState{app: app}
			s.health, s.message, s.err = argo(app.Object)
			if health, err := flux(app.Object); health != s.health {
				s.err = errors.Join(s.err, err, fmt.Errorf("it is %q to Flux and %q to Argo CD", health, s.health))
			}
			w.mutex.Lock()
			w.states = append(w.states, s)
			w.mutex.Unlock()
		}
	}()
	return w
}

// await waits until the Application's current spec has the given health. It expects both checks to have agreed on
// every state since the last call. Every state since the last edit must have had that health, or have been in
// progress.
func (w *healthWatch) await(want string, fragments ...string) {
	w.Helper()
	now, err := w.User.Application(w.Context(), w.name)
	w.Must(err)
	isNow := func(s evaluatedState) bool {
		return s.app.GetGeneration() == now.Generation && s.app.GetAnnotations()[oam.AnnotationPublishVersion] == now.Annotations[oam.AnnotationPublishVersion]
	}
	var seen []evaluatedState
	w.Eventually(func() error {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		seen, w.states = append(seen, w.states...), nil
		if len(seen) == 0 {
			return errors.New("the Application has not changed")
		}
		last := seen[len(seen)-1]
		if !isNow(last) || last.health != want {
			return fmt.Errorf("it is %s (%s, %s), want %s: %v", last.health, last.message, fmt.Sprint(last.err), want, last.app.Object["status"])
		}
		return suite.Contains(last.message, fragments...)
	})
	edited := w.last.app == nil || !isNow(w.last)
	for _, s := range seen {
		if s.err != nil || edited && isNow(s) && s.health != want && s.health != argoProgressing {
			w.Errorf("on the way to %s it was %s (%v): %v", want, s.health, s.err, s.app.Object["status"])
		}
	}
	w.last = seen[len(seen)-1]
}
