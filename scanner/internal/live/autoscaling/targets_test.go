package autoscaling

import (
	"reflect"
	"testing"

	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/live/livetest"
	"ecsaudit/scanner/model"
)

func TestPopulate_SetsBoundsAndAutoscaled(t *testing.T) {
	for resourceID, expected := range map[string]*model.Scaling{"service/main/web": {Minimum: 2, Maximum: 9}, "service/main/other": nil} {
		account := livetest.StartAccount(t, livetest.FormatService("")+`, "scalableTargets": [{"ResourceId": "`+resourceID+`", "MinCapacity": 2, "MaxCapacity": 9}]`)
		request := livetest.NewRequest(model.FactAllServices, model.FactScaling, model.FactAutoscaling)
		request.UnconditionalNeeds = request.Needs
		data := live.Read(t.Context(), account.Session, request)
		data.Wait()
		document := livetest.PopulateService(account.Replay(data), model.Service{}, model.Image{})
		if !reflect.DeepEqual(document.Scaling, expected) || !reflect.DeepEqual(document.Autoscaled, new(expected != nil)) {
			t.Errorf("%s: Scaling = %v, Autoscaled = %v; expected %v", resourceID, document.Scaling, document.Autoscaled, expected)
		}
	}
}

func TestPrefetch_OmitsServiceWithoutCountDrift(t *testing.T) {
	account := livetest.StartAccount(t, livetest.FormatService(""))
	account.Read(model.FactAllServices, model.FactAutoscaling)
	account.AssertCallCounts(map[string]int{"ecs:DescribeServices": 1, "application-autoscaling:DescribeScalableTargets": 0})
}
