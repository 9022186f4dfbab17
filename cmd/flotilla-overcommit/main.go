// Command flotilla-overcommit is the admission webhook of the component resource-overcommit.
package main

import (
	"context"
	"errors"
	"flag"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/flotilla-oam/flotilla/internal/overcommit/webhook"
)

func main() {
	var o webhook.Options
	flags := flag.NewFlagSet("flotilla-overcommit", flag.ExitOnError)
	flags.StringVar(&o.Namespace, "namespace", "", "namespace of the component's objects, which is exempt")
	flags.StringVar(&o.ConfigMap, "config-map", "", "ConfigMap with the ratios")
	flags.StringVar(&o.Instance, "instance", "", "value of the annotation flotilla.oam.dev/instance on the MutatingWebhookConfiguration")
	flags.StringVar(&o.Service, "service", "", "Service that the API server calls")
	flags.StringVar(&o.DaemonSet, "daemon-set", "", "DaemonSet that the API server calls on localhost")
	flags.IntVar(&o.Port, "port", 9443, "port to listen on")
	flags.DurationVar(&o.CertificateLifetime, "certificate-lifetime", 90*24*time.Hour, "lifetime of each certificate, at least 20s")
	_ = flags.Parse(os.Args[1:]) // It exits on an error.

	slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, nil)))
	klog.SetSlogLogger(slog.Default())
	if err := run(o); err != nil {
		slog.Error("The webhook has stopped", "error", err)
		os.Exit(1)
	}
}

func run(o webhook.Options) error {
	switch {
	case o.Namespace == "" || o.ConfigMap == "" || o.Instance == "" || (o.Service == "") == (o.DaemonSet == ""):
		return errors.New("give --namespace, --config-map, --instance, and either --service or --daemon-set")
	case o.CertificateLifetime < 20*time.Second:
		return errors.New("--certificate-lifetime leaves no time to renew; give 20s or more")
	}
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv(clientcmd.RecommendedConfigPathEnvVar))
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return webhook.Run(ctx, config, o)
}
