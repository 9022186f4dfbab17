package ui

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/view"
	"github.com/flotilla-oam/flotilla/internal/view/previewenv"
)

const previewsPerPage = 50

type previewsData struct {
	Here   link
	Notice string
	// Page has the previews that Rows show.
	Page paged[previewenv.Preview]
	Rows []previewRow
	// Total and Namespaces describe all previews, for the filters.
	Total      int
	Namespaces []string
	// Missing says why buttons are disabled.
	Missing []missingVerbs
}

type previewRow struct {
	previewenv.Preview
	Badge      badge
	Soon       bool
	Components []previewComponent
	// Rollout is the page of the preview's Application, if the user may see that.
	Rollout *link
	Buttons []previewButton
}

// A previewComponent has a URL, an image that the preview sets, or both.
type previewComponent struct{ Name, URL, Image string }

type previewButton struct {
	previewenv.Offer
	Link     link
	Disabled bool
}

// needsPreviews shows why there are no previews to read, in place of a page about them.
func needsPreviews(f pageFunc) pageFunc {
	return func(v visit) page {
		if !v.hub.HasPreviews() {
			return errorPage(http.StatusOK, "Flotilla cannot show previews", v.hub.Previews.Problem.Message)
		}
		return f(v)
	}
}

func (s *Server) previewsPage(v visit) page {
	all := v.hub.Previews.Items
	d := previewsData{Here: v.here.With(noticeParameter, ""), Notice: v.here.Get(noticeParameter), Total: len(all), Namespaces: namespacesOf(all)}
	d.Page = paginate(previewenv.Filter(all, filterOf(v.here)), previewsPerPage, d.Here)
	denied := s.deniedPreviewVerbs(v, namespacesOf(d.Page.Items)...)
	for _, p := range d.Page.Items {
		d.Rows = append(d.Rows, s.previewRow(v, p, denied))
	}
	d.Missing = denied.grouped()
	return page{Template: "previews", Title: "Previews", Data: d}
}

func (s *Server) previewRow(v visit, p previewenv.Preview, denied deniedVerbs) previewRow {
	row := previewRow{Preview: p, Badge: phaseBadge(p.Phase), Soon: p.ExpiresSoon(time.Now()), Components: componentsOf(p)}
	if app, _ := v.hub.Application(p.Namespace, p.Application); app != nil {
		row.Rollout = new(s.root.To("applications", p.Namespace, p.Application))
	}
	for _, action := range previewenv.Actions {
		if offer := previewenv.OfferFor(p, action, time.Time{}); offer.Unavailable == "" {
			row.Buttons = append(row.Buttons, previewButton{offer, s.previewLink(offer.Request), v.hub.Lost != nil || denied.denial(offer.Request) != nil})
		}
	}
	return row
}

func componentsOf(p previewenv.Preview) (components []previewComponent) {
	urls := map[string]string{}
	for _, u := range p.URLs {
		urls[u.Component] = u.URL
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(urls)), maps.Keys(p.Images))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		components = append(components, previewComponent{name, urls[name], p.Images[name]})
	}
	return components
}

// namespacesOf returns the namespaces of previews that are sorted by namespace.
func namespacesOf(previews []previewenv.Preview) []string {
	var namespaces []string
	for _, p := range previews {
		namespaces = append(namespaces, p.Namespace)
	}
	return slices.Compact(namespaces)
}

var phaseHealths = map[v1alpha1.PreviewPhase]view.Health{
	v1alpha1.PreviewRefused:   view.HealthInvalid,
	v1alpha1.PreviewStarting:  view.HealthProgressing,
	v1alpha1.PreviewDeploying: view.HealthProgressing,
	v1alpha1.PreviewReady:     view.HealthHealthy,
	v1alpha1.PreviewFailed:    view.HealthFailed,
	v1alpha1.PreviewDeleting:  view.HealthDeleting,
}

func phaseBadge(phase v1alpha1.PreviewPhase) badge {
	if phase == v1alpha1.PreviewAsleep {
		return badge{string(phase), string(phase), "neutral", "moon"}
	}
	return looksLike(cmp.Or(phaseHealths[phase], view.HealthWaiting), string(phase), string(phase))
}
