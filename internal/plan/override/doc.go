// Package override applies clusterset-override policies to what one cluster gets.
//
// Parse reads a policy, and For collects the entries that match a cluster. Overrides.Vary applies componentOverrides to
// a component before it is rendered. Overrides.Apply applies manifestOverrides to the rendered objects, and then updates
// the references to any object that was renamed or moved.
//
// The package reads no clock, file or API, and gets CRDs only from the catalog that the caller passes in. It never
// changes a rendered object in place, because clusters share them.
package override
