package link

import (
	"ecsaudit/internal/arn"
	"ecsaudit/scanner/internal/resource"
)

// findDestroyedServices fills DestroyedServices. It omits a service that a plan recreates under any address. A state that still contains the service has
// no effect, because it predates the apply.
func (e *Inventory) findDestroyedServices() {
	isHandled := map[arn.Service]bool{}
	for _, service := range e.Services {
		isHandled[service.ID] = isHandled[service.ID] || service.Action.Creates() && service.Schedule == nil
	}
	for _, input := range e.Inputs {
		for _, instance := range resource.Services.List(input.Stack) {
			id, known := parseServiceID(instance.Before)
			if !known || instance.Action != resource.Delete || isHandled[id] {
				continue
			}
			isHandled[id] = true
			e.DestroyedServices = append(e.DestroyedServices, &Service{
				Block: e.FindBlock(input, instance.Object), ID: id, Exists: true,
				Values: instance.Before, Before: instance.Before, Settings: instance.Before.Settings(nil),
			})
		}
	}
}
