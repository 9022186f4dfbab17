package expiry

import (
	"slices"
	"strings"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

// maxDefaultWarning limits the default of warnBefore, which is a quarter of the Application's life.
const maxDefaultWarning = 24 * time.Hour

// A Policy is a valid expiry policy.
type Policy struct {
	Name string
	v1alpha1.ExpiryProperties

	// path is that of the property that sets the time.
	path              *field.Path
	at                time.Time
	after, warnBefore time.Duration
}

// IsPolicy reports whether a policy is of the type flotilla-expiry, in any version.
func IsPolicy(p v1beta1.AppPolicy) bool {
	name, _, _ := strings.Cut(p.Type, "@")
	return name == v1alpha1.PolicyExpiry
}

// Has reports whether an Application has an expiry policy, valid or not.
func Has(app *v1beta1.Application) bool { return slices.ContainsFunc(app.Spec.Policies, IsPolicy) }

// Read returns an Application's expiry policy. The policy is nil if there is none, or if there are problems.
func Read(app *v1beta1.Application) (*Policy, input.Problems) {
	var policy *Policy
	var problems input.Problems
	for i, written := range app.Spec.Policies {
		if !IsPolicy(written) {
			continue
		}
		path := field.NewPath("spec", "policies").Index(i)
		if policy != nil {
			problems = append(problems, input.ProblemAt(path, "the Application already has the expiry policy %q; keep only one", policy.Name))
			continue
		}
		policy = &Policy{Name: written.Name}
		problems = policy.parse(written, path).InPolicy(written.Name)
	}
	if len(problems) > 0 {
		return nil, problems
	}
	return policy, nil
}

func (p *Policy) parse(written v1beta1.AppPolicy, path *field.Path) input.Problems {
	if written.Type != v1alpha1.PolicyExpiry {
		return input.Problems{input.ProblemAt(path.Child("type"), "expiry has the version of the controller; remove the version from %q", written.Type)}
	}
	path = path.Child("properties")
	if problems := input.Decode(kubevela.RawProperties(written.Properties), &p.ExpiryProperties, path); len(problems) > 0 {
		return problems
	}
	var problems input.Problems
	duration := func(name, text string) time.Duration {
		d, err := time.ParseDuration(text)
		if err != nil || d <= 0 {
			problems = append(problems, input.ProblemAt(path.Child(name), "%q is not a positive duration; write hours, minutes and seconds, such as 48h or 1h30m", text))
		}
		return d
	}
	switch {
	case p.At == "" && p.After == "":
		problems = append(problems, input.ProblemAt(path, "the policy has no time; set at, such as 2030-01-31T18:00:00Z, or after, such as 48h"))
	case p.At != "" && p.After != "":
		problems = append(problems, input.ProblemAt(path, "the policy has both at %q and after %q; keep only one", p.At, p.After))
	case p.At != "":
		var err error
		p.path = path.Child("at")
		// RFC 3339 allows a space for the T, as date --rfc-3339 prints.
		if p.at, err = time.Parse(time.RFC3339, strings.Replace(p.At, " ", "T", 1)); err != nil {
			problems = append(problems, input.ProblemAt(p.path, "%q is not an RFC 3339 time; write a date, a time and a zone, such as 2030-01-31T18:00:00Z", p.At))
		}
	default:
		p.path, p.after = path.Child("after"), duration("after", p.After)
	}
	if p.WarnBefore != "" {
		p.warnBefore = duration("warnBefore", p.WarnBefore)
	}
	return problems
}

// Deadline returns when an Application that was created at the given time is deleted. It is rounded up to a whole
// second, because Kubernetes stores no finer times.
func (p *Policy) Deadline(created time.Time) time.Time {
	deadline := p.at
	if p.After != "" {
		deadline = created.Add(p.after)
	}
	return deadline.Add(time.Second - 1).Truncate(time.Second).UTC()
}

// WarnAt returns when the warnings start, as a whole second.
func (p *Policy) WarnAt(created time.Time) time.Time {
	deadline, before := p.Deadline(created), p.warnBefore
	if p.WarnBefore == "" {
		before = DefaultWarning(deadline.Sub(created))
	}
	return deadline.Add(-before.Truncate(time.Second))
}

// DefaultWarning returns how long before the end of a life the warnings start, unless a policy says otherwise.
func DefaultWarning(life time.Duration) time.Duration { return min(max(life/4, 0), maxDefaultWarning) }

func format(t time.Time) string { return t.UTC().Format(time.RFC3339) }
