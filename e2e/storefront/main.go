// Command storefront is the image of examples/shop.yaml. It answers with $GREETING,
// and shows tests what it was given: a variable at /env/NAME, and a file at /etc/PATH.
// It also shows what it can reach, at /dial?address=HOST:PORT and /fetch?url=URL.
//
// The variables FAULT_STATUS, FAULT_DELAY and FAULT_EXCEPT_PATH make it a bad release.
// "storefront smoke TEXT" serves nothing, and succeeds if $URL answers with TEXT.
package main

import (
	"fmt"
	"log"
	"net/http"
	"os"
)

func main() {
	if len(os.Args) == 3 && os.Args[1] == "smoke" {
		if err := smoke(os.Getenv("URL"), os.Args[2]); err != nil {
			log.Fatal(err)
		}
		return
	}
	faults, err := faultsFromEnvironment()
	if err != nil {
		log.Fatal(err)
	}
	http.HandleFunc("/", greet)
	http.HandleFunc("/env/{name}", func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintln(w, os.Getenv(r.PathValue("name")))
	})
	http.Handle("/etc/", http.FileServer(http.Dir("/")))
	http.HandleFunc("/dial", dial)
	http.HandleFunc("/fetch", fetch)
	log.Printf("listening on :%s", os.Getenv("PORT"))
	log.Fatal(http.ListenAndServe(":"+os.Getenv("PORT"), faults.wrap(http.DefaultServeMux)))
}
