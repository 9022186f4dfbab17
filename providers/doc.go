// Package providers is Flotilla's KubeVela workflow provider. Its functions tell a step whether the
// clusters or the rollout that the step created are ready.
//
// Controllers do the work, so a call changes nothing and may safely be lost. A call identifies objects by
// name and UID, and returns only what is in their status, which anyone who knows the UID could already
// read.
//
// The package also has the waker, a controller that writes only the status of Applications.
package providers
