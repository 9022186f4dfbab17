package cli

import (
	"encoding/base64"
	"strings"
	"testing"
)

const (
	environments   = "/apis/flotilla.oam.dev/v1alpha1/vclusterenvironments"
	registrations  = "/apis/flotilla.oam.dev/v1alpha1/clusterregistrations"
	secrets        = "/api/v1/namespaces/vela-system/secrets"
	clusterSecrets = secrets + "?cluster.core.oam.dev/cluster-credential-type"
	everyApp       = "/apis/core.oam.dev/v1beta1/applications"
	everyInventory = "/apis/flotilla.oam.dev/v1alpha1/clusterinventories"
	templatedApps  = everyApp + "?flotilla.oam.dev/templated-cluster"
	vclusterSecret = "/api/v1/namespaces/vcluster-shop/secrets/vc-shop"
)

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

var (
	// This token expired at the start of 2001.
	oldToken = "head." + base64.RawURLEncoding.EncodeToString([]byte(`{"exp":978307200}`)) + ".signature"

	edgeSecret = `{metadata: {name: edge, labels: {cluster.core.oam.dev/cluster-credential-type: ServiceAccountToken, region: eu}},
		data: {endpoint: ` + encoded("https://edge.example.com") + `, ca.crt: ` + encoded("ca") + `, token: ` + encoded(oldToken) + `}}`
	shopSecret = `{metadata: {name: shop, annotations: {flotilla.oam.dev/registered-labels: ""},
		labels: {cluster.core.oam.dev/cluster-credential-type: X509Certificate, cluster.open-cluster-management.io/clusterset: prod}},
		data: {endpoint: ` + encoded("https://shop.vcluster-shop.svc:443") + `, tls.crt: ` + encoded("cert") + `, tls.key: ` + encoded("key") + `}}`
	shopRegistration = `{metadata: {name: shop, ownerReferences: [{kind: VClusterEnvironment, uid: one, controller: true}]},
		spec: {forProvider: {clusterSet: prod, kubeconfigSecretRef: {namespace: vcluster-shop, name: vc-shop, key: config}, checks: [{name: knative}, {name: traefik}]}},
		status: {atProvider: {stage: Joined, endpoint: "https://shop.vcluster-shop.svc:443", credentialsExpireAt: "2999-01-01T00:00:00Z", passedChecks: [knative]}}}`
	lateRegistration = `{metadata: {name: late}, spec: {forProvider: {labels: {region: eu}, kubeconfigSecretRef: {namespace: default, name: late, key: kubeconfig}}},
		status: {atProvider: {stage: DNS, failed: true, message: "late.example.com does not\nresolve", endpoint: "https://late.example.com"}}}`

	fleetHub = staticHub{
		environments:  `items: [{metadata: {name: shop, uid: one}, status: {stage: AddOns, message: "traefik: 0/1 available"}}, {metadata: {name: new}}]`,
		registrations: "{items: [" + shopRegistration + "," + lateRegistration + "]}", registrations + "/shop": shopRegistration, registrations + "/late": lateRegistration,
		clusterSecrets: "{items: [" + edgeSecret + "," + shopSecret + "]}", secrets + "/edge": edgeSecret, secrets + "/shop": shopSecret,
		"/apis/flotilla.oam.dev/v1alpha1/clustersets": `items: [{metadata: {name: europe}, spec: {clusterSelector: {matchLabels: {region: eu}}}}]`,
		everyApp:       `items: [{metadata: {namespace: team, name: blog}, status: {appliedResources: [{cluster: edge}]}}]`,
		templatedApps:  "items: []",
		vclusterSecret: kubeconfigSecret("config", "{token: its-own}"),
	}
)

func kubeconfigSecret(key, user string) string {
	return "data: {" + key + ": " + encoded(`---
{clusters: [{name: c, cluster: {server: "https://stored.example.com", certificate-authority: /a/file}}],
 users: [{name: u, user: `+user+`}], contexts: [{name: only, context: {cluster: c, user: u}}]}`) + "}"
}

