// Package delivery makes one cluster match its ClusterInventory. It applies objects, checks their health, repairs
// drift, and removes the objects that the Application has dropped. It also encodes a plan into the content that an
// inventory stores. During traffic steps it routes the requests to Knative Services, as package traffic decides.
//
// It reads and writes objects on that cluster and on the hub, as the Application's identity, and only as far as a
// rollout.Order allows. For delegated components it also writes a plain KubeVela Application and its
// ResourceTrackers. It never writes an inventory: it returns receipts for the controller to store.
package delivery
