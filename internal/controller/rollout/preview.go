package rollout

import (
	"context"
	"encoding/json"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery/diff"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

const (
	// previewTimeout limits planning, and separately reading a cluster. Together they fit in the time that
	// the CLI waits for an answer.
	previewTimeout = 25 * time.Second
	maxDifferences = 512 << 10
	maxNote        = 1024
)

// startDryRun answers a dry-run request in the background, because it may have to wait for a cluster.
func (r *Reconciler) startDryRun(ctx context.Context, app *v1beta1.Application, state *appState, access access, in rollout.Input, request *v1alpha1.RolloutRequest) {
	forecast := rollout.DryRun(in, rollout.Request{UID: request.UID, RolloutRequestSpec: request.Spec})
	tryAgain := func() { time.AfterFunc(retrySoon, func() { r.workers.notify(client.ObjectKeyFromObject(app)) }) }
	switch {
	case forecast.Answer.Answer == "":
		return
	case forecast.Waiting != "" && time.Since(request.CreationTimestamp.Time) < previewTimeout:
		tryAgain()
		return
	case forecast.Waiting != "":
		forecast.Notes = append(forecast.Notes, rollout.Truncate("some differences are not known: "+forecast.Waiting, maxNote))
	}
	// A chart may put what it reads from a Secret in an object of any kind.
	secrets := state.plans.masker()
	r.workers.dryRuns.Store(request.UID, true)
	go func() {
		defer r.workers.dryRuns.Delete(request.UID)
		request.Status = forecast.Answer
		if request.Status.Answer == v1alpha1.AnswerAccepted {
			report, err := r.differences(ctx, app, access, request.Spec.Cluster, forecast, in.Record.Key)
			report.Mask(secrets.Mask)
			request.Status.Preview = previewOf(report, forecast.Notes, err)
		}
		if err := r.hub.Status().Update(ctx, request); client.IgnoreNotFound(err) != nil {
			ctrl.LoggerFrom(ctx).V(1).Info("Cannot answer a dry run, and will try again", "request", request.Name, "error", err.Error())
			tryAgain()
		}
	}()
}

func (r *Reconciler) isDryRunning(request rollout.Request) bool {
	_, running := r.workers.dryRuns.Load(request.UID)
	return running
}

// differences compares a forecast with the live objects of the named cluster, or with the inventories if no
// cluster is named.
func (r *Reconciler) differences(ctx context.Context, app *v1beta1.Application, access access, cluster string, forecast rollout.Forecast, key []byte) (diff.Report, error) {
	if cluster == "" {
		return diff.Forecast(forecast.Changes, key)
	}
	if access.denied != nil {
		return diff.Report{}, access.denied
	}
	ctx, cancel := context.WithTimeout(ctx, previewTimeout)
	defer cancel()
	return diff.Live{Hub: r.gateway, Application: app, Identity: access.Identity}.Forecast(ctx, cluster, forecast.Changes[cluster], key)
}

// previewOf returns the preview for a report. An error becomes a note, because it must not prevent a rollback.
func previewOf(report diff.Report, notes []string, err error) *v1alpha1.Preview {
	preview := &v1alpha1.Preview{Notes: notes}
	if err == nil {
		if leftOut := report.Shorten(maxDifferences); leftOut != "" {
			preview.Notes = append(preview.Notes, "the differences are too large to show in full, so "+leftOut)
		}
		preview.Differences = &runtime.RawExtension{}
		preview.Differences.Raw, err = json.Marshal(report)
	}
	if err != nil {
		preview.Differences, preview.Notes = nil, append(preview.Notes, rollout.Truncate("the differences are not known: "+err.Error(), maxNote))
	}
	return preview
}
