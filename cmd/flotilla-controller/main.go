// Command flotilla-controller runs Flotilla's controllers and workflow provider on the hub. With the argument
// copy-pull-secret, it only keeps the copies of the addon's pull Secret up to date. With network-probe, it only
// listens for the controller's test connections.
package main

import (
	"flag"
	"log/slog"
	"os"
	"time"

	"github.com/go-logr/logr"
	_ "golang.org/x/crypto/x509roots/fallback" // The image has no CA certificates, and charts are fetched over HTTPS.
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/flotilla-oam/flotilla"
	"github.com/flotilla-oam/flotilla/internal/controller"
	"github.com/flotilla-oam/flotilla/internal/controller/telemetry"
	"github.com/flotilla-oam/flotilla/internal/vcluster/netprobe"
)

func main() {
	run, args := runControllers, os.Args[1:]
	commands := map[string]func([]string) error{copyPullSecretCommand: copyPullSecret, netprobe.Command: serveNetworkProbe}
	if len(args) > 0 && commands[args[0]] != nil {
		run, args = commands[args[0]], args[1:]
	}
	if err := run(args); err != nil {
		ctrl.Log.Error(err, "The controller has stopped")
		os.Exit(1)
	}
}

func runControllers(args []string) error {
	var o controller.Options
	flags := flag.NewFlagSet("flotilla-controller", flag.ExitOnError)
	flags.StringVar(&o.Namespace, "namespace", "flotilla-system", "namespace of the controller's Service, Lease and certificate")
	flags.BoolVar(&o.VClusters, "vclusters", true, "work with VClusterEnvironments, which needs Crossplane and provider-helm")
	flags.BoolVar(&o.Impersonate, "impersonate-users", false, "deploy as the users of Applications")
	flags.DurationVar(&o.HealthInterval, "health-interval", time.Minute, "how often the workloads of a finished rollout are checked and repaired, at least 10s")
	flags.Func("knative-webservice-namespace", "a namespace in which webservice means knative-service; may be repeated", func(namespace string) error {
		o.KnativeWebserviceNamespaces = append(o.KnativeWebserviceNamespaces, namespace)
		return nil
	})
	flags.StringVar(&o.ProviderAddress, "provider-address", ":8080", "address of the workflow provider")
	flags.IntVar(&o.WebhookPort, "webhook-port", 9443, "port of the admission webhook")
	flags.StringVar(&o.HealthAddress, "health-address", ":8081", "address of the readiness probe")
	flags.StringVar(&o.MetricsAddress, "metrics-address", ":8082", "address of the Prometheus metrics, or 0 for none")
	level := slog.LevelInfo
	flags.Func("log-level", "debug, info or error (default info)", func(name string) (err error) {
		level, err = telemetry.ParseLogLevel(name)
		return err
	})
	_ = flags.Parse(args) // It exits on an error.

	startLogging(level)
	return controller.Run(ctrl.SetupSignalHandler(), ctrl.GetConfigOrDie(), o)
}

func serveNetworkProbe([]string) error {
	startLogging(slog.LevelInfo)
	return netprobe.Serve(ctrl.SetupSignalHandler())
}

func startLogging(level slog.Level) {
	handler := telemetry.NewLogHandler(os.Stderr, level)
	slog.SetDefault(slog.New(handler)) // This also redirects package log, which net/http uses.
	log := logr.FromSlogHandler(handler)
	ctrl.SetLogger(log)
	klog.SetLogger(log)
	log.Info("The controller is starting", "version", flotilla.Version(), "commit", flotilla.Commit())
}