func TestClusterList(t *testing.T) {
	t.Parallel()
	const list = "cluster list HUB"
	fleetHub.expect(t, list, `
NAME  ORIGIN      SETS    STAGE         ENDPOINT                            ADD-ONS                    EXPIRES               USED BY
edge  vela        europe  Joined        https://edge.example.com            -                          2001-01-01 (expired)  team/blog
late  kubeconfig  europe  DNS (failed)  https://late.example.com            -                          -                     -
  late.example.com does not resolve
new   vcluster    -       Composing     -                                   -                          -                     -
shop  vcluster    prod    AddOns        https://shop.vcluster-shop.svc:443  knative,traefik (waiting)  2999-01-01            -
  traefik: 0/1 available
`, "")
	fleetHub.with(staticHub{environments: forbidden, clusterSecrets: forbidden, everyApp: forbidden, registrations: "{items: [" + shopRegistration + "]}"}).expect(t, list, `
NAME  ORIGIN    SETS  STAGE   ENDPOINT                            ADD-ONS                    EXPIRES     USED BY
shop  vcluster  prod  Joined  https://shop.vcluster-shop.svc:443  knative,traefik (waiting)  2999-01-01  ?
`, `
A vCluster's stage is only that of its join: you may not list vclusterenvironments.
Clusters from vela cluster join are not shown: you may not list secrets in vela-system.
Users are not shown: you may not list applications. If you may in one namespace, name it with -n.
`)
	sameName := strings.ReplaceAll(lateRegistration, "late", "edge")
	fleetHub.with(staticHub{environments: "", registrations: "{items: [" + sameName + "]}", clusterSecrets: "{items: [" + edgeSecret + "]}"}).expect(t, list, `
NAME  ORIGIN      SETS    STAGE         ENDPOINT                  ADD-ONS  EXPIRES               USED BY
edge  kubeconfig  europe  DNS (failed)  https://edge.example.com  -        -                     -
  edge.example.com does not resolve
edge  vela        europe  Joined        https://edge.example.com  -        2001-01-01 (expired)  team/blog
`, "")
	fleetHub.runCases(t, map[string]staticCase{
		"YAML":          {"It has the fields of JSON.", list + " -o yaml", nil, result{0, "- addons:\n  - name: knative\n    serving: true\n", ""}},
		"Empty":         {"An empty list is not null.", list + " -o json", staticHub{environments: "", registrations: "", clusterSecrets: "items: []"}, result{0, `"clusters": []`, ""}},
		"Inventory":     {"Flotilla's deployments count.", list, staticHub{everyInventory: "items: [{metadata: {namespace: team}, spec: {application: store, cluster: shop}}]"}, result{0, "team/store", ""}},
		"NoInventories": {"Without a warning, the cluster would seem to have no users.", list, staticHub{everyInventory: forbidden}, result{0, "team/blog", "you may not list clusterinventories"}},
		"OneNamespace": {
			"A user who may not list all Applications can name a namespace.", list + " -n team",
			staticHub{everyApp: forbidden, "/apis/core.oam.dev/v1beta1/namespaces/team/applications": fleetHub[everyApp]}, result{0, "team/blog", ""},
		},
		"Template": {
			"It is listed before any of its objects are there.", list + " --no-fetch",
			staticHub{templatedApps: `items: [{metadata: {labels: {flotilla.oam.dev/templated-cluster: young}, annotations: {flotilla.oam.dev/template:
				'{"format": 1, "template": {"repository": "https://example.com/all.git", "path": "small", "commit": "` + strings.Repeat("a", 40) + `"}}'}}}]`},
			result{0, "https://example.com/all.git//small  aaaaaaa  ?", ""},
		},
		"NoRights": {
			"An empty table would look like an empty fleet.", list,
			staticHub{environments: forbidden, registrations: forbidden, clusterSecrets: forbidden}, result{1, "", "ask for the verb list on clusterregistrations"},
		},
		"Outage": {"An outage is not reported as a missing right.", list, staticHub{registrations: broken}, result{1, "", "cannot list clusterregistrations: it is down"}},
	})
}

