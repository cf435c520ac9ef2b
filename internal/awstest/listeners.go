package awstest

func describeListeners(r request) (any, error) {
	if r.fixture.Listeners == nil {
		return nil, errNoSection
	}
	var listeners []wireObject
	for _, listener := range r.fixture.Listeners {
		if listener.lookupString("LoadBalancerArn") == r.form.Get("LoadBalancerArn") {
			listeners = append(listeners, listener.omitKeys("Rules"))
		}
	}
	return paginate(r.fixture, "Listeners", listeners, r.form.Get("Marker"), "NextMarker"), nil
}

func describeRules(r request) (any, error) {
	listener := findByName(r.fixture.Listeners, "ListenerArn", r.form.Get("ListenerArn"))
	if listener == nil {
		return nil, newClientError("ListenerNotFound", "not found")
	}
	return paginate(r.fixture, "Rules", listener.lookupObjects("Rules"), r.form.Get("Marker"), "NextMarker"), nil
}

func describeTargetHealth(r request) (any, error) {
	group := findByName(r.fixture.TargetGroups, "TargetGroupArn", r.form.Get("TargetGroupArn"))
	if group == nil {
		return nil, newClientError("TargetGroupNotFound", "not found")
	}
	return wireObject{"TargetHealthDescriptions": group.lookupObjects("Health")}, nil
}

func describeInstanceHealth(r request) (any, error) {
	balancer := findByName(r.fixture.ClassicLoadBalancers, "LoadBalancerName", r.form.Get("LoadBalancerName"))
	if balancer == nil {
		return nil, newClientError("LoadBalancerNotFound", "not found")
	}
	return wireObject{"InstanceStates": balancer.lookupObjects("InstanceStates")}, nil
}
