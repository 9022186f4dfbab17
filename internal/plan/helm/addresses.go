package helm

import (
	"errors"
	"net/netip"
	"slices"
	"strings"
	"syscall"

	"github.com/flotilla-oam/flotilla/internal/fleet"
)

// An Application chooses the server, but the controller sends the request. So an Application must not be able to make
// the controller request its node's credentials from a cloud's metadata service.

var errBlockedAddress = errors.New("the request leads to a link-local address or to a cloud's metadata service, which Flotilla never asks; correct the address")

// metadataRanges has the link-local ranges, and the clouds' metadata services outside them.
var metadataRanges = addressRanges(fleet.MetadataRanges)

// addressRanges are ranges of addresses that no request may go to.
type addressRanges []netip.Prefix

// checkHost checks a URL's host as it is written. This is the only possible check when a proxy resolves the name.
func (r addressRanges) checkHost(host string) error {
	address, _ := netip.ParseAddr(host) // A host name gives the zero address, which is in no range.
	contains := func(p netip.Prefix) bool { return p.Contains(address.Unmap().WithZone("")) }
	if slices.ContainsFunc(r, contains) || strings.EqualFold(strings.TrimSuffix(host, "."), "metadata.google.internal") {
		return errBlockedAddress
	}
	return nil
}

// checkDial is a net.Dialer's Control function. It checks the address that is about to be dialed, so it is not affected
// by what the name resolved to earlier.
func (r addressRanges) checkDial(_, address string, _ syscall.RawConn) error {
	resolved, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	return r.checkHost(resolved.Addr().String())
}