func TestKubeconfig(t *testing.T) {
	t.Parallel()
	const command = "cluster kubeconfig HUB "
	fleetHub.expect(t, command+"shop -n team", `
apiVersion: v1
clusters:
- cluster:
    server: https://shop.vcluster-shop.svc:443
  name: shop
contexts:
- context:
    cluster: shop
    namespace: team
    user: shop
  name: shop
current-context: shop
kind: Config
preferences: {}
users:
- name: shop
  user:
    client-certificate-data: Y2VydA==
    client-key-data: a2V5
`, `
This kubeconfig has all the access that the hub has to the cluster, Secrets included. For less, give --role.
https://shop.vcluster-shop.svc:443 resolves only inside the hub. From outside, add --via-hub, or forward a port:
  kubectl port-forward -n vcluster-shop service/shop 8443:443
  flotilla cluster kubeconfig shop --endpoint https://localhost:8443
`)
	const lateSecret = "/api/v1/namespaces/default/secrets/late"
	tenant := staticHub{secrets + "/shop": forbidden, registrations + "/shop": forbidden}
	fleetHub.runCases(t, map[string]staticCase{
		"Plain": {"A cluster needs no registration.", command + "edge -o json", nil, result{0, `"token": "` + oldToken, ""}},
		"Forwarded": {
			"The certificate is still checked.", command + "shop --endpoint https://localhost:8443", nil,
			result{0, "server: https://localhost:8443\n    tls-server-name: shop.vcluster-shop.svc\n", ""},
		},
		"Tenant": {"The right to the vCluster's own Secret is enough.", command + "shop", tenant, result{0, "token: its-own", ""}},
		"Refused": {
			"Either right would do.", command + "shop", staticHub{secrets + "/shop": forbidden, vclusterSecret: forbidden},
			result{1, "", `get on the Secret "shop" in namespace "vela-system", or on the Secret "vc-shop" in namespace "vcluster-shop"` + "\n"},
		},
		"RefusedPlain": {"Only one Secret has it.", command + "edge", staticHub{secrets + "/edge": forbidden}, result{1, "", `get on the Secret "edge" in namespace "vela-system"` + "\n"}},
		"NotYet":       {"The Secret may come later.", command + "late", nil, result{1, "", "no kubeconfig yet"}},
		"FailedJoin": {
			"The kubeconfig helps to debug the failed join.", command + "late", staticHub{lateSecret: kubeconfigSecret("kubeconfig", "{token: tried}")},
			result{0, "token: tried", "This kubeconfig has not joined late: late.example.com"},
		},
		"NoFiles": {
			"A stored kubeconfig cannot refer to the user's files.", command + "shop", tenant,
			result{0, "- cluster:\n    server: https://stored.example.com\n  name", ""},
		},
		"NoPrograms": {
			"A stored kubeconfig cannot run a program on the user's machine.", command + "late", staticHub{lateSecret: kubeconfigSecret("kubeconfig", "{exec: {command: login}}")},
			result{1, "", "embeds neither a token nor a client certificate"},
		},
		"OtherSecret": {"Not every Secret there is a cluster.", command + "tls", staticHub{secrets + "/tls": "data: {}"}, result{1, "", `there is no cluster "tls"`}},
		"Typo":        {"The nearest name is offered.", command + "shpo", nil, result{1, "", `there is no cluster "shpo"; did you mean "shop"?`}},
		"Hub":         {"It has no Secret.", command + "local", nil, result{1, "", "local is the hub"}},
		"ViaHub":      {"It needs no Secret.", command + "shop --via-hub", tenant.with(staticHub{gatewayPath("shop"): "{}"}), result{0, gatewayPath("shop") + "\n", "Keep it to yourself"}},
		"ViaHubAs": {
			"It holds the caller's identity, flags included.", command + "shop --via-hub --as bo", staticHub{gatewayPath("shop"): "{}"},
			result{0, "user:\n    as: bo\n    token: adas-own\n", ""},
		},
		"ViaHubRefused": {"The right is named.", command + "shop --via-hub", staticHub{gatewayPath("shop"): forbidden}, result{1, "", "get on clustergateways/proxy"}},
		"Names":         {"Clusters of every origin are offered.", "__complete " + command + "''", nil, result{0, "edge\nlate\nnew\nshop\n:4\n", ""}},
	})
}
