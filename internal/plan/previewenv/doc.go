// Package previewenv turns an Application that is written for real clusters into the Application of a preview
// environment. It reads and writes nothing.
//
// The author of a preview has no right to write an Application. So the result is built up from what is known to stay
// inside the preview's vCluster, and has nothing else of the original.
package previewenv
