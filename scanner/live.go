package scanner

import (
	"cmp"
	"context"
	"slices"
	"time"

	"ecsaudit/internal/output"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/live"
	_ "ecsaudit/scanner/internal/live/all" // registers the loaders
	"ecsaudit/scanner/result"
)

func (o *Options) newSession() (*awsclient.Session, error) {
	return awsclient.NewSession(awsclient.Options{Profile: o.Profile, Roles: o.AllRoles(), Permitted: live.ListCalls(), Region: cmp.Or(o.effectiveRegions()...)})
}

// newLiveRequest lists the facts that the enabled rules and the command need.
func (a *audit) newLiveRequest(session *awsclient.Session) *live.Request {
	request := &live.Request{
		Inventory: a.inventory, Redactor: a.redactor, Needs: a.rules.RequiredFacts(a.Sweep), UnconditionalNeeds: live.RequiredFacts{},
		Sweep: a.Sweep, Regions: a.effectiveRegions(), Accounts: session.RoleAccounts(), Recording: a.Record != "", Timeline: a.isDiagnosis,
	}
	request.Needs.Add(a.displayedFacts...)
	for _, rule := range a.engine.Rules() {
		if rule.Custom {
			request.UnconditionalNeeds.Add(slices.Concat(rule.Needs, rule.Uses, rule.Reads)...)
		}
	}
	return request
}

// loadLiveData returns the data of the run's mode: none, a snapshot's, or AWS's.
func (o *Options) loadLiveData(ctx context.Context, session *awsclient.Session, request *live.Request) (*live.Data, error) {
	switch o.mode() {
	case result.ModeOffline:
		return live.NewOffline(request, time.Now().Unix()), nil
	case result.ModeSnapshot:
		return live.ReadSnapshot(o.Snapshot, request)
	}
	return live.Read(ctx, session, request), nil
}

// startProgress calls OnAWSRead in a live run, and returns the function to call when all AWS calls have finished.
func (o *Options) startProgress(session *awsclient.Session) (stop func()) {
	if o.OnAWSRead == nil || o.mode() != result.ModeLive {
		return func() {}
	}
	return o.OnAWSRead(session.CallCount.Load)
}

// writeSnapshot writes the file that Record names, unless an AWS call failed: a partial snapshot must not replace a complete one.
func (a *audit) writeSnapshot() error {
	if a.Record == "" {
		return nil
	}
	if len(a.data.Problems) > 0 {
		a.addNotice(a.Record + " was not written, because some AWS calls failed")
		return nil
	}
	snapshot, err := a.data.EncodeSnapshot()
	if err != nil {
		return err
	}
	return output.WriteFile(a.Record, snapshot)
}
