package triage

import (
	"os"
	"path/filepath"
	"strings"

	"ecsaudit/scanner/internal/document"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

// inputMatcher decides whether an input of the baseline and an input of this run describe the same stack.
type inputMatcher struct {
	// baseline and current hold the services of each input, by the input's name.
	baseline, current map[string]map[serviceKey]bool
	cache             map[[2]string]bool
}

type serviceKey struct{ account, region, cluster, name string }

func newInputMatcher(baseline []result.Service, current []Evaluated) *inputMatcher {
	m := &inputMatcher{map[string]map[serviceKey]bool{}, map[string]map[serviceKey]bool{}, map[[2]string]bool{}}
	add := func(services map[string]map[serviceKey]bool, environment result.Environment, label string) {
		if environment.Cluster == "" || environment.Account == "" {
			return
		}
		if services[environment.Input] == nil {
			services[environment.Input] = map[serviceKey]bool{}
		}
		name, _, _ := strings.Cut(label, " (")
		services[environment.Input][serviceKey{environment.Account, environment.Region, environment.Cluster, name}] = true
	}
	for _, service := range baseline {
		add(m.baseline, service.Environment, service.Name)
	}
	if len(baseline) > 0 {
		for i := range current {
			add(m.current, newEnvironment(&current[i]), current[i].Label)
		}
	}
	return m
}

// isUniqueInAWS reports whether the subject's fingerprints identify one AWS resource, whichever input holds it.
func isUniqueInAWS(auditTarget *document.AuditTarget) bool {
	return auditTarget.Block == nil || auditTarget.Kind != model.KindTaskDefinition && auditTarget.Scope.IsKnown() && (auditTarget.Exists || auditTarget.Cluster != "")
}

// isSameStack compares the inputs' services if both have any, and otherwise their paths. An empty baselineInput, as
// in a report of the first release, matches every input.
func (m *inputMatcher) isSameStack(baselineInput string, input *resource.Input) bool {
	key := [2]string{baselineInput, input.Name}
	if _, isCached := m.cache[key]; !isCached {
		m.cache[key] = baselineInput == "" || m.compareInputs(baselineInput, input)
	}
	return m.cache[key]
}

func (m *inputMatcher) compareInputs(baselineInput string, input *resource.Input) bool {
	if before, now := m.baseline[baselineInput], m.current[input.Name]; len(before) > 0 && len(now) > 0 {
		for service := range before {
			if now[service] {
				return true
			}
		}
		return false
	}
	if baselineInput == input.Name {
		return true
	}
	if extension := filepath.Ext(baselineInput); extension != "" && extension == filepath.Ext(input.Name) { // such as dev.tfstate and prod.tfstate
		return resolvePath(baselineInput) == resolvePath(input.Name)
	}
	return isSameDirectory(baselineInput, input.Name) || input.CanEvaluate() && isSameDirectory(baselineInput, input.Dir)
}

// isSameDirectory reports whether two inputs are one directory, or a directory and its file, or files of one directory.
func isSameDirectory(a, b string) bool {
	directory := func(name string) string {
		info, err := os.Stat(name)
		if err == nil && info.Mode().IsRegular() || err != nil && filepath.Ext(name) != "" && !strings.Contains(name, "://") {
			name = filepath.Dir(name)
		}
		return resolvePath(name)
	}
	return directory(a) == directory(b)
}
