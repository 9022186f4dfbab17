package providers

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	xpv1 "github.com/crossplane/crossplane-runtime/apis/common/v1"
	providertypes "github.com/kubevela/workflow/pkg/providers/types"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// RegisterParams are the parameters of Register.
type RegisterParams struct {
	// Clusters are VClusterEnvironments and ClusterRegistrations.
	Clusters []Reference `json:"clusters"`
	// Timeout is a Go duration, counted from the start of the step Step in the Application that applied
	// the clusters. If it is empty, there is no timeout.
	Timeout string `json:"timeout,omitempty"`
	Step    string `json:"step,omitempty"`
}

// Register is done when all the clusters are joined and usable. Until then, its message shows the stage of each cluster.
func (p *Provider) Register(ctx context.Context, params *providertypes.Params[RegisterParams]) (*providertypes.Returns[Verdict], error) {
	timeout, err := time.ParseDuration(cmp.Or(params.Params.Timeout, "0s"))
	if err != nil {
		return returnVerdict(Verdict{Failed: true, Message: fmt.Sprintf("timeout %q is not a duration such as 15m", params.Params.Timeout)})
	}
	if len(params.Params.Clusters) == 0 {
		return returnVerdict(Verdict{Failed: true, Message: "no cluster to join; name at least one"})
	}
	var clusters []client.Object
	for _, ref := range params.Params.Clusters {
		var cluster client.Object
		switch ref.Kind {
		case v1alpha1.KindVClusterEnvironment:
			cluster = &v1alpha1.VClusterEnvironment{}
		case v1alpha1.KindClusterRegistration:
			cluster = &v1alpha1.ClusterRegistration{}
		default:
			return returnVerdict(Verdict{Failed: true, Message: fmt.Sprintf("%s is a %s; name a vcluster component, a VClusterEnvironment or a ClusterRegistration", ref.Name, ref.Kind)})
		}
		if err := p.get(ctx, ref, cluster); err != nil {
			return nil, err
		}
		clusters = append(clusters, cluster)
	}

	verdict := joinVerdict(clusters)
	if verdict.isFinal() || timeout == 0 {
		return returnVerdict(verdict)
	}
	waited, err := p.stepAge(ctx, clusters[0], params.Params.Step)
	if err != nil {
		return nil, err
	}
	if waited >= timeout {
		verdict.Failed, verdict.Message = true, fmt.Sprintf("not usable within the timeout of %s: %s; to wait again, run vela workflow restart on the Application", timeout, verdict.Message)
	}
	return returnVerdict(verdict)
}

// stepAge returns the time since a step started, in the Application that applied an object.
func (p *Provider) stepAge(ctx context.Context, applied client.Object, step string) (time.Duration, error) {
	for _, owner := range kubevela.AppliedBy(ctx, applied) {
		var app v1beta1.Application
		if err := p.hub.Get(ctx, owner.NamespacedName, &app); err != nil {
			return 0, err
		}
		if began := kubevela.CurrentStepStatuses(&app)[step].FirstExecuteTime; !began.IsZero() {
			return p.now().Sub(began.Time), nil
		}
	}
	return 0, nil
}

func joinVerdict(clusters []client.Object) Verdict {
	all := Verdict{Done: true}
	var lines []string
	for _, cluster := range clusters {
		var one Verdict
		switch c := cluster.(type) {
		case *v1alpha1.VClusterEnvironment:
			one = environmentVerdict(c)
		case *v1alpha1.ClusterRegistration:
			one = registrationVerdict(c)
		}
		all.Done, all.Failed = all.Done && one.Done, all.Failed || one.Failed
		lines = append(lines, cluster.GetName()+": "+one.Message)
	}
	all.Done, all.Message = all.Done && !all.Failed, strings.Join(lines, "; ")
	return all
}

func environmentVerdict(env *v1alpha1.VClusterEnvironment) Verdict {
	status := env.Status
	synced := meta.FindStatusCondition(status.Conditions, string(xpv1.TypeSynced))
	switch message, refused := env.Refusal(); {
	case env.DeletionTimestamp != nil:
		return Verdict{Message: atStage("Deleting", status.Message)}
	case refused:
		return Verdict{Failed: true, Message: atStage("Refused", message)}
	case synced != nil && synced.Status == metav1.ConditionFalse:
		return Verdict{Message: atStage("Composing", synced.Message)}
	case status.ObservedGeneration != env.Generation:
		return Verdict{Message: atStage(cmp.Or(status.Stage, "Composing"), "waiting for Crossplane")}
	}
	return Verdict{Done: env.Settled(), Failed: status.Failed, Message: atStage(status.Stage, status.Message)}
}

func registrationVerdict(r *v1alpha1.ClusterRegistration) Verdict {
	at := r.Status.AtProvider
	switch synced := r.GetCondition(xpv1.TypeSynced); {
	case r.DeletionTimestamp != nil:
		return Verdict{Message: atStage("Deleting", at.Message)}
	case synced.Status == corev1.ConditionFalse:
		return Verdict{Message: atStage(string(cmp.Or(at.Stage, v1alpha1.StageCredentials)), synced.Message)}
	case r.Status.ObservedGeneration != r.Generation:
		return Verdict{Message: atStage(string(v1alpha1.StageCredentials), "waiting for the controller")}
	}
	return Verdict{Done: r.GetCondition(xpv1.TypeReady).Status == corev1.ConditionTrue, Failed: at.Failed, Message: atStage(string(at.Stage), at.Message)}
}

func atStage(stage, message string) string {
	if message == "" {
		return stage
	}
	return fmt.Sprintf("%s (%s)", stage, message)
}
