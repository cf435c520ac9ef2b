package document

import "ecsaudit/scanner/model"

// addDestroyedServices uses a separate kind, so that only rules that apply to that kind evaluate a destroyed service.
func (b *builder) addDestroyedServices() {
	if !b.Kinds[model.KindDestroyedService] {
		return
	}
	for _, service := range b.inventory.DestroyedServices {
		b.add(&AuditTarget{
			Kind: model.KindDestroyedService, Scope: service.ID.Scope, Cluster: service.ID.Cluster, Name: service.ID.Name,
			Block: &service.Block, Exists: true, service: service,
			fill: func(d *documentBuilder) { d.Plan.Before = service.Settings },
		})
	}
}
