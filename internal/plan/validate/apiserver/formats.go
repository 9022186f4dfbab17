package apiserver

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
	netutils "k8s.io/utils/net"

	"github.com/flotilla-oam/flotilla/internal/input"
)

const (
	subdomainFormat = "at most 253 lower-case letters, digits, '-' and '.', with a letter or digit at each end"
	labelFormat     = "at most 63 lower-case letters, digits and '-', with a letter or digit at each end"
)

var (
	subdomain = format(validation.IsDNS1123Subdomain, "not a valid name; use "+subdomainFormat)
	label     = format(validation.IsDNS1123Label, "not a valid name; use "+labelFormat)
	portName  = format(validation.IsValidPortName, "not a valid name for a port; use at most 15 lower-case letters, digits and single inner '-', with at least one letter")
	labelKey  = format(validation.IsQualifiedName, "not a valid key; use at most 63 letters, digits, '-', '_' and '.', after an optional prefix/")
	labelText = format(validation.IsValidLabelValue, "not a valid label value; use at most 63 letters, digits, '-', '_' and '.', or make it an annotation")
	dataKey   = format(validation.IsConfigMapKey, "not a valid key; use at most 253 letters, digits, '-', '_' and '.', and do not begin with '..'")
	labelSet  = entries(labelKey, labelText)

	ipAddress = textThat(func(s string) bool { return netutils.ParseIPSloppy(s) != nil }, "not an IP address; write one such as 192.0.2.1")
	ipRange   = textThat(func(s string) bool {
		_, _, err := netutils.ParseCIDRSloppy(strings.TrimSpace(s))
		return err == nil
	}, "not a range of addresses; write one such as 192.0.2.0/24")

	noParent  = textThat(func(s string) bool { return !slices.Contains(strings.Split(s, "/"), "..") }, "must not lead through '..'; write the path without it")
	localPath = All(textThat(func(s string) bool { return !strings.HasPrefix(s, "/") }, "must be a relative path; remove the first '/'"), noParent)

	notNegative = atLeast(0)
	portNumber  = between(1, math.MaxUint16)
	// port is the rule for a field that takes a port number or a port name.
	port = All(portNumber, portName)
)

// format checks text with one of apimachinery's validation functions. It replaces their messages, which quote regular
// expressions.
func format(validate func(string) []string, message string) Rule {
	return textThat(func(s string) bool { return len(validate(s)) == 0 }, message)
}

func textThat(isValid func(string) bool, message string) Rule {
	return func(value any) []input.FieldError {
		if s, isText := value.(string); isText && !isValid(s) {
			return input.NewFieldError(nil, "%s", message)
		}
		return nil
	}
}

func atLeast(least int64) Rule {
	return func(value any) []input.FieldError {
		if n, isNumber := value.(int64); isNumber && n < least {
			return input.NewFieldError(nil, "must be %d or more, not %d", least, n)
		}
		return nil
	}
}

func between(least, most int64) Rule {
	return func(value any) []input.FieldError {
		if n, isNumber := value.(int64); isNumber && (n < least || n > most) {
			return input.NewFieldError(nil, "must be from %d to %d, not %d", least, most, n)
		}
		return nil
	}
}

// orDefault also allows 0 and "", which the API server treats as not set.
func orDefault(rule Rule) Rule {
	return when(func(value any) bool { return value != int64(0) && value != "" }, rule)
}

// quantityOf parses a quantity. It returns 0 for a value that is not set.
func quantityOf(value any) resource.Quantity {
	quantity, _ := resource.ParseQuantity(strings.TrimSpace(fmt.Sprint(value))) // Its type has been checked.
	return quantity
}

func amount(value any) []input.FieldError {
	if quantity := quantityOf(value); quantity.Sign() < 0 {
		return input.NewFieldError(nil, "must be 0 or more")
	}
	return nil
}

// parseIntOrPercent returns the number in a value such as 2 or 25%.
func parseIntOrPercent(value any) (n int64, isPercent bool) {
	s, isPercent := value.(string)
	if n, _ = value.(int64); isPercent {
		n, _ = strconv.ParseInt(strings.TrimSuffix(s, "%"), 10, 64) // intOrPercent refuses any other text.
	}
	return n, isPercent
}

var (
	// intOrPercent is the rule for a field that takes a count or a percentage.
	intOrPercent = All(notNegative, format(validation.IsValidPercent, "expected a whole number, or a percentage such as 25%"))
	// upTo100Percent is like intOrPercent, but refuses more than 100%.
	upTo100Percent = All(intOrPercent, textThat(func(s string) bool { n, _ := parseIntOrPercent(s); return n <= 100 }, "must be at most 100%"))
)
