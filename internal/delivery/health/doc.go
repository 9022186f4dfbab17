// Package health decides whether a live object is ready, may still become ready, or cannot recover. It starts from
// kstatus, and looks at the object's pods for the cause.
//
// It never writes. For an object that is not ready it may read pods, logs, Events, ReplicaSets, ResourceQuotas and
// StorageClasses, and the Secrets whose values it must mask in a quoted log.
package health
