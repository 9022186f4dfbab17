package rollout

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// storedRecord has every key of this package's types that a ledger may contain. Ledgers
// outlive the release that wrote them, so keys may be added here, but never renamed.
const storedRecord = `{
	"parent": "uid", "key": "a2V5", "pausedBy": "ada", "lost": true,
	"pausedClusters": {"a": {"by": "ada", "since": "2026-01-01T12:00:00Z"}},
	"touched": {"a": ["web"]}, "unproven": {"a": ["web"]}, "plannedOtherwise": {"b": "inputs"},
	"checked": {"ship": {"b": "digest"}}, "usesTrafficSteps": true, "holding": {"b": ["ns/web"]}, "deletedAt": "2026-01-01T12:00:00Z",
	"lastSeen": {"b": {"ns/web": {"unhealthy": true, "split": true, "servesNew": true}}},
	"answers": {"request": {"answer": "Accepted"}},
	"history": [{"revision": "shop-v2", "outcome": "Failed", "startedAt": "2026-01-01T12:00:00Z"}],
	"milestones": [{"event": "Failed", "time": "2026-01-01T12:00:00.000001Z", "revision": "shop-v2"}],
	"kept": [{
		"id": "shop-v1/hash", "steps": ["ship"], "sets": {"prod": {}}, "givenUp": true, "restored": true,
		"copy": {"components": [], "clusters": {"a": {"inputs": "inputs", "components": [0]}}}
	}],
	"run": {
		"revision": "shop-v2/hash", "sets": {"prod": {}}, "approved": ["prod"], "completed": true, "promoted": true, "bypassed": true,
		"refused": {"ship": {"a": "denied"}}, "retries": 1, "retried": {"a": 1}, "revive": ["id"],
		"prune": ["c"], "pruning": ["c"], "touched": {"a": ["web"]},
		"baseline": {"a": {"content": "v1", "phase": "passed"}},
		"rollback": {"why": "a failed", "culprits": {"a": "crash loop"}, "requested": true},
		"reached": {"failed": "1"},
		"steps": {"ship": {
			"startedAt": "2026-01-01T12:00:00Z", "completedAt": "2026-01-01T12:01:00Z",
			"due": "2026-01-01T12:02:00Z", "heldSince": "2026-01-01T12:03:00Z", "halt": "failures",
			"turns": {"a": {
				"content": "v2", "phase": "failed", "inputs": "inputs",
				"broken": true, "missed": true, "excused": true, "paused": true,
				"startedAt": "2026-01-01T12:00:00Z", "due": "2026-01-01T12:01:00Z",
				"healthySince": "2026-01-01T12:02:00Z", "jobRunningSince": "2026-01-01T12:03:00Z",
				"checks": "digest", "stage": {
					"percent": 10, "orderedAt": "2026-01-01T12:00:00Z", "interval": 1000, "unsplit": true, "failedCheck": "home",
					"promotedAt": "2026-01-01T12:01:00Z", "checksSince": "2026-01-01T12:02:00Z", "watchedSince": "2026-01-01T12:03:00Z",
					"results": {"home": {
						"passes": 1, "failures": 1, "verdict": "fail", "value": "status 500", "message": "why",
						"judgedAt": "2026-01-01T12:04:00Z", "measuredAt": "2026-01-01T12:05:00Z"
					}}
				}
			}}
		}},
		"restart": {
			"request": "uid", "user": "ada", "at": "2026-01-01T12:00:00Z", "component": "web", "cluster": "a",
			"outcome": "Failed", "steps": {"ship": {"halt": "timeout"}}, "approved": ["prod"],
			"retried": {"ship/a": "2026-01-01T12:01:00Z"}
		}
	}
}`

func TestAStoredRecordKeepsEveryKey(t *testing.T) {
	decode := func(data []byte, into any) {
		t.Helper()
		if err := json.Unmarshal(data, into); err != nil {
			t.Fatal(err)
		}
	}
	var record Record
	decode([]byte(storedRecord), &record)
	written, err := json.Marshal(record)
	if err != nil {
		t.Fatal(err)
	}
	var want, got any
	decode([]byte(storedRecord), &want)
	decode(written, &got)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-stored +written again:\n%s", diff)
	}
}
