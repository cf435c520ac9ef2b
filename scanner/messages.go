package scanner

import "slices"

// runMessages holds what a report says about the run as a whole.
type runMessages struct {
	// problems make the audit incomplete. notices do not.
	problems, notices []string
	// omissions are the notices about inputs that were not audited.
	omissions []string
}

// addProblems appends the problems that are not listed yet.
func (m *runMessages) addProblems(problems ...string) {
	for _, problem := range problems {
		if problem != "" && !slices.Contains(m.problems, problem) {
			m.problems = append(m.problems, problem)
		}
	}
}

// addNotice appends notice, unless it is empty.
func (m *runMessages) addNotice(notice string) {
	if notice != "" {
		m.notices = append(m.notices, notice)
	}
}
