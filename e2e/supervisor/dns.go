package supervisor

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/flotilla-oam/flotilla/e2e/lab"
)

// corefile forwards no queries. Like a default cluster, it caches the cluster's names and those under lab.test,
// including missing ones. Any other name resolves as soon as it is published.
const corefile = `.:53 {
	errors
	cache 30 cluster.local in-addr.arpa lab.test
	hosts %s {
		ttl 5
		reload 200ms
		fallthrough
	}
	kubernetes cluster.local in-addr.arpa {
		kubeconfig %s %s
		ttl 5
	}
	file %s . {
		reload 200ms
	}
}
`

const firstSerial = 1

func (s *supervisor) zoneFile() string { return s.Path("root.zone") }

// writeZone replaces the records that are not in the hosts file. The server reads them if the serial
// is new. A name that neither has is a true "no such host", which a cache keeps for 10 seconds.
func (s *supervisor) writeZone(serial int, records []string) error {
	zone := fmt.Sprintf(". 10 IN SOA ns.lab.test. admin.lab.test. %d 60 60 60 10\n%s\n", serial, strings.Join(records, "\n"))
	draft := s.zoneFile() + ".new"
	if err := os.WriteFile(draft, []byte(zone), 0o644); err != nil {
		return err
	}
	return os.Rename(draft, s.zoneFile())
}

func (s *supervisor) startDNS(ctx context.Context) error {
	outside := lab.InternetAddress
	if s.HubOnly {
		outside = s.address()
	}
	if err := errors.Join(s.writeZone(firstSerial, nil), s.write(map[string][]byte{
		s.Path("Corefile"): fmt.Appendf(nil, corefile, s.DNSHosts(), s.Kubeconfig(), hubContext, s.zoneFile()),
		s.DNSHosts():       fmt.Appendln(nil, outside, lab.RegistryHost, lab.PrivateRegistryHost, lab.InternetHost),
	})); err != nil {
		return err
	}
	s.keepRunning(ctx, s.daemon("coredns", "-conf", s.Path("Corefile")))
	return await(ctx, "DNS", func(ctx context.Context) error {
		_, err := net.DefaultResolver.LookupHost(ctx, lab.RegistryHost)
		return err
	})
}
