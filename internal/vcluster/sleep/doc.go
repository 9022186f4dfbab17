// Package sleep decides when a vCluster sleeps. [Want] says what its schedule and the latest request ask
// for, and [Next] takes it through the phases. Both are pure, and internal/controller/environment acts on them.
//
// [Request] and [Await] are for commands. They read a vCluster's objects on the hub, and write only the
// request on its VClusterEnvironment.
package sleep
