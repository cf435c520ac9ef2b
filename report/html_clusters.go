package report

import (
	"cmp"
	"slices"

	"ecsaudit/scanner/result"
)

// The tiles of a cluster show names if it has at most this many services.
const maxLabeledTiles = 30

// htmlStatus is the CSS class and the label of a service's audit result.
type htmlStatus struct{ Class, Label string }

// htmlStatuses is in descending order of severity.
var htmlStatuses = []htmlStatus{
	{"error", "with errors"}, {"warning", "with warnings"}, {"note", "with notes"},
	{"skipped", "not fully checked"}, {"waived", "with waivers"}, {"passed", "passed"},
}

type htmlCluster struct {
	Name, Scope string
	Services    []htmlService
	Segments    []htmlBarSegment
	HasLabels   bool
}

type htmlService struct {
	*result.Service
	// Link is the element id of the service's highest-level finding.
	Label, Class, Link, Image, Tasks string
}

// htmlBarSegment is the part of a cluster's bar for one status. Start is the number of services with a more severe status.
type htmlBarSegment struct {
	htmlStatus
	Start, Count int
}

func (s htmlService) statusIndex() int {
	return slices.IndexFunc(htmlStatuses, func(status htmlStatus) bool { return status.Class == s.Class })
}

// buildHTMLClusters sorts the clusters, and the services in each, by descending severity.
func buildHTMLClusters(audit *result.Report, cards []htmlFinding) (clusters []htmlCluster) {
	links, outcomes := map[[3]string]string{}, map[[2]string]result.Outcome{}
	for _, card := range slices.Backward(cards) {
		links[[3]string{card.Resource, card.Name, card.Rule}] = card.ID
	}
	for _, checked := range audit.Checked {
		for _, outcome := range checked.Outcomes {
			key := [2]string{checked.Resource, checked.Name}
			outcomes[key] = max(outcomes[key], outcome)
		}
	}
	for _, services := range groupBy[[]*result.Service](toPointers(audit.Services), func(service *result.Service) [3]string {
		return [3]string{service.Account, service.Region, service.Cluster}
	}) {
		first := services[0]
		cluster := htmlCluster{Name: cmp.Or(first.Cluster, "Cluster not known"), Scope: joinNonEmpty(first.Account, first.Region), HasLabels: len(services) <= maxLabeledTiles}
		for _, service := range services {
			row := htmlService{
				Service: service, Label: cmp.Or(service.Name, service.Resource), Tasks: formatTasksCell(service).text,
				Class: classifyService(service, outcomes[[2]string{service.Resource, service.Name}]), Link: links[[3]string{service.Resource, service.Name, service.Rule}],
			}
			if len(service.Images) > 0 {
				row.Image = service.Images[0].Version
			}
			cluster.Services = append(cluster.Services, row)
		}
		slices.SortStableFunc(cluster.Services, func(a, b htmlService) int { return a.statusIndex() - b.statusIndex() })
		start := 0
		for _, group := range groupBy[[]htmlService](cluster.Services, htmlService.statusIndex) {
			cluster.Segments = append(cluster.Segments, htmlBarSegment{htmlStatuses[group[0].statusIndex()], start, len(group)})
			start += len(group)
		}
		clusters = append(clusters, cluster)
	}
	slices.SortStableFunc(clusters, func(a, b htmlCluster) int { return a.Services[0].statusIndex() - b.Services[0].statusIndex() })
	return clusters
}

// classifyService returns the CSS class of service. It is "passed" only if checks ran and none was skipped.
func classifyService(service *result.Service, maxOutcome result.Outcome) string {
	switch {
	case service.Level != 0:
		return service.Level.String()
	case service.Skipped > 0 || maxOutcome == 0 || maxOutcome == result.Skipped:
		return "skipped"
	case maxOutcome != result.Passed:
		return "waived"
	}
	return "passed"
}
