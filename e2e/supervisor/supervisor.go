// Package supervisor runs inside a lab. It sets up the namespaces, then starts the hub's programs and keeps them
// running.
package supervisor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/e2e/lab"
	"github.com/flotilla-oam/flotilla/e2e/pki"
)

type supervisor struct {
	lab.Lab
	lab.Settings

	ca *pki.Authority
	// serving is the one certificate of all the lab's servers.
	serving, admin pki.Pair
	config         *rest.Config
	hub            client.Client
}

type stage struct {
	name string
	run  func(context.Context) error
}

// Run starts the lab, reporting on standard output, and then never returns.
func Run(ctx context.Context, l lab.Lab) error {
	settings, err := l.Settings()
	if err != nil {
		return err
	}
	if os.Getppid() != 1 || !lab.Inside() {
		return errors.New("supervise runs only inside a lab; use lab up")
	}
	s := &supervisor{Lab: l, Settings: settings}
	stages := []stage{{"namespaces", s.isolate}, {"certificates", s.issueCertificates}, {"API servers", s.startAPIServers}, {"DNS", s.startDNS}}
	if s.HubOnly {
		stages = append(stages, stage{"KubeVela", s.startKubeVela}, stage{"members", s.joinMembers})
	} else {
		stages = append(stages,
			stage{"registry", s.startRegistry}, stage{"node", s.startNode}, stage{"upstream images", s.pushUpstream},
			stage{"KubeVela", s.startKubeVela}, stage{"make images", s.pushOwn})
	}
	if s.Authentication && !s.HubOnly {
		stages = append(stages, stage{"Crossplane", s.installCrossplane})
	}
	if !s.WithoutAddon {
		stages = append(stages, stage{"vela addon enable", func(ctx context.Context) error { return s.command(ctx, "vela", s.AddonArgs()...) }})
	}
	for _, st := range stages {
		began := time.Now()
		if err := st.run(ctx); err != nil {
			fmt.Printf("  %s: %v\n", st.name, err)
			return err
		}
		fmt.Printf("  %-18s %5.1fs\n", st.name, time.Since(began).Seconds())
	}
	fmt.Println(lab.Ready)
	<-ctx.Done()
	return nil
}
