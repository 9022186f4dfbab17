package main

import (
	"errors"
	"flag"
	"log/slog"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/flotilla-oam/flotilla/internal/controller/pullsecret"
)

const copyPullSecretCommand = "copy-pull-secret"

func copyPullSecret(args []string) error {
	var o pullsecret.Options
	flags := flag.NewFlagSet("flotilla-controller "+copyPullSecretCommand, flag.ExitOnError)
	flags.Func("source", "NAMESPACE/NAME of the pull Secret", func(text string) (err error) {
		o.Source, err = parseSecretName(text)
		return err
	})
	flags.Func("copy", "NAMESPACE/NAME of a copy; may be repeated", func(text string) error {
		secret, err := parseSecretName(text)
		o.Copies = append(o.Copies, secret)
		return err
	})
	flags.Func("login", "HOST=NAMESPACE/NAME of a Secret for that host's username and password; may be repeated", func(text string) error {
		host, name, _ := strings.Cut(text, "=")
		secret, err := parseSecretName(name)
		o.Logins = append(o.Logins, pullsecret.Login{Secret: secret, Host: host})
		return err
	})
	flags.StringVar(&o.HealthAddress, "health-address", ":8083", "address of the readiness probe")
	_ = flags.Parse(args) // It exits on an error.

	startLogging(slog.LevelInfo)
	if o.Source.Name == "" {
		return errors.New("--source is missing; give it the NAMESPACE/NAME of the pull Secret")
	}
	return pullsecret.Run(ctrl.SetupSignalHandler(), ctrl.GetConfigOrDie(), o)
}

func parseSecretName(text string) (types.NamespacedName, error) {
	namespace, name, _ := strings.Cut(text, "/")
	if namespace == "" || name == "" {
		return types.NamespacedName{}, errors.New("write the Secret as NAMESPACE/NAME")
	}
	return types.NamespacedName{Namespace: namespace, Name: name}, nil
}
