// Package doctor checks the health of a hub. Gather reads facts from the hub, and
// pure functions turn them into a Report, which is data for the caller to display.
//
// It uses the caller's own rights and changes nothing. In addition to reads, it
// sends dry runs to the hub, one empty request to Flotilla's workflow provider, one
// request to each cluster through the gateway, and DNS queries for published domains.
package doctor
