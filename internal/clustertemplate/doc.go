// Package clustertemplate creates, promotes, syncs and deletes clusters that are
// built from templates in git.
//
// A template is a kustomize folder that many clusters share, and a Pin is a template
// at one commit. A cluster that has patches also has its own Folder in a second
// repository, with a kustomization that combines the pin and the patches. Building
// that gives the cluster's Manifest. On the hub, an Application of KubeVela or Argo CD
// applies the manifest, and its Record says where the cluster comes from.
//
// Every command has the same steps:
//
//  1. Repositories plans a Change. It only reads git, and builds in a temporary folder.
//  2. Hub checks the change with dry runs, using the caller's own rights.
//  3. Publish pushes the cluster's folder to git.
//  4. Hub writes or deletes the Application. For Argo CD it also writes the ClusterRegistration.
//
// Git is written before the hub, and each step can be repeated, so running a command
// again finishes an interrupted one. The files of a folder, including their comments,
// and the record are stored formats that every later release must read.
package clustertemplate
