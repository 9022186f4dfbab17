package webview

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/pki"
)

// Admin may do everything. Previewer has only flotilla-previewer, in PreviewerNamespace. Each other user has
// flotilla-viewer and the ClusterRole of that name, in all namespaces.
const (
	Admin     = "admin"
	Viewer    = "viewer"
	Approver  = "approver"
	Operator  = "operator"
	Previewer = "previewer"
)

// PreviewerNamespace is also the namespace of that user's context.
const PreviewerNamespace = "shop"

// Users are those whose rights the view can have.
var Users = []string{Admin, Viewer, Approver, Operator, Previewer}

const binding = `---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: lab-%[1]s-as-%[2]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: flotilla-%[2]s}
subjects: [{kind: User, name: %[1]s}]
`

const previewerBinding = `apiVersion: v1
kind: Namespace
metadata: {name: ` + PreviewerNamespace + `}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: lab-previewer, namespace: ` + PreviewerNamespace + `}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: flotilla-previewer}
subjects: [{kind: User, name: previewer}]
`

// CheckUser returns an error unless a name is one of Users.
func CheckUser(name string) error {
	if !slices.Contains(Users, name) {
		return fmt.Errorf("the lab has no user %q; choose one of %s", name, strings.Join(Users, ", "))
	}
	return nil
}

// kubeconfigOf gives a user their roles, and returns their kubeconfig for the hub.
func kubeconfigOf(ctx context.Context, l lab.Lab, user string) (*clientcmdapi.Config, error) {
	// This also fails with a clear message if no lab is running.
	apply, err := l.Command(ctx, "kubectl", "apply", "--server-side", "--filename=-")
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.LoadFromFile(l.Kubeconfig())
	if err != nil || user == "" || user == Admin {
		return config, err
	}
	apply.Stdin = strings.NewReader(fmt.Sprintf(binding, user, Viewer) + fmt.Sprintf(binding, user, user))
	if user == Previewer {
		apply.Stdin, config.Contexts[config.CurrentContext].Namespace = strings.NewReader(previewerBinding), PreviewerNamespace
	}
	if out, err := apply.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("cannot bind the roles of %s: %w\n%s", user, err, out)
	}
	authority, err := pki.LoadAuthority(l.Path("pki", "ca.crt"), l.Path("pki", "ca.key"))
	if err != nil {
		return nil, err
	}
	pair, err := authority.Issue(user, nil, nil)
	config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo] = &clientcmdapi.AuthInfo{ClientCertificateData: pair.Cert, ClientKeyData: pair.Key}
	return config, err
}

// store writes a kubeconfig to a new file, which is deleted with the lab.
func store(l lab.Lab, config *clientcmdapi.Config) (string, error) {
	file, err := os.CreateTemp(l.Dir, "*.kubeconfig")
	if err != nil {
		return "", err
	}
	return file.Name(), errors.Join(file.Close(), clientcmd.WriteToFile(*config, file.Name()))
}
