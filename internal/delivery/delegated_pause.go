package delivery

import (
	"context"

	"github.com/kubevela/pkg/controller/reconciler"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
)

// pauseDelegated stops KubeVela from writing to a paused cluster. The next putDelegated ends the pause.
func (p *syncPass) pauseDelegated(ctx context.Context) {
	d, err := p.delegated, p.delegated.err
	switch {
	case err != nil || d.live == nil || reconciler.IsPaused(d.live):
	case d.live.Status.Phase == common.ApplicationRendering:
		// KubeVela would not notice the end of a pause that began during rendering.
		err = waitFor("waiting for KubeVela to render it")
	default:
		next := d.live.DeepCopy()
		reconciler.SetPause(next, true)
		err = d.update(ctx, next)
	}
	if err != nil {
		p.Unfinished, p.Observation.PauseProblem = true, "Application "+p.delegate().String()+": "+statusMessage(err)
	}
}
