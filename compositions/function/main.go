// Command function is the Crossplane composition function of VClusterEnvironment. It turns an environment
// into a namespace, Helm Releases for vCluster and its add-ons, and a ClusterRegistration.
//
// It calls no API. Crossplane sends it the observed objects, and applies the objects that it returns. A
// change to what it returns for an existing vCluster upgrades that vCluster's Helm release.
package main

import (
	"flag"
	"log"
	"os"

	function "github.com/crossplane/function-sdk-go"
)

func main() {
	address := flag.String("address", ":9443", "address to serve gRPC on")
	folder := flag.String("schemas", "/schemas", "folder with the schemas of vCluster's values")
	flag.Parse()
	known, err := loadSchemas(*folder)
	if err != nil {
		log.Fatal(err)
	}
	err = function.Serve(&Function{schemas: known}, function.Listen("tcp", *address), function.MTLSCertificates(os.Getenv("TLS_SERVER_CERTS_DIR")))
	log.Fatal(err)
}
