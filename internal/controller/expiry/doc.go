// Package expiry deletes an Application when its expiry policy is due, and warns of that beforehand.
//
// It remembers nothing: the time follows from the Application's spec and its creation. It only asks for the deletion,
// as the Application's identity. The guards, the finalizers and their order are those of any other deletion.
//
// It also writes the Application's condition Expiring and its Events, leaves a tombstone for notifications, and deletes
// a leftover PolicyMarker.
package expiry
