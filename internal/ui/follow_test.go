package ui

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/gorilla/websocket"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/details"
	"github.com/flotilla-oam/flotilla/internal/view/live"
	"github.com/flotilla-oam/flotilla/internal/view/viewtest"
	"github.com/flotilla-oam/flotilla/internal/view/workloads"
)

func logsOf(lines ...string) details.Logs {
	return details.Logs{Logs: []workloads.LogTail{{Pod: "web-1", Container: "web", Lines: lines}}}
}

func TestAPageFollowsTheHub(t *testing.T) {
	f := &fake{snapshot: &live.Snapshot{}, user: "operator"}
	tab := serve(t, f).open(shopPath)
	expect(t, tab.await(">operator<"), `data-page="loading"`)

	f.set(snapshotOf(awaitingProd()))
	expect(t, tab.await(`data-page="rollout"`), `id="action-approve"`, "!hub-lost")

	lost := snapshotOf(awaitingProd())
	lost.Lost = &live.Outage{Since: time.Now(), Message: "the connection was refused"}
	f.set(lost)
	expect(t, tab.await("hub-lost"), "the connection was refused", "shop-v2", `data-action="approve" data-set="prod" disabled`, `!id="action-pause"`)

	f.set(snapshotOf(view.Records{}))
	expect(t, tab.await(`data-page="error"`), "It may have been deleted", "!hub-lost")
}

func TestAPageIsSentOnlyIfItHasChanged(t *testing.T) {
	f := &fake{snapshot: snapshotOf(awaitingProd()), user: "operator"}
	tab := serve(t, f).open("/")
	tab.await(">operator<")
	// The channel holds one signal, so the third is sent only after the page has been rendered for the first.
	for range 3 {
		f.subscribers[0] <- struct{}{}
	}
	f.set(snapshotOf(view.Records{}))
	expect(t, tab.await(""), "There are no Applications yet")
}

func TestASlowPartDelaysNothing(t *testing.T) {
	started, ended := make(chan struct{}), make(chan struct{})
	f := &fake{snapshot: snapshotOf(awaitingProd()), logs: func(ctx context.Context, _ string) details.Logs {
		close(started)
		<-ctx.Done()
		close(ended)
		return details.Logs{}
	}}
	s := serve(t, f)
	expect(t, s.get(shopPath).body, "Reading the logs", "Waves")
	tab := s.open(shopPath)
	<-started

	records := awaitingProd()
	records.Rollouts[0].Status.Clusters[1].Message = "a later message"
	f.set(snapshotOf(records))
	expect(t, tab.await("a later message"), "Reading the logs")

	_ = tab.Close()
	select {
	case <-ended:
	case <-time.After(patience):
		t.Error("the logs are still being read for a tab that has closed")
	}
}

func TestLogsAreReadAgainOnRequestAndAreNeverAnotherClusters(t *testing.T) {
	var reads atomic.Int32
	f := &fake{snapshot: snapshotOf(awaitingProd()), logs: func(_ context.Context, cluster string) details.Logs {
		return logsOf(fmt.Sprintf("read %d of %s", reads.Add(1), cluster))
	}}
	tab := serve(t, f).open(shopPath)
	tab.await("read 1 of prod-1")
	if err := tab.WriteMessage(websocket.TextMessage, []byte("reload")); err != nil {
		t.Fatal(err)
	}
	expect(t, tab.await("Reading…"), "read 1 of prod-1")
	tab.await("read 2 of prod-1")

	records := awaitingProd()
	records.Rollouts[0].Status.Clusters[0] = viewtest.Cluster("staging-1", "staging", v1alpha1.ReasonCheckFailed, "the check failed")
	f.set(snapshotOf(records))
	expect(t, tab.await(`id="cluster-title">staging-1`), "!of prod-1")
	tab.await("read 3 of staging-1")
}

func TestALogWithAnyBytesCanBeSent(t *testing.T) {
	f := &fake{snapshot: snapshotOf(awaitingProd()), logs: func(context.Context, string) details.Logs { return logsOf("\x1b[1;31mbroken\x1b[0m \xff\xfe") }}
	if page := serve(t, f).open(shopPath).await("broken \uFFFD"); !utf8.ValidString(page) || strings.Contains(page, "\x1b") {
		t.Errorf("the page is not plain UTF-8:\n%q", page)
	}
}

func TestStoppingClosesTheWebSockets(t *testing.T) {
	s := serve(t, &fake{snapshot: snapshotOf(awaitingProd()), user: "operator"})
	tab := s.open("/")
	tab.await(">operator<")
	s.stop()
	if _, _, err := tab.ReadMessage(); !websocket.IsCloseError(err, websocket.CloseAbnormalClosure) {
		t.Errorf("got %v, want a closed connection", err)
	}
}
