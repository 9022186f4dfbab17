// Package migration takes over from Flotilla 0.3.0, which deployed to each cluster through a child Application. No
// object is replaced, and no pod restarts.
//
// For each child it records an inventory, pauses the child, makes the parent the owner of the live objects, removes
// them from the child's ResourceTrackers, and deletes the child. A child with components that only KubeVela can
// render becomes the delegated Application instead. Until that is done, delivery only reads the cluster.
//
// On the hub it writes inventories, children, their trackers and markers, and the finalizers of rollouts. On deployed
// objects it changes only labels, the list of sharers, and the ttlSecondsAfterFinished of delegated Jobs.
package migration
