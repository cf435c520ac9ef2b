package scanner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ecsaudit/internal/distinct"
	"ecsaudit/internal/policy"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/input"
	"ecsaudit/scanner/internal/resource"
)

// loadResult holds the rules and the inputs of a run.
type loadResult struct {
	runMessages
	rules  *Selection
	engine *policy.Engine
	inputs []*resource.Input
	// hasFailures is true if an input could not be read.
	hasFailures bool
}

// loadRulesAndInputs loads the rules and reads the inputs concurrently. An invalid rule cancels the reading.
func loadRulesAndInputs(ctx context.Context, options *Options, session *awsclient.Session) (*loadResult, error) {
	loaded := &loadResult{}
	readContext, cancelRead := context.WithCancel(ctx)
	defer cancelRead()
	rulesErr := make(chan error, 1)
	go func() {
		var err error
		if loaded.rules, err = SelectRules(options.RuleOptions); err != nil {
			cancelRead()
		} else {
			loaded.engine = loaded.rules.NewEngine(loaded.rules.IsEnabled)
			go loaded.engine.Preload(options.Offline)
		}
		rulesErr <- err
	}()
	opener := input.Opener{Stdin: options.Stdin, Session: session, Offline: options.Offline}
	var checkErr error
	if options.CheckInputs != nil {
		opener.CheckFiles = func(files []string) error {
			checkErr = options.CheckInputs(files)
			return checkErr
		}
	}
	inputs, failures := opener.Open(readContext, options.InputSpecs())
	if err := cmp.Or(<-rulesErr, checkErr); err != nil {
		return nil, err
	}
	if len(inputs) == 0 && ctx.Err() == nil && !slices.ContainsFunc(failures, func(failure *input.Error) bool { return failure.IsRemote }) {
		if err := joinFailures(failures); err != nil {
			return nil, err
		}
	}
	for _, opened := range inputs {
		if opened.Evaluator != nil {
			opened.Evaluator.SetContext(ctx) // readContext ends with this function
		}
	}
	loaded.inputs, loaded.hasFailures, loaded.runMessages = inputs, slices.ContainsFunc(failures, isReadFailure), describeInputs(inputs, failures)
	loaded.notices = append(loaded.notices, opener.Notices...)
	if len(options.InputSpecs()) == 0 && opener.HasTerraform(ctx, ".") {
		loaded.addNotice(describeUnreadDirectory(options))
	}
	return loaded, nil
}

func joinFailures(failures []*input.Error) error {
	errs := make([]error, len(failures))
	for i, failure := range failures {
		errs[i] = failure
	}
	return errors.Join(errs...)
}

func isReadFailure(failure *input.Error) bool {
	return !errors.As(failure, new(input.SkippedPathError))
}

// describeInputs returns the messages about the inputs that were read, and about those that were not.
func describeInputs(inputs []*resource.Input, failures []*input.Error) (described runMessages) {
	omittedNames := map[input.SkippedPathError][]string{}
	for _, failure := range failures {
		if omission, isOmission := errors.AsType[input.SkippedPathError](failure); isOmission {
			omittedNames[omission] = append(omittedNames[omission], failure.Name)
		} else {
			described.addProblems(failure.Error())
		}
	}
	for omission, names := range omittedNames {
		described.omissions = append(described.omissions, fmt.Sprintf("not audited, because %s: %s; %s", omission.Reason, input.JoinNames(names), omission.Advice))
	}
	slices.Sort(described.omissions)
	described.addProblems(describeMissingModules(inputs)...)
	for _, opened := range inputs {
		described.addProblems(opened.Problem)
		if count := opened.Stack.DeferredCount; count > 0 {
			described.addNotice(fmt.Sprintf("%s defers %d changes to a later plan; scan that one too", opened.Name, count))
		}
	}
	return described
}

// describeMissingModules returns one problem for each remote module that is not installed, with all the directories that need it.
func describeMissingModules(inputs []*resource.Input) (problems []string) {
	directoriesByModule := map[resource.NotInstalledError][]string{}
	for _, opened := range inputs {
		for _, module := range opened.NotInstalled {
			key := resource.NotInstalledError{Key: module.Key, Command: module.Command}
			directoriesByModule[key] = append(directoriesByModule[key], module.Dir)
		}
	}
	for module, directories := range directoriesByModule {
		module.Dir = strings.Join(distinct.Sorted(directories), ", ")
		problems = append(problems, "part of the HCL is missing: "+module.Error())
	}
	return distinct.Sorted(problems)
}

func describeUnreadDirectory(options *Options) string {
	if options.isDiagnosis {
		return "the Terraform in this directory was not read; add . after the name to see drift and the line to change"
	}
	return "--sweep without an input reads no Terraform, so the services of this directory count as unmanaged; pass . to audit them too"
}
