package helm

import (
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
)

// This test calls pure functions, and sends nothing.
func TestWhichAddressesAreBlocked(t *testing.T) {
	for host, want := range map[string]bool{
		"169.254.169.254": true, "169.254.170.23": true, "::ffff:169.254.169.254": true, "fe80::1%eth0": true,
		"fd00:ec2::254": true, "fd20:ce::254": true, "168.63.129.16": true, "100.100.100.200": true, "192.0.0.192": true,
		"127.0.0.1": false, "10.96.0.20": false, "192.0.2.1": false, "fd00::1": false,
	} {
		written, dialed := metadataRanges.checkHost(host), metadataRanges.checkDial("tcp", net.JoinHostPort(host, "80"), nil)
		if (written != nil) != want || (dialed != nil) != want {
			t.Errorf("%s: want it refused: %t; got %v as written, and %v as dialed", host, want, written, dialed)
		}
	}
	if metadataRanges.checkHost("Metadata.Google.Internal.") == nil || metadataRanges.checkHost("charts.example.com") != nil {
		t.Error("of names, only that of a metadata service is refused")
	}
}

// Loopback stands in for the metadata services here.
func TestNoRequestGoesToABlockedAddress(t *testing.T) {
	eachSource(t, newChartServer, func(t *testing.T, s *chartServer, chart string) {
		var asked atomic.Bool
		s.answer(func(http.ResponseWriter, *http.Request) bool { asked.Store(true); return false })
		f := &Fetcher{blocked: addressRanges{netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("::1/128")}}
		for _, chart := range []string{chart, strings.ReplaceAll(chart, "127.0.0.1", "localhost")} {
			_, err := fetchChart(t, f, nil, chart)
			wantFetchError(t, err, false, errBlockedAddress.Error())
		}
		if asked.Load() {
			t.Error("the server was asked")
		}
	})
}
